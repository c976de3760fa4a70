"""A few records or rows of a data set, followed through the relay for a report."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hifrelay.api.trace import Trace, Tracer
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.host.events import Event, events_of
from hifrelay.host.reading import LabelList
from hifrelay.host.recording import Truth
from hifrelay.host.relay import Relay
from hifrelay.train.data import Data, stimuli, truths_of


@dataclass(frozen=True)
class Example:
    name: str
    truth: Truth
    verdict: str | None
    events: list[Event]
    trace: Trace | None  # None for a table row
    fired: NDArray[np.uint16]  # [step, member]


def first_of_each_class(
    model: Model, data: Data, settings: Settings | None = None, most: int = 8
) -> list[Example]:
    """Arcing classes lead. The choice never depends on how the relay did."""
    truths, firsts = truths_of(data), dict[str, int]()
    for index, truth in enumerate(truths):
        firsts.setdefault(truth.label, index)
    order = sorted(firsts, key=lambda label: (label != "hif", "arc" not in label))
    chosen, relay, examples = [firsts[label] for label in order[:most]], Relay(model), []
    for index, stimulus in zip(chosen, stimuli(data, model, chosen, settings), strict=True):
        decisions = relay.run(stimulus)
        events, trace = events_of(decisions, stimulus, model), None
        if model.front_end:
            tracer = Tracer(model, len(stimulus.frames) / stimulus.rate_hz)
            tracer.feed(stimulus, decisions, events)
            trace = tracer.trace()
        verdict = model.classes[decisions["verdict"][-1]] if decisions["classified"].any() else None
        name = data.paths[index].name if isinstance(data, LabelList) else stimulus.name
        examples.append(Example(name, truths[index], verdict, events, trace, decisions["fired"]))
    return examples
