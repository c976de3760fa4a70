import numpy as np
import pytest

from hifrelay.host.events import events_of
from hifrelay.host.recording import Truth
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare
from hifrelay.train.scores.break_times import Trial, break_time_s, trip_scores
from tests.arcs.rig import current, recording, shoulder_model


@pytest.fixture(scope="module")
def relay():
    return Relay(shoulder_model())


def run(relay, amps, line_hz=50):
    stimulus = prepare(recording(amps, line_hz), relay.model)
    decisions = relay.run(stimulus)
    return decisions, {event.level: event for event in events_of(decisions, stimulus, relay.model)}


@pytest.mark.parametrize("hz", [50, 60])
@pytest.mark.parametrize(
    ("amps", "limit_s"), [(2.5, 1), (5, 0.5), (10, 0.25), (16, 0.15), (32, 0.12), (44, 0.12)]
)
def test_it_trips_within_the_break_time_wherever_the_arc_begins(relay, amps, limit_s, hz):
    for onset_s in 0.2 + np.arange(8) / 8 / hz:
        events = run(relay, current(amps, hz, (onset_s, 9)), hz)[1]
        assert (events["trip"].kind, events["trip"].phases) == ("series_arc", "a")
        assert onset_s < events["pickup"].time_s < events["trip"].time_s
        assert limit_s / 4 < events["trip"].time_s - onset_s < 0.9 * limit_s


def test_it_finds_60_hz_when_set_for_50(relay):
    decisions, events = run(relay, current(10, 60, (0.45, 9)) + 0.3)
    assert 100_000 * 65536 / decisions["period"][-1] == pytest.approx(60, abs=0.05)
    assert 0.45 < events["pickup"].time_s < events["trip"].time_s < 0.45 + 0.25


def test_three_arcing_cycles_neither_trip_nor_stay_the_verdict(relay):
    decisions, events = run(relay, current(40, arc_s=(0.2, 0.26)))
    assert set(events) == {"pickup"}
    assert (decisions["verdict"][-1], decisions["percent"][-1][0]) == (0, 0)


def test_an_alarm_stays_the_verdict_after_the_arc_ends(relay):
    decisions, events = run(relay, current(20, arc_s=(0.1, 0.25)))
    assert "trip" in events
    assert (decisions["verdict"][-1], decisions["votes"][-1][1], decisions["outputs"][-1] & 1) == (1, 0, 1)


def test_an_arc_under_the_least_current_is_left_alone(relay):
    assert "pickup" in run(relay, current(0.6, arc_s=(0, 9), noise_a=0))[1]
    assert not run(relay, current(0.4, arc_s=(0, 9), noise_a=0))[1]


def test_blocked_it_alarms_and_does_not_trip(relay):
    stimulus = prepare(recording(current(20, arc_s=(0, 9))), relay.model)
    running = relay.start(stimulus.config)
    running.block()
    assert running.feed(stimulus.frames)["outputs"][-1] & 3 == 2


def test_break_times():
    assert break_time_s(2.4) is None
    assert [break_time_s(amps) for amps in (2.5, 50**0.5, 16, 63)] == pytest.approx([1, 0.375, 0.15, 0.12])


def test_late_early_and_absent_trips_all_count_against_it():
    def arc(amps, trip_s):
        return Trial(
            Truth("series_arc", onset_s=1, load_a=amps, fault_current_a=amps / 2), "series_arc", trip_s
        )

    healthy = [Trial(Truth("normal"), "normal", trip_s) for trip_s in (None, None, None, 0.5)]
    scores = trip_scores([arc(10, 1.2), arc(10, 1.3), arc(10, 0.9), arc(10, None), arc(1, 3), *healthy])
    assert [scores[name]["rate"] for name in ("in_time", "tripped", "false_trips")] == [0.25, 0.6, 0.25]
    expected = {"arcs": 4, "in_time": 1, "limit_s": 0.25, "median_s": 0.25, "worst_s": 0.3}
    assert scores["by_current"]["10 to 16 A"] == pytest.approx(expected)
