"""The images that are flashed, from samples on the emulated ADC to the pins."""

from itertools import pairwise

import numpy as np
import pytest

from bench.budget import measure
from hifrelay.codegen.model import load_model
from hifrelay.codegen.settings import Settings, lower_settings
from hifrelay.hil import tools
from hifrelay.hil.emulators import observe
from hifrelay.hil.firmware import build_firmware
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import Stimulus
from tests.firmware.bench_rig import WITH_PINS, needs
from tests.hil.rig import ALARM, HEALTHY, RATE_HZ, TRIP, adc_frames, feeder, rule_model

BLOCK_FRAMES = 128


@pytest.fixture(scope="module")
def model():
    return rule_model()


def codes_of(model, recording):
    return adc_frames(recording, model.front_end.full_scale_a)[:, :3].astype(int)


def host_changes(model, codes):
    frames = np.pad((codes - 2048) * 16, ((0, 0), (0, 1))).astype(np.int16)
    decisions = Relay(model).run(Stimulus(frames, lower_settings(Settings(), model.front_end), RATE_HZ))
    steps = [(0, 0), *zip(decisions["frame"].tolist(), decisions["outputs"].tolist(), strict=True)]
    return [now for before, now in pairwise(steps) if now[1] != before[1]]


@pytest.mark.parametrize("board", WITH_PINS)
def test_the_pins_change_when_the_host_says(model, board):
    """A small fault that alarms grows into one that trips."""
    codes = codes_of(model, feeder(0.9, 30, 0.2))
    codes[18000:] = codes_of(model, feeder(0.9, 2500, 0.75))[18000:]
    expected = host_changes(model, codes)
    assert [outputs for _, outputs in expected][:2] == [HEALTHY, HEALTHY | ALARM]
    assert expected[-1][1] & TRIP

    image = build_firmware(model, board)
    seen = observe(image, codes, 0.9)
    assert seen.resets_s == []
    levels = [pins.trip * TRIP + pins.alarm * ALARM + pins.healthy * HEALTHY for pins in seen.pins]
    assert levels == [0, *(outputs for _, outputs in expected)]
    for pins, (frame, _) in zip(seen.pins[1:], expected, strict=True):
        block_end = -(-frame // BLOCK_FRAMES) * BLOCK_FRAMES
        assert block_end <= pins.frame < block_end + BLOCK_FRAMES / 2
    assert (seen.stack_bytes or 0) <= image.stack_bytes


@pytest.mark.parametrize("board", WITH_PINS)
def test_a_hang_while_tripped_ends_in_a_reset_with_every_output_low(model, board):
    codes = codes_of(model, feeder(0.8, 2500, 0.15, stop_s=0.3))
    seen = observe(build_firmware(model, board), codes, 0.75, hang_at_frame=7200)
    (reset_s,) = seen.resets_s
    before = [pins for pins in seen.pins if pins.time_s < reset_s][-1]
    hang_s = before.time_s + (7200 - before.frame) / RATE_HZ
    assert before.trip
    assert reset_s - hang_s == pytest.approx(0.25, abs=0.005)
    after = [pins for pins in seen.pins if pins.time_s >= reset_s]
    assert after[0].time_s == reset_s
    assert [pins[2:] for pins in after] == [(False, False, False), (False, False, True)]


@pytest.mark.slow
@needs(tools.RENODE)
def test_the_shipped_model_keeps_to_its_budget():
    figures = {row.case: row.ours for row in measure(load_model(), per_class=1)}
    for board in ("pico", "stm32f4"):
        assert figures[f"{board} flash"] <= 64 * 1024
        assert figures[f"{board} RAM"] <= 64 * 1024
    assert figures["pico worst line cycle"] <= 20
    assert figures["stm32f4 worst line cycle"] <= 5
