"""The real images in their emulators, through the same code as a real port."""

import comtrade
import numpy as np
import pytest

from hifrelay.codegen.image import build_image
from hifrelay.codegen.library import library_sources
from hifrelay.hil import tools
from hifrelay.hil.comparison import compare
from hifrelay.hil.emulators import launch
from hifrelay.hil.firmware import application_sources
from hifrelay.hil.target import open_device, open_target, open_targets
from hifrelay.host.recording import Record, Truth
from hifrelay.host.stimulus import prepare
from hifrelay.host.writing import write_csv
from tests.firmware.bench_rig import needs
from tests.hil.rig import feeder, rule_model, wait_for

pytestmark = [needs(tools.NODE), needs(tools.QEMU)]


@pytest.mark.parametrize(("board", "emulator"), [("pico", "rp2040js"), ("stm32f4", "QEMU")])
def test_two_emulators_side_by_side_equal_the_host(model, board, emulator):
    records = [Record(feeder(0.3, fault_a, 0.1), Truth("hif", onset_s=0.1)) for fault_a in (0, 30, 2500)]
    with open_targets(model, board) as targets:
        summary = compare(model, records, targets).summary()
    assert emulator in summary["target"]
    assert (summary["passed"], summary["mismatches"], summary["records"]) == (True, 0, 3)
    assert 0 < summary["device_step_us"]["mean"] < summary["device_step_us"]["worst"] < 10_000


@pytest.mark.slow
@pytest.mark.parametrize("board", ["pico", "stm32f4"])
def test_an_image_with_one_altered_threshold_is_caught(model, board):
    altered = {"hif_classifier.c": library_sources(rule_model(threshold=80))["hif_classifier.c"]}
    image = build_image(application_sources(model, board) | altered, board)
    with launch(board, image) as emulator, open_target(model, board, emulator.url) as target:
        comparison = compare(model, [Record(feeder(fault_a=30), Truth("hif"))], [target])
    assert "votes[normal] is 0 on the host and 32768 on the device" in comparison.failure


@pytest.mark.slow
def test_monitor_saves_a_fault_played_into_the_emulated_adc(cli, model_file, tmp_path):
    write_csv(feeder(0.6, 2500, 0.3, 0.4), tmp_path / "fault.csv")
    options = ("--model", model_file, "--play", tmp_path / "fault.csv", "--out", tmp_path, "--seconds", 10)
    seen = cli("monitor", "--board", "pico", *options, "--json").json
    assert "trip" in seen["outputs"] and seen["faults"] == []
    assert np.std(comtrade.load(seen["records"][0]).analog[1]) == pytest.approx(100, rel=0.02)


@pytest.mark.slow
def test_the_watchdog_restarts_a_pico_that_is_told_to_hang(model):
    with open_device(model, "pico", None) as target:
        assert not target.device.identity.watchdog_reset
        target.device.force_hang(prepare(feeder(0.01), model))
        assert wait_for(lambda: target.device.link.identify().watchdog_reset)
