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


def switched(*stages, seconds=8.0, **feeder_options):
    """Each stage is a start, and from then on the rms of every phase or of each."""
    feeder = Feeder(seconds, load_a=1, **feeder_options)
    rms_a = np.zeros(feeder.amps.shape)
    for start_s, amps in stages:
        rms_a[:, feeder.during(start_s)] = np.reshape(amps, (-1, 1))
    feeder.amps *= rms_a
    return feeder


def protection_events(feeder, **settings):
    return [event for event in feeder.events(**settings) if event.level != "info"]


@pytest.mark.parametrize("load_a", [150, 450, 700, 950])
def test_energising_a_dead_feeder_is_no_fault(load_a):
    for seed in range(8):
        hertz, close_s = (50, 60, 48.2, 61.8)[seed % 4], 0.2 + 0.0023 * seed
        assert protection_events(switched((close_s, load_a), seconds=2, hertz=hertz, seed=seed)) == []


def test_cold_load_with_inrush_does_not_trip():
    feeder = switched((ONSET_S, 600))
    since_s = np.maximum(feeder.time_s - ONSET_S, 0)
    feeder.amps *= 1 + 0.5 * np.exp(-since_s / 2)
    pulses = np.maximum(-np.cos(feeder.angle[0]) - 0.3, 0) * np.exp(-since_s / 0.15) * feeder.during(ONSET_S)
    feeder.amps += np.outer([2000, -1000, -1000], pulses)
    assert not select(feeder.events(), level="trip")


@pytest.mark.parametrize(
    "stages",
    [
        pytest.param([(0, 100), (1, 0), (3, 900)], id="more load after an outage"),
        pytest.param([(0, 2500), (6, 0), (20, 3000)], id="a heavy feeder after an outage"),
        pytest.param([(0, 700), (10, 100), (20, 700)], id="a section that is reclosed"),
    ],
)
def test_load_that_comes_back_is_no_overload(stages):
    events = switched(*stages, seconds=stages[-1][0] + 1.5).events()
    assert not select(events, element="inverse_time") + select(events, level="trip")


@pytest.mark.parametrize(
    ("amps", "element", "kind", "limit_s"),
    [
        (2000, "instantaneous", "lllg", 0.035),
        (20_000, "instantaneous", "lllg", 0.035),
        ((4000, 600, 600), "instantaneous", "lg", 0.035),
        # 0.2 x 13.5 / (1000 / 400 - 1) is 1.8 s, and each phase is within 8% of its stated current.
        ((1000, 100, 100), "inverse_time", "lg", 2.1),
        ((1000, 1000, 100), "inverse_time", "llg", 2.1),
    ],
)
@pytest.mark.parametrize("inputs", [WIDE, {"full_scale_a": 1500}])
def test_closing_onto_a_fault_trips(amps, element, kind, limit_s, inputs):
    (trip,) = select(switched((ONSET_S, amps), seconds=2.5).events(inputs=inputs), level="trip")
    assert (trip.element, trip.kind) == (element, kind)
    assert 0 < trip.time_s - ONSET_S <= limit_s


def test_reclosing_onto_a_balanced_fault_trips_though_it_is_no_larger_than_cold_load():
    def trips(reclosed_a):
        return select(switched((0, 100), (1, 1000), (1.3, 0), (3, reclosed_a)).events(), level="trip")

    (trip,) = trips(1000)
    assert 3 < trip.time_s <= 3 + 2.1
    assert not trips(450)


def test_a_fault_just_after_energising_is_not_taken_as_load():
    (trip,) = select(switched((ONSET_S, 300), (0.5, 2200), seconds=1).events(), level="trip")
    assert 0.5 < trip.time_s <= 0.535


def test_a_pickup_in_amps_makes_no_allowance_for_cold_load():
    events = switched((ONSET_S, 800)).events(overcurrent={"pickup_a": 400})
    assert [event.element for event in select(events, level="trip")] == ["inverse_time"]


def test_a_relay_that_starts_on_an_earth_fault_trips():
    (trip,) = select(switched((0, (4000, 150, 150)), seconds=0.2).events(), level="trip")
    assert (trip.element, trip.phases) == ("instantaneous", "a")


def test_a_reset_does_not_make_a_standing_fault_the_load():
    stimulus = switched((0, 150), (ONSET_S, 5000), seconds=0.6).stimulus()
    running = shipped().start(stimulus.config)
    running.feed(stimulus.frames[:10_000])
    running.reset()
    assert running.feed(stimulus.frames[10_000:])["outputs"][-1] & OUTPUTS["trip"]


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
