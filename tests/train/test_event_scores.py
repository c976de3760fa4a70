"""Event scoring on trials made by hand."""

import pytest

from hifrelay.host.events import Event
from hifrelay.host.recording import Truth
from hifrelay.train.scores.event_scores import event_scores
from hifrelay.train.scores.event_trials import BASELINE_SIGNALS, Trial


def trial(truth, *events, level_a=0.0, residual=False):
    levels = {(name, 0.1, False): level_a for name in BASELINE_SIGNALS}
    return Trial(truth, 36.0, residual, {5: [Event(*event) for event in events]}, levels)


def hif(amps, *alarms, **options):
    events = [(time_s, "hif", phases, "alarm", "arcing") for time_s, phases in alarms]
    return trial(Truth("hif", onset_s=1.0, phases="b", fault_current_a=amps), *events, **options)


def test_only_a_timely_alarm_on_the_right_phase_counts():
    trials = [hif(9, (1.2, "b")), hif(9, (1.2, "a")), hif(9, (2.1, "b")), hif(9, (0.9, "b")), hif(9)]
    trials += [hif(2, (1.5, "b"), residual=True), hif(2), hif(0.5, residual=True)]
    scores = event_scores(trials, 5)["hif"]
    assert scores["from_5_a"]["rate"] == pytest.approx(1 / 5)
    assert (scores["1_to_5_a_with_residual"]["rate"], scores["1_to_5_a_without"]["rate"]) == (1, 0)
    assert scores["missed"] == 6
    assert scores["alarm"]["median_s"] is None  # most were missed, so the median is infinite


def test_no_false_alarm_in_an_hour_bounds_the_rate_at_three():
    pickup = (0.5, "hif", "a", "pickup", "arcing")
    alarms = event_scores([trial(Truth("load_switching"), pickup)] * 100, 5)["false_alarms"]
    assert (alarms["false_alarms"], alarms["hours"]) == (0, 1)
    assert alarms["per_hour_95"] == pytest.approx(2.9957, abs=1e-4)  # -ln 0.05


def test_baselines_are_tuned_to_the_relays_false_alarm_count():
    trip = (0.5, "overcurrent", "a", "trip", "instantaneous")
    trials = [trial(Truth("inrush"), trip, level_a=30), *(trial(Truth("normal"), level_a=a) for a in (8, 3))]
    trials += [hif(9, level_a=a) for a in (5, 8, 9, 40)]
    for baseline in event_scores(trials, 5)["baselines"]:
        assert (baseline["false_alarms"], baseline["pickup_a"], baseline["missed"]) == (1, 8, 2)


def test_only_the_first_fault_type_counts():
    def fault(*answers):
        events = [(time_s, kind, phases, "pickup", "fault_type") for time_s, kind, phases in answers]
        return trial(Truth("ll", onset_s=1.0, phases="ab"), *events)

    trials = [fault((1.02, "ll", "ab")), fault((1.04, "ll", "ab")), fault((1.02, "ll", "bc"))]
    trials.append(fault((1.01, "llg", "ab"), (1.02, "ll", "ab")))
    assert event_scores(trials, 5)["fault_typing"]["rate"] == 0.25
