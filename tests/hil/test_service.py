"""The application in service, on samples from the fake board's ADC."""

import os
import random
from itertools import pairwise

import comtrade
import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.codegen.settings import Inputs, Settings
from hifrelay.hil.firmware import application_sources, missing_inputs
from hifrelay.hil.monitor import open_monitor
from hifrelay.hil.target import open_target
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import Stimulus, prepare
from tests.hil.rig import (
    ALARM,
    BLOCK_PIN,
    HEALTHY,
    OVERRUN,
    RATE_HZ,
    RESET_PIN,
    TRIP,
    adc_frames,
    compile_application,
    feeder,
    wait_for,
)

FULL_SCALE_A = 1500


def adc(seconds, bias_codes=0, **fault):
    return adc_frames(feeder(seconds, **fault), FULL_SCALE_A, bias_codes)


def heavy_fault(seconds=1.0, onset_s=0.3):
    return adc(seconds, fault_a=2500, onset_s=onset_s, stop_s=onset_s + 0.15)


def finished(device, frames):
    """The ADC stalls at the end of its file, and the health pin falls."""
    wait_for(
        lambda: device.pins and device.pins[-1][0] >= len(frames) - 127 and not device.pins[-1][1] & HEALTHY
    )
    return device.pins


def first_frame(pins, output):
    return next((frame for frame, outputs in pins if outputs & output), None)


def host_frame(model, codes, output):
    frames = np.zeros((len(codes), 4), np.int16)
    frames[:, :3] = np.clip(16 * (codes[:, :3].astype(int) - 2048), -32768, 32767)
    decisions = Relay(model).run(Stimulus(frames, prepare(feeder(), model).config, RATE_HZ))
    return int(decisions["frame"][decisions["outputs"] & output > 0][0])


@pytest.mark.parametrize(
    ("output", "codes"), [(TRIP, heavy_fault()), (ALARM, adc(1.2, fault_a=30))], ids=["trip", "alarm"]
)
def test_a_pin_rises_in_the_block_where_the_host_decides(start_device, model, output, codes):
    pins = finished(start_device(adc=codes, speed=5), codes)
    assert pins[0] == (0, 0)
    assert first_frame(pins, HEALTHY) < 0.1 * RATE_HZ
    assert 0 <= first_frame(pins, output) - host_frame(model, codes, output) < 128


def test_serial_noise_does_not_stop_protection(start_device, model):
    codes = heavy_fault()
    device = start_device(adc=codes)
    port, generator = os.open(device.url, os.O_WRONLY | os.O_NOCTTY), random.Random(0)
    wait_for(lambda: os.write(port, generator.randbytes(4000)) and first_frame(device.pins, TRIP))
    os.close(port)
    assert 0 <= first_frame(device.pins, TRIP) - host_frame(model, codes, TRIP) < 128


def test_the_block_pin_holds_off_a_trip(start_device):
    codes = heavy_fault()
    codes[:, -1] = BLOCK_PIN
    assert first_frame(finished(start_device(adc=codes, speed=5), codes), TRIP) is None


def test_reset_clears_the_latch_but_a_glitch_or_a_stuck_button_does_not(start_device):
    codes = np.vstack([heavy_fault(), heavy_fault()])
    codes[128 * 110 : 128 * 111, -1] = RESET_PIN
    codes[128 * 150 :, -1] = RESET_PIN
    pins = finished(start_device(adc=codes, speed=5), codes)
    edges = [frame for (_, before), (frame, now) in pairwise(pins) if (before ^ now) & TRIP]
    np.testing.assert_allclose(np.array(edges) / RATE_HZ, [0.32, 0.815, 1.32], atol=0.02)


@pytest.mark.parametrize("drive_outputs", [False, True])
def test_a_test_moves_the_trip_pin_only_if_asked(start_device, model, drive_outputs):
    device = start_device()
    with open_target(model, port=device.url, drive_outputs=drive_outputs) as target:
        decisions = target.run(prepare(feeder(0.3, fault_a=2500), model))
    assert decisions["outputs"][-1] & TRIP
    assert any(outputs & TRIP for _, outputs in device.pins) == drive_outputs
    assert not device.pins[-1][1] & TRIP


def test_a_latched_trip_and_its_record_outlast_a_test(start_device, model, tmp_path):
    codes = heavy_fault(0.35)  # ends before the record does, so the test's start must complete it
    device = start_device(adc=codes, speed=2)
    assert first_frame(finished(device, codes), TRIP)
    with open_target(model, port=device.url) as target:
        assert not target.run(prepare(feeder(), model))["outputs"][-1] & TRIP
    tripped = [bool(outputs & TRIP) for _, outputs in device.pins]
    assert tripped == sorted(tripped)
    with open_monitor(model, None, device.url, tmp_path) as monitor:
        phase_b = comtrade.load(str(monitor.poll().records[0])).analog[1]
    assert np.max(np.abs(phase_b)) == pytest.approx(100 * 2**0.5, rel=0.02)


def test_test_mode_times_out_though_the_line_is_busy(start_device, model, tmp_path):
    device = start_device(adc=adc(30), speed=5)
    with open_monitor(model, None, device.url, tmp_path) as monitor:
        monitor._device.run(prepare(feeder(0.05), model))
        testing = monitor.poll().reading
        assert (testing.testing, testing.outputs) == (True, [])
        back = wait_for(lambda: (reading := monitor.poll().reading).outputs == ["healthy"] and reading)
    assert not back.testing
    assert back.uptime_s - testing.uptime_s > 3


def test_overruns_and_a_stalled_adc_are_reported(start_device, model, tmp_path):
    codes = adc(0.3)
    codes[128 * 54 : 128 * 56, -1] = OVERRUN
    device = start_device(adc=codes)
    with open_monitor(model, None, device.url, tmp_path) as monitor:
        reading = wait_for(lambda: "adc_stalled" in (reading := monitor.poll().reading).faults and reading)
    assert (reading.adc_overruns, reading.outputs) == (2, [])
    assert device.pins[-1] == (128 * 55, 0)


def test_monitor_reads_currents_and_events_and_saves_the_trip_without_its_bias(
    start_device, cli, model_file, tmp_path
):
    onset_s = 12
    source = feeder(onset_s + 0.6, fault_a=2500, onset_s=onset_s, stop_s=onset_s + 0.04)
    codes = adc_frames(source, FULL_SCALE_A, bias_codes=40)
    device = start_device(adc=codes, speed=20)
    finished(device, codes)
    command = ("monitor", "--port", device.url, "--model", model_file, "--out", tmp_path / "out")
    seen = cli(*command, "--json").json
    np.testing.assert_allclose(seen["currents_a"], 100, rtol=0.01)
    assert "trip" in seen["outputs"] and "healthy" not in seen["outputs"]
    assert ("trip", "a") in [(event["level"], event["phases"]) for event in seen["events"]]

    (path,) = seen["records"]
    record = comtrade.load(path)
    assert (len(record.analog), record.cfg.sample_rates[0][0]) == (3, 6000)
    assert record.trigger_time == pytest.approx(0.19, abs=0.01)
    ia, ib = np.array(record.analog[:2])
    # The trigger is a decision within two cycles of the onset; find which, then compare every sample.
    averaged = source.channels["ib"].reshape(-1, 4).mean(axis=1)
    start = round(onset_s * 6000) - int(np.argmax(np.abs(ia) > 160))
    errors = [np.abs(averaged[at : at + len(ib)] - ib).max() for at in range(start - 3, start + 4)]
    assert min(errors) < 1.0  # the bias alone is 29 A
    assert 0 < record.trigger_time - (onset_s - start / 6000) < 0.04
    assert ia.max() == pytest.approx(FULL_SCALE_A, rel=0.001)

    again = cli(*command, "--seconds", 0)
    assert "TRIP" in again.out and "saved" not in again.out


def test_an_unread_trip_record_is_kept_over_a_later_pickup(start_device, model, tmp_path):
    later = adc(2.0, fault_a=30, onset_s=1.2)
    codes = np.vstack([heavy_fault(), later])
    device = start_device(adc=codes, speed=10)
    finished(device, codes)
    with open_monitor(model, None, device.url, tmp_path) as monitor:
        update = monitor.poll()
    assert update.events[-1].level == "alarm"
    assert max(comtrade.load(str(update.records[0])).analog[0]) > 1400


def test_monitor_notices_a_restart(start_device, model, tmp_path):
    device = start_device(speed=5)
    with open_monitor(model, None, device.url, tmp_path) as monitor:
        wait_for(lambda: monitor.poll().reading.uptime_s > 3)

        def reset_once(data):
            device.to_device = lambda data: data
            device.reset()
            return data

        device.to_device = reset_once
        assert monitor.poll().notes == ["the device restarted"]


def test_the_residual_input_is_sampled_only_where_the_settings_wire_it(start_device, model, tmp_path):
    settings = Settings(inputs=Inputs(full_scale_a=3000, residual_full_scale_a=100, line_hz=60))
    with pytest.raises(InputError, match="the pico has no residual input"):
        application_sources(model, "pico", settings)
    codes = heavy_fault(1.4, onset_s=0.8)
    codes[:, 3] = 2048 + np.rint(1024 * np.sin(2 * np.pi * np.arange(len(codes)) / 480))
    device = start_device(
        compile_application(application_sources(model, "stm32f4", settings), tmp_path), adc=codes, speed=5
    )
    finished(device, codes)
    with open_monitor(model, None, device.url, tmp_path) as monitor:
        update = monitor.poll()
    record, reading = comtrade.load(str(update.records[0])), update.reading
    assert record.frequency == 50  # as tracked, and not as set
    assert max(record.analog[3]) == pytest.approx(50, rel=0.01)
    np.testing.assert_allclose(
        [*reading.currents_a, reading.residual_a], [200, 200, 200, 50 / 2**0.5], rtol=0.01
    )


def test_a_board_without_the_models_voltages_does_not_sample(model):
    channels = ("ia", "ib", "ic", "in", "va", "vb", "vc")
    wide = model.replace(
        front_end=model.front_end.model_copy(update={"channels": channels, "full_scale_v": 2e4})
    )
    assert (missing_inputs(wide, "pico"), missing_inputs(wide, "stm32f4")) == (["va", "vb", "vc"], [])
    assert "APP_ADC_INPUTS 0u" in application_sources(wide, "pico")["app_config.h"]
    assert "APP_ADC_INPUTS 7u" in application_sources(wide, "stm32f4")["app_config.h"]
