"""The HIF, pulse and input-check elements, with the shipped model."""

import numpy as np
import pytest

from hifrelay.codegen.layout import OUTPUTS
from hifrelay.host.events import events_of
from hifrelay.host.relay import Relay
from tests.firmware.core.waves import Feeder, arcing_alarms, select, shipped

ONSET_S = 0.3


def arcing(phase=1, rms_a=15, onset_s=ONSET_S, end_s=np.inf, **feeder_options):
    feeder = Feeder(**feeder_options)
    feeder.amps[phase] += feeder.arc(phase, rms_a) * feeder.during(onset_s, end_s)
    return feeder


@pytest.mark.parametrize("rate_hz", [1000, 4096, 30_000])
@pytest.mark.parametrize(
    ("load_a", "hertz", "phase"), [(0, 50, 0), (8, 60, 1), (150, 48.5, 2), (700, 61.5, 0)]
)
def test_an_arc_alarms_on_its_phase_and_does_not_trip(rate_hz, load_a, hertz, phase):
    events = arcing(phase, load_a=load_a, hertz=hertz, rate_hz=rate_hz, seed=phase).events()
    pickup, alarm = select(events, kind="hif")
    assert (pickup.level, alarm.level) == ("pickup", "alarm")
    assert pickup.phases == alarm.phases == "abc"[phase]
    assert ONSET_S < pickup.time_s < alarm.time_s <= ONSET_S + 1
    assert alarm.rules[-1].startswith("arc screen: if ")
    assert not select(events, level="trip")


def test_it_is_armed_after_two_cycles():
    (alarm,) = arcing_alarms(arcing(onset_s=0.041).events())
    assert (alarm.kind, alarm.phases) == ("hif", "b")


def test_a_standing_fault_is_not_learnt_and_the_alarm_ends_with_it():
    feeder = arcing(seconds=40, end_s=30)
    feeder.amps += (0.1 * np.sin(feeder.time_s / 3)) * Feeder(seconds=40).amps
    decisions = shipped().run(feeder.stimulus())
    time_s, alarm = decisions["frame"] / 24_000, decisions["outputs"] & OUTPUTS["alarm"] > 0
    assert alarm[(time_s > 1.3) & (time_s < 30)].all()
    assert not alarm[time_s > 36].any()
    assert decisions["percent"][np.argmax(alarm)].tolist() == [0, 100, 0]


def test_a_higher_sensitivity_alarms_sooner():
    times_s = [arcing_alarms(arcing(seconds=3).events(sensitivity=dial))[0].time_s for dial in (1, 5, 10)]
    assert times_s[0] > times_s[1] > times_s[2]


def test_a_trip_waits_for_the_coordination_delay():
    events = arcing(seconds=3).events(arcing={"trip": "always", "coordination_delay_s": 1.2})
    alarm, trip = arcing_alarms(events)
    assert (trip.level, trip.kind, trip.phases) == ("trip", "hif", "b")
    assert trip.time_s - alarm.time_s == pytest.approx(1.2, abs=0.045)


def test_arcing_after_a_loss_of_load_is_a_downed_conductor():
    settings = {"trip": "downed-conductor", "coordination_delay_s": 0.2}
    assert not select(arcing(seconds=3).events(arcing=settings), level="trip")
    broken = Feeder(seconds=3)
    broken.amps[1] *= 1 - 0.4 * broken.during(ONSET_S)
    broken.amps[1] += broken.arc(1, 15) * broken.during(1.1)
    found = select(broken.events(arcing=settings), kind="downed_conductor")
    assert [(event.level, event.phases) for event in found] == [("alarm", "b"), ("trip", "b")]


def _rectifier(feeder):
    volts = np.sin(feeder.angle[0] - 0.2)
    return 120 * np.sign(volts) * np.maximum(np.abs(volts) - 0.8, 0)


NUISANCES = {
    "heater": lambda feeder, since_s: feeder.sine(0, 25),
    "more of the same load": lambda feeder, since_s: 0.2 * feeder.amps[0],
    "less of it": lambda feeder, since_s: -0.2 * feeder.amps[0],
    "motor": lambda feeder, since_s: (
        feeder.sine(0, 12, 0.5) + feeder.sine(0, 60, 1.2) * np.exp(-since_s / 0.3)
    ),
    "rectifier": lambda feeder, since_s: _rectifier(feeder),
    "capacitor": lambda feeder, since_s: (
        feeder.sine(0, 20, -np.pi / 2) + 200 * np.sin(2 * np.pi * 620 * since_s) * np.exp(-since_s / 0.008)
    ),
    "inrush": lambda feeder, since_s: (
        300 * np.maximum(-np.cos(feeder.angle[0]) - 0.5, 0) * np.exp(-since_s / 0.4)
    ),
}


@pytest.mark.parametrize("name", NUISANCES)
def test_a_single_phase_nuisance_raises_no_alarm(name):
    for seed in range(6):
        feeder = Feeder(seconds=3, hertz=(50, 60.4)[seed % 2], seed=seed)
        feeder.amps[0] += NUISANCES[name](feeder, np.maximum(feeder.time_s - ONSET_S, 0)) * feeder.during(
            ONSET_S
        )
        assert not arcing_alarms(feeder.events())


def test_pulses_add_up_to_an_alarm_and_are_forgotten():
    feeder = Feeder(seconds=4, rate_hz=6400)
    pulse = 400 * np.maximum(np.sin(feeder.angle[2]) - 0.9, 0)
    crests_s = feeder.time_s[np.argmax(pulse[:128])] + np.array([0.3, 1.5, 2.1])
    feeder.amps[2] += pulse * (np.abs(feeder.time_s[:, None] - crests_s).min(axis=1) < 0.005)
    pickup, alarm = select(feeder.events(), element="pulses")
    assert (pickup.kind, pickup.phases, alarm.level) == ("intermittent_arc", "c", "alarm")
    assert 0 < pickup.time_s - crests_s[0] < 0.045 and 0 < alarm.time_s - crests_s[2] < 0.045
    assert not arcing_alarms(feeder.events(arcing={"pulse_reset_s": 1}))


@pytest.mark.parametrize("stuck_a", [0, 400, 1499, -1500])
def test_a_stuck_input_raises_its_own_alarm_and_no_trip(stuck_a):
    feeder = Feeder(seconds=4)
    feeder.amps[2, feeder.during(ONSET_S)] = stuck_a
    settings = {"trip": "always", "coordination_delay_s": 0}
    events = feeder.events(arcing=settings, inputs={"full_scale_a": 1500})
    assert [(event.level, event.phases) for event in select(events, kind="input_fault")] == [("alarm", "c")]
    assert not arcing_alarms(events)
    assert not select(events, level="trip")


def test_a_feeder_that_is_switched_off_is_no_input_fault():
    feeder = Feeder(seconds=3)
    feeder.amps *= ~feeder.during(ONSET_S)
    assert not select(feeder.events(), level="alarm")


def test_two_of_three_rule_learners_are_enough_for_an_alarm():
    def always(name, winner):
        votes = [32768 // 3 * (label == winner) for label in shipped().model.classes]
        return {"form": "list", "name": name, "rules": [], "otherwise": {"votes": votes}}

    def events(*winners):
        voters = [always(str(number), winner) for number, winner in enumerate(winners)]
        model = shipped().model.replace(classifier={"kind": "rules", "voters": voters})
        stimulus = arcing().stimulus()
        return events_of(Relay(model).run(stimulus), stimulus, model)

    assert [event.phases for event in arcing_alarms(events("hif", "hif", "normal"))] == ["b"]
    assert not select(events("hif", "normal", "normal"), kind="hif")
