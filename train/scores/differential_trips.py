"""Scores a line differential relay by its trips, beside the percentage-restraint element in the same C."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from hifrelay.base.progress import track
from hifrelay.codegen.features.recurrence import INTERNAL_CLASS
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.host.events import events_of
from hifrelay.host.recording import Record, Truth
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare
from hifrelay.train.scores.metrics import HIF, share

INSIDE = (INTERNAL_CLASS, HIF)
ELEMENTS = ("classifier", "restraint")


def trip_scores(
    model: Model, records: Sequence[Record], settings: Settings, indices: Iterable[int] | None = None
) -> dict[str, dict[str, dict[str, Any]]]:
    """By element and class: the share of records in which it would trip, and how long after the onset.

    An element's first event comes at the step at which it trips, or would if the settings let it.
    """
    relay, chosen = Relay(model), list(range(len(records)) if indices is None else indices)
    trials: dict[str, dict[str, list[tuple[Truth, float | None]]]] = {element: {} for element in ELEMENTS}
    for index in track(chosen, "Timing the trips", len(chosen)):
        record = records[index]
        stimulus = prepare(record.recording, model, settings)
        events = events_of(relay.run(stimulus), stimulus, model, with_rules=False)
        for element, by_class in trials.items():
            first_s = next((event.time_s for event in events if event.element == element), None)
            by_class.setdefault(record.truth.label, []).append((record.truth, first_s))
    return {
        element: {label: _summary(found) for label, found in by_class.items()}
        for element, by_class in trials.items()
    }


def _summary(trials: Sequence[tuple[Truth, float | None]]) -> dict[str, Any]:
    tripped = [time_s is not None for _, time_s in trials]
    delays_s = [
        time_s - truth.onset_s for truth, time_s in trials if time_s is not None and truth.onset_s is not None
    ]
    return share(tripped) | {
        "tripped": sum(tripped),
        "median_s": float(np.median(delays_s)) if delays_s else None,
        "worst_s": max(delays_s, default=None),
    }
