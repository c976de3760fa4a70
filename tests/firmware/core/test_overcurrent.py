import numpy as np
import pytest

from hifrelay.codegen.layout import OUTPUTS
from tests.firmware.core.waves import Feeder, select, shipped

ONSET_S = 0.2
WIDE = {"full_scale_a": 20_000}
# From IEC 60255-151 and IEEE C37.112, at a time multiplier of one.
SECONDS = {
    "iec-standard": lambda m: 0.14 / (m**0.02 - 1),
    "iec-very": lambda m: 13.5 / (m - 1),
    "iec-extremely": lambda m: 80 / (m**2 - 1),
    "ieee-moderately": lambda m: 0.0515 / (m**0.02 - 1) + 0.114,
    "ieee-very": lambda m: 19.61 / (m**2 - 1) + 0.491,
    "ieee-extremely": lambda m: 28.2 / (m**2 - 1) + 0.1217,
}


def faulted(rms_a, seconds=1.0, end_s=np.inf, **feeder_options):
    feeder = Feeder(seconds, **feeder_options)
    feeder.amps[0] = np.where(feeder.during(ONSET_S, end_s), feeder.sine(0, rms_a, 0.4), feeder.amps[0])
    return feeder


@pytest.mark.parametrize("curve", SECONDS)
@pytest.mark.parametrize(("multiple", "multiplier"), [(1.3, 0.02), (2, 0.1), (5, 0.5), (10, 0.1), (20, 1)])
def test_curve_times_are_within_3_percent_or_half_a_cycle(curve, multiple, multiplier):
    expected_s = multiplier * SECONDS[curve](multiple)
    hertz = 50 if curve.startswith("iec") else 60
    feeder = faulted(400 * multiple, 1.1 * expected_s + 0.3, hertz=hertz, seed=int(multiple))
    settings = {"instantaneous_a": "off", "pickup_a": 400, "curve": curve, "time_multiplier": multiplier}
    (trip,) = select(feeder.events(inputs=WIDE, overcurrent=settings), level="trip")
    assert (trip.element, trip.phases) == ("inverse_time", "a")
    assert trip.time_s - ONSET_S == pytest.approx(expected_s, rel=0.03, abs=0.5 / hertz)


@pytest.mark.parametrize("delay_s", [0, 0.15])
def test_instantaneous_element_trips_only_above_its_pickup(delay_s):
    settings = {"instantaneous_a": 2000, "instantaneous_delay_s": delay_s, "pickup_a": "off"}
    assert not select(faulted(1900).events(inputs=WIDE, overcurrent=settings), level="trip")
    (trip,) = select(faulted(3000).events(inputs=WIDE, overcurrent=settings), level="trip")
    assert trip.element == "instantaneous"
    assert delay_s < trip.time_s - ONSET_S <= delay_s + 0.035


@pytest.mark.parametrize("rms_a", [2500, 8000, 40_000])
def test_clipping_does_not_hide_a_heavy_fault(rms_a):
    events = faulted(rms_a).events(inputs={"full_scale_a": 1500}, overcurrent={"instantaneous_a": 2000})
    (trip,) = select(events, level="trip")
    assert (trip.element, trip.kind, trip.phases) == ("instantaneous", "lg", "a")
    assert trip.time_s - ONSET_S <= 0.035
    assert not select(events, kind="input_fault")


def test_inrush_is_restrained():
    feeder = Feeder(load_a=20)
    pulses = 8000 * np.maximum(-np.cos(feeder.angle[0]) - 0.3, 0) * np.exp(-feeder.time_s / 0.5)
    feeder.amps[0] += pulses * feeder.during(ONSET_S + np.argmax(pulses[4800:] == 0) / 24_000)
    settings = {"instantaneous_a": 600, "pickup_a": "off"}
    assert not select(feeder.events(inputs=WIDE, overcurrent=settings), level="trip")
    unrestrained = settings | {"inrush_restraint_percent": 0}
    assert select(feeder.events(inputs=WIDE, overcurrent=unrestrained), level="trip")


@pytest.mark.parametrize("load_a", [2, 900, 3000])
def test_default_settings_leave_any_healthy_load_alone(load_a):
    assert Feeder(seconds=5, load_a=load_a).events() == []


def test_trip_latches_until_reset_and_block_prevents_it():
    stimulus = faulted(5000, end_s=0.3).stimulus(inputs=WIDE)
    running = shipped().start(stimulus.config)
    assert running.feed(stimulus.frames[:20_000])["outputs"][-1] & OUTPUTS["trip"]
    running.reset()
    assert not (running.feed(stimulus.frames[20_000:])["outputs"] & OUTPUTS["trip"]).any()

    blocked = shipped().start(stimulus.config)
    blocked.block()
    assert not (blocked.feed(stimulus.frames[:6000])["outputs"] & OUTPUTS["trip"]).any()
    blocked.block(False)
    assert blocked.feed(stimulus.frames[6000:])["outputs"][0] & OUTPUTS["trip"]
