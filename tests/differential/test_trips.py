"""The supervisor, the two stages and the restraint element, on currents made by formula."""

from dataclasses import replace

import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.codegen.settings import Settings
from hifrelay.host.events import events_of
from hifrelay.host.stimulus import prepare
from hifrelay.train.methods import fit_classifier
from tests.differential.rig import CLASSES, TIME_S, line, plain_relay, sine

CYCLE_S = 1 / 60


def run(recording, **differential):
    relay = plain_relay()
    stimulus = prepare(recording, relay.model, Settings(differential=differential))
    steps = relay.run(stimulus)
    return CLASSES[steps["verdict"][-1]], events_of(steps, stimulus, relay.model)


def trips(events):
    return [event for event in events if event.level == "trip"]


def saturated(wave):
    """A CT that gives nothing in the last third of each half cycle."""
    return wave * (TIME_S * 120 % 1 < 2 / 3)


def test_load_raises_nothing():
    assert run(line()) == ("normal", [])


@pytest.mark.parametrize(("amps", "kind"), [(40, "hif"), (900, "internal")])
def test_a_fault_inside_trips_within_two_cycles(amps, kind):
    verdict, events = run(line(ib=sine(amps, 0.1)))
    (trip,) = trips(events)
    assert (verdict, trip.kind, trip.phases, trip.element) == (kind, kind, "b", "classifier")
    assert CYCLE_S <= trip.time_s - 0.1 <= 2 * CYCLE_S
    assert [rule.split(":")[0] for rule in trip.rules] == ["stage 1 tree", "stage 2 tree"]


def test_saturation_fools_only_the_restraint_element():
    fault = sine(900, 0.1)
    recording = line(ia=fault, ia2=-saturated(fault))
    verdict, events = run(recording, slope_percent=10, high_slope_percent=10)
    assert (verdict, [(event.element, event.level) for event in events]) == (
        "external",
        [("restraint", "pickup")],
    )
    (trip,) = trips(run(recording, slope_percent=10, high_slope_percent=10, trip="either")[1])
    assert (trip.element, trip.kind, trip.phases) == ("restraint", "differential", "a")


def test_a_heavy_fault_that_moves_inside_trips():
    (trip,) = trips(run(line(ia=sine(900, 0.1), ia2=-sine(900, 0.1, 0.2)))[1])
    assert 0.2 < trip.time_s < 0.2 + 3 * CYCLE_S


def test_a_light_fault_waits_a_second_after_one_outside():
    outside, arc = sine(900, 0.05, 0.1), sine(40, 0.2)
    recording = line(ia=outside, ia2=-outside, ib=arc)
    longer = {role: np.append(wave, np.tile(wave[-80:], 70)) for role, wave in recording.channels.items()}
    (trip,) = trips(run(replace(recording, channels=longer))[1])
    assert (trip.kind, trip.time_s) == ("hif", pytest.approx(0.1 + 62 * CYCLE_S, abs=CYCLE_S))


def test_the_pickup_and_the_trip_setting_hold_the_classifier_back():
    recording = line(ib=sine(40, 0.1))
    assert run(recording, pickup_a=41) == ("normal", [])
    verdict, events = run(recording, trip="never")
    assert verdict == "hif" and {event.level for event in events} == {"pickup", "alarm"}


# The level is 5 A, or 20% of the restraint up to 200 A and 50% of the rest.
@pytest.mark.parametrize(("restraint_a", "level_a"), [(10, 5), (100, 20), (200, 40), (1000, 440)])
@pytest.mark.parametrize("share", [0.97, 1.03])
def test_the_restraint_characteristic(restraint_a, level_a, share):
    into_a, out_a = (restraint_a + share * level_a) / 2, (restraint_a - share * level_a) / 2
    events = run(line(ia=sine(into_a - 50), ia2=-sine(out_a - 50)), trip="restraint")[1]
    assert [event.element for event in trips(events)] == ["restraint"] * (share > 1)


def test_the_restraint_element_waits_its_cycles():
    recording = line(ia=sine(900, 0.1))
    (soon,), (late,) = (trips(run(recording, trip="restraint", restraint_cycles=n)[1]) for n in (0.25, 3))
    assert [soon.time_s, late.time_s] == pytest.approx([0.1 + CYCLE_S / 4, 0.1 + 3 * CYCLE_S])


def test_the_second_stage_shares_out_the_first_stage_s_vote():
    """One row in four is outside, and one in three of the rest is an HIF."""
    stages = fit_classifier("two-stage", [[0]] * 4, [2, 1, 3, 3], 4, classes=CLASSES, learner="tree")
    relay = type(plain_relay())(plain_relay().model.replace(classifier=stages))
    assert stages.first.trees[0].leaves == ((0, 0, 8192, 24576),)
    assert relay.classify(np.zeros((1, 3), int))[0].tolist() == [[0, 8192, 8192, 16384]]


@pytest.mark.parametrize(
    ("labels", "params", "message"),
    [
        ([0, 2, 3] * 4, {}, "classes internal and hif"),
        ([0, 1, 3] * 4, {"learner": "logistic"}, "logistic cannot be a stage"),
        ([0, 1, 3] * 4, {"second_learner": "forrest"}, "not one of"),
    ],
)
def test_two_stages_refuse(labels, params, message):
    with pytest.raises(InputError, match=message):
        fit_classifier("two-stage", np.arange(12)[:, None], labels, 4, classes=CLASSES, **params)
