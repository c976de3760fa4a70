"""Scores a relay by its events: what it caught, how fast, and how often it cried wolf."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hifrelay.host.events import Event
from hifrelay.host.recording import Truth
from hifrelay.train.scores.event_trials import BASELINE_SIGNALS, DETECTION_LIMIT_S, Trial
from hifrelay.train.scores.metrics import HIF, breakdown, current_band, share

ARC_KINDS = (HIF, "intermittent_arc", "downed_conductor")
SHUNT_KINDS = ("lg", "llg", "lllg", "ll")
NUISANCE_LABELS = ("normal", "load_switching", "capacitor_switching", "inrush")
TYPING_LIMIT_S = 0.030
RATED_CURRENT_A = 5.0
RESIDUAL_CURRENT_A = 1.0


def _delay_s(
    trial: Trial, sensitivity: int, levels: Sequence[str], kinds: Sequence[str] = ARC_KINDS
) -> float | None:
    """From onset to the first such event on the faulted phase, if that came within the limit."""
    truth = trial.truth
    onset_s = truth.onset_s or 0.0
    for event in trial.events[sensitivity]:
        right_phase = event.phases in truth.phases or not truth.phases
        if event.kind in kinds and event.level in levels and right_phase and event.time_s >= onset_s:
            delay_s = event.time_s - onset_s
            return delay_s if delay_s <= DETECTION_LIMIT_S or truth.onset_s is None else None
    return None


def _alarmed(trials: Sequence[Trial], sensitivity: int) -> list[bool]:
    return [_delay_s(trial, sensitivity, ("alarm",)) is not None for trial in trials]


def _timing(trials: Sequence[Trial], sensitivity: int, levels: Sequence[str]) -> dict[str, float | None]:
    """A fault that was missed counts as infinitely late, which shows as no figure."""
    delays = [_delay_s(trial, sensitivity, levels) for trial in trials if trial.truth.onset_s is not None]
    ordered = sorted(delays, key=lambda delay: np.inf if delay is None else delay)
    return {
        name: ordered[int(q * len(ordered))] if ordered else None
        for name, q in (("median_s", 0.5), ("p90_s", 0.9))
    }


def is_false_alarm(event: Event) -> bool:
    return event.level == "trip" or (event.level == "alarm" and event.kind in ARC_KINDS)


def false_alarm_rate(count: int, hours: float) -> dict[str, Any]:
    """With the one-sided 95% Poisson bound."""
    from scipy.special import gammaincinv

    bound = float(gammaincinv(count + 1, 0.95))
    return {"false_alarms": count, "hours": hours, "per_hour_95": bound / hours if hours else None}


def _false_alarms(trials: Sequence[Trial], sensitivity: int) -> dict[str, Any]:
    count = sum(any(map(is_false_alarm, trial.events[sensitivity])) for trial in trials)
    rate = false_alarm_rate(count, sum(trial.duration_s for trial in trials) / 3600)
    bound = rate["per_hour_95"] and min(1.0, rate["per_hour_95"] * rate["hours"] / len(trials))
    return {"events": len(trials), **rate, "per_event_95": bound}


def _typed_right(trial: Trial, sensitivity: int) -> bool:
    """Only the first answer counts."""
    truth = trial.truth
    first = next((event for event in trial.events[sensitivity] if event.element == "fault_type"), None)
    if (
        first is None
        or first.kind != truth.label
        or (truth.phases and set(first.phases) != set(truth.phases))
    ):
        return False
    return truth.onset_s is None or 0 <= first.time_s - truth.onset_s <= TYPING_LIMIT_S


def _baseline(name: str, faults: Sequence[Trial], nuisances: Sequence[Trial], allowed: int) -> dict[str, Any]:
    """Its best form, with the lowest pickup that gives `allowed` false alarms on this very data."""
    tuned = []
    for form in (form for form in faults[0].baseline_a if form[0] == name):
        levels_a = sorted((trial.baseline_a[form] for trial in nuisances), reverse=True)
        pickup_a = levels_a[allowed] if allowed < len(levels_a) else 0.0
        missed = sum(trial.baseline_a[form] <= pickup_a for trial in faults)
        tuned.append({"pickup_a": pickup_a, "delay_s": form[1], "relative": form[2], "missed": missed})
    best = min(tuned, key=lambda each: each["missed"])
    return {"name": name, **best, "detected": 1 - best["missed"] / len(faults), "false_alarms": allowed}


def event_scores(trials: Sequence[Trial], sensitivity: int) -> dict[str, Any]:
    """An HIF is detected if it raises an arcing alarm on its own phase within a second."""

    def where(test: Callable[[Truth], bool], among: Sequence[Trial] = trials) -> list[Trial]:
        return [trial for trial in among if test(trial.truth)]

    hifs = where(lambda truth: truth.label == HIF)
    rated = where(lambda truth: (truth.fault_current_a or np.inf) >= RATED_CURRENT_A, hifs)
    faint = where(lambda truth: RESIDUAL_CURRENT_A <= (truth.fault_current_a or 0) < RATED_CURRENT_A, hifs)
    nuisances = where(lambda truth: truth.label in NUISANCE_LABELS)
    broken = where(lambda truth: truth.break_s is not None, rated)
    truths, alarmed = [trial.truth for trial in hifs], _alarmed(hifs, sensitivity)
    rated_truths, rated_alarmed = [trial.truth for trial in rated], _alarmed(rated, sensitivity)
    false_alarms = _false_alarms(nuisances, sensitivity)
    kinds = sorted({trial.truth.kind or trial.truth.label for trial in nuisances})
    return {
        "sensitivity": sensitivity,
        "hif": {
            "all": share(alarmed),
            "missed": alarmed.count(False),
            "from_5_a": share(rated_alarmed),
            "1_to_5_a_with_residual": share(_alarmed([t for t in faint if t.residual_input], sensitivity)),
            "1_to_5_a_without": share(_alarmed([t for t in faint if not t.residual_input], sensitivity)),
            "pickup": _timing(rated, sensitivity, ("pickup", "alarm")),
            "alarm": _timing(rated, sensitivity, ("alarm",)),
            "by_current": breakdown(truths, alarmed, current_band),
            "by_surface": breakdown(truths, alarmed, lambda truth: truth.surface),
            "by_arc_model_from_5_a": breakdown(rated_truths, rated_alarmed, lambda truth: truth.arc_model),
        },
        "downed_conductor": share(
            [_delay_s(trial, sensitivity, ("alarm",), ("downed_conductor",)) is not None for trial in broken]
        ),
        "intermittent_arc_pickup": share(
            [
                _delay_s(trial, sensitivity, ("pickup", "alarm")) is not None
                for trial in where(lambda truth: truth.label == "intermittent_arc")
            ]
        ),
        "fault_typing": share(
            [_typed_right(t, sensitivity) for t in where(lambda truth: truth.label in SHUNT_KINDS)]
        ),
        "false_alarms": false_alarms,
        "false_alarms_by_kind": {
            kind: _false_alarms(
                [t for t in nuisances if (t.truth.kind or t.truth.label) == kind], sensitivity
            )
            for kind in kinds
        },
        "dial": [
            {
                "sensitivity": dial,
                "detected": share(_alarmed(hifs, dial))["rate"],
                "detected_from_5_a": share(_alarmed(rated, dial))["rate"],
                "median_alarm_s": _timing(rated, dial, ("alarm",))["median_s"],
                "false_alarms": _false_alarms(nuisances, dial)["false_alarms"],
            }
            for dial in trials[0].events
        ],
        "baselines": [
            _baseline(name, hifs, nuisances, false_alarms["false_alarms"])
            for name in (BASELINE_SIGNALS if hifs and nuisances else ())
        ],
    }
