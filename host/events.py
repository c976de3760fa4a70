"""The relay's event log, in names and seconds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hifrelay.codegen.layout import BUILT_IN_KINDS, ELEMENTS, LEVELS
from hifrelay.codegen.model import Model
from hifrelay.host.stimulus import Stimulus

_USES_RULES = ("classifier", "arcing")


@dataclass(frozen=True)
class Event:
    time_s: float  # from the record's first sample
    kind: str
    phases: str
    level: str
    element: str  # the part of the relay that raised it
    rules: tuple[str, ...] = ()  # what each member of the classifier fired, where the classifier had a say


def fired_rules(model: Model, fired: NDArray[np.integer]) -> tuple[str, ...]:
    """What each member of the classifier did in one step, in words."""
    if not model.classifier:
        return ()
    return tuple(
        f"{member}: {model.classifier.describe(model, index, int(fired[index]))}"
        for index, member in enumerate(model.members)
    )


def name_event(event: np.void, fired: NDArray[np.integer] | None, time_s: float, model: Model) -> Event:
    """Name one `hif_event`, with the rules in `fired` if that is given."""
    element = ELEMENTS[event["element"]]
    rules: tuple[str, ...] = ()
    if fired is not None and element in _USES_RULES:
        rules = fired_rules(model, fired)
    phases = "".join(name for bit, name in enumerate("abc") if event["phases"] >> bit & 1)
    kind = (BUILT_IN_KINDS + model.classes)[event["kind"]]
    return Event(time_s, kind, phases, LEVELS[event["level"]], element, rules)


def events_of(
    decisions: NDArray[np.void], stimulus: Stimulus, model: Model, with_rules: bool = True
) -> list[Event]:
    return [
        name_event(
            event, decision["fired"] if with_rules else None, int(decision["frame"]) / stimulus.rate_hz, model
        )
        for decision in decisions[decisions["event_count"] > 0]
        for event in decision["events"][: decision["event_count"]]
    ]
