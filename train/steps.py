"""Training rows: the features that the device's own C computes at each step, each with a label."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.base.progress import track
from hifrelay.codegen.features import FeatureSet, feature_set
from hifrelay.codegen.layout import STEP_ACTIVE
from hifrelay.codegen.model import QUIET_CLASS, Model
from hifrelay.host.recording import Record, Truth
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import Stimulus, prepare
from hifrelay.train.data import truths_of
from hifrelay.train.front_end import fit_front_end

DEFAULT_STEPS_PER_RECORD = 16
NOTICING_STEPS = 4
AVERAGING_STEPS = 6
ARC_CLASSES = ("hif", "intermittent_arc")
KNOWN_ORDER = ("normal", "lg", "llg", "lllg", "ll", "hif", "load_switching", "capacitor_switching")


@dataclass(frozen=True)
class Steps:
    template: Model  # all but the classifier
    X: NDArray[np.int16]
    y: NDArray[np.intp]
    record: NDArray[np.intp]  # which record each row came from
    last: NDArray[np.int16]  # each record's features at its last step


def classified_steps(relay: Relay, stimulus: Stimulus) -> NDArray[np.void]:
    """The decisions on one record that have new features, and so new votes."""
    decisions = relay.run(stimulus)
    steps = decisions[decisions["classified"] > 0]
    if not len(steps):
        raise InputError(f"{stimulus.name}: is too short; it ends before the relay has classified anything")
    return steps


def extract_steps(
    records: Sequence[Record], features: str, omit: Sequence[str], per_record: int, seed: int
) -> Steps:
    definition = feature_set(features)
    if definition.offered is None:
        raise InputError(f"--features {features}: is for feature tables, and this data holds waveforms")
    front_end = fit_front_end(records, definition)
    labels = {truth.label for truth in truths_of(records)}
    template = Model(
        front_end=front_end,
        feature_set=features,
        features=tuple(feature for feature in definition.offered(front_end) if feature.name not in omit),
        classes=class_order(labels),
    )
    return label_steps(track(records, "Computing features", len(records)), template, per_record, seed)


def class_order(labels: set[str]) -> tuple[str, ...]:
    return (*(name for name in KNOWN_ORDER if name in labels), *sorted(labels - set(KNOWN_ORDER)))


def label_steps(records: Iterable[Record], template: Model, per_record: int, seed: int) -> Steps:
    definition = feature_set(template.feature_set)
    relay, random = Relay(template), np.random.default_rng(seed)
    rows, classes, owners, last = [], [], [], []
    for index, record in enumerate(records):
        stimulus = prepare(record.recording, template)
        steps = classified_steps(relay, stimulus)
        last.append(steps["features"][-1].copy())
        event, quiet = _sort_steps(steps, record.truth, stimulus.rate_hz, definition)
        if record.truth.label != QUIET_CLASS and record.truth.onset_s is not None:
            event = event[_visible(steps[event], template, definition)]
        chosen = {record.truth.label: _sample(event, per_record, random)}
        if QUIET_CLASS in template.classes and record.truth.label != QUIET_CLASS:
            chosen[QUIET_CLASS] = _sample(quiet, per_record // 4, random)
        for label, kept in chosen.items():
            rows.append(steps["features"][kept])
            classes.append(np.full(len(kept), template.classes.index(label)))
            owners.append(np.full(len(kept), index))
    return Steps(
        template, np.concatenate(rows), np.concatenate(classes), np.concatenate(owners), np.array(last)
    )


def _sort_steps(
    steps: NDArray[np.void], truth: Truth, rate_hz: float, definition: FeatureSet
) -> tuple[NDArray[np.intp], ...]:
    """The steps that show the record's event, and those that show a healthy feeder."""
    every = np.arange(len(steps))
    if truth.label == QUIET_CLASS:
        return every, every[:0]
    active = steps["classified"] == STEP_ACTIVE
    if truth.onset_s is None:
        return _main_disturbance(active), every[:0]
    # A step that holds only the first of the event is no evidence of its class yet.
    began_s = np.append(0, steps["frame"][:-1]) / rate_hz
    after = began_s >= min(truth.onset_s, began_s[-1])
    if not definition.finds_disturbances:  # the step in which the event begins is no example of a healthy one
        return every[after], every[steps["frame"] <= truth.onset_s * rate_hz]
    if not active[after][:NOTICING_STEPS].any():
        # A faint event starts no episode. Only the long averages can show it, once they have filled.
        return every[after][min(AVERAGING_STEPS, after.sum() // 2) :], every[~after]
    absorbed = after & ~active & (truth.label not in ARC_CLASSES)  # an arc burns on, but a load is now normal
    return every[after & active], every[~after | absorbed]


def _visible(steps: NDArray[np.void], template: Model, definition: FeatureSet) -> NDArray[np.bool_]:
    """An event that is lost in the noise would only teach the learners that noise is a fault."""
    if definition.faint_sign and QUIET_CLASS in template.classes:
        name, least = definition.faint_sign
        for column, feature in enumerate(template.features):
            if feature.name == name:
                sizes = np.array([feature.physical(value) for value in steps["features"][:, column].tolist()])
                return (steps["classified"] == STEP_ACTIVE) | (sizes > least)
    return np.ones(len(steps), bool)


def _main_disturbance(active: NDArray[np.bool_]) -> NDArray[np.intp]:
    """With no onset given, the event is the longest active run. Its class may show only late in it."""
    edges = np.flatnonzero(np.diff(active, prepend=False, append=False)).reshape(-1, 2)
    start, stop = max(edges, key=lambda run: run[1] - run[0], default=(0, 0))
    return np.arange(start + 2, stop) if stop - start >= NOTICING_STEPS else np.arange(len(active))


def _sample(steps: NDArray[np.intp], count: int, random: np.random.Generator) -> NDArray[np.intp]:
    """The first steps set how fast the relay picks up, so a few of them are always kept."""
    if len(steps) <= count:
        return steps
    first = count // 4
    return np.append(steps[:first], random.choice(steps[first:], count - first, replace=False))
