"""Scores a series-arc model's trips against the break times of IEC 62606, and counts its false trips."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from hifrelay.base.progress import track
from hifrelay.codegen.features.series_arc import ARC_CLASS
from hifrelay.codegen.layout import OUTPUTS
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.host.recording import Record, Truth
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare
from hifrelay.train.scores.metrics import share

BREAK_TIMES_S = {2.5: 1.0, 5.0: 0.5, 10.0: 0.25, 16.0: 0.15, 32.0: 0.12}  # by rms amps, at 230 V


def break_time_s(current_a: float) -> float | None:
    """Linear in the current's logarithm, which is stricter than in the current. None under 2.5 A."""
    if current_a < min(BREAK_TIMES_S):
        return None
    return float(np.interp(np.log(current_a), np.log(list(BREAK_TIMES_S)), list(BREAK_TIMES_S.values())))


@dataclass(frozen=True)
class Trial:
    truth: Truth
    verdict: str
    trip_s: float | None  # from the record's start

    @property
    def current_a(self) -> float:
        """Before the arc or through it, whichever is more, as that leaves less time."""
        return max(self.truth.load_a or 0, self.truth.fault_current_a or 0)

    @property
    def is_arc(self) -> bool:
        return self.truth.label == ARC_CLASS

    @property
    def delay_s(self) -> float | None:
        """From an arc's onset to its trip. A trip before the onset has none."""
        if self.trip_s is None or self.trip_s < (self.truth.onset_s or 0):
            return None
        return self.trip_s - (self.truth.onset_s or 0)

    @property
    def in_time(self) -> bool:
        return self.delay_s is not None and self.delay_s <= (break_time_s(self.current_a) or np.inf)


def arc_trials(
    model: Model, records: Sequence[Record], indices: Iterable[int], settings: Settings | None = None
) -> list[Trial]:
    relay, trials, chosen = Relay(model), [], list(indices)
    for record in track((records[index] for index in chosen), "Timing the trips", len(chosen)):
        stimulus = prepare(record.recording, model, settings)
        decisions = relay.run(stimulus)
        tripped_s = decisions["frame"][decisions["outputs"] & OUTPUTS["trip"] > 0] / stimulus.rate_hz
        verdict = model.classes[decisions["verdict"][-1]]
        trials.append(Trial(record.truth, verdict, float(tripped_s[0]) if len(tripped_s) else None))
    return trials


def trip_scores(trials: Sequence[Trial]) -> dict[str, Any]:
    """An arc that has not tripped when its record ends counts as late."""
    arcs = [trial for trial in trials if trial.is_arc]
    by_current = {}
    for low, high in pairwise((0, *BREAK_TIMES_S, np.inf)):
        band = [trial for trial in arcs if 0 < trial.current_a < high and trial.current_a >= low]
        delays_s = [trial.delay_s for trial in band if trial.delay_s is not None]
        if band:
            by_current[f"{low:g} A and over" if high == np.inf else f"{low:g} to {high:g} A"] = {
                "arcs": len(band),
                "in_time": sum(trial.in_time for trial in band),
                "limit_s": break_time_s(low),
                "median_s": float(np.median(delays_s)) if delays_s else None,
                "worst_s": max(delays_s, default=None),
            }
    return {
        "tripped": share([trial.delay_s is not None for trial in arcs]),
        "in_time": share([trial.in_time for trial in arcs if break_time_s(trial.current_a)]),
        "false_trips": share([trial.trip_s is not None for trial in trials if not trial.is_arc]),
        "by_current": by_current,
    }
