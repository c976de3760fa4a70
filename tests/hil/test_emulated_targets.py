"""The real images in their emulators, through the same code as a real port."""

import pytest

from hifrelay.hil.comparison import compare
from hifrelay.hil.target import open_targets
from hifrelay.host.recording import Record, Truth
from tests.hil.rig import feeder


@pytest.mark.parametrize(("board", "emulator"), [("pico", "rp2040js"), ("stm32f4", "QEMU")])
def test_two_emulators_side_by_side_equal_the_host(model, board, emulator):
    records = [Record(feeder(0.3, fault_a, 0.1), Truth("hif", onset_s=0.1)) for fault_a in (0, 30, 2500)]
    with open_targets(model, board) as targets:
        summary = compare(model, records, targets).summary()
    assert emulator in summary["target"]
    assert (summary["passed"], summary["mismatches"], summary["records"]) == (True, 0, 3)
    assert 0 < summary["device_step_us"]["mean"] < summary["device_step_us"]["worst"] < 10_000
