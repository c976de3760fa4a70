"""The rule methods as `train` runs them: sized for the device, and lowered to the model file."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers import Rules
from hifrelay.train.methods import TrainingSet
from hifrelay.train.pool.search import tune
from hifrelay.train.rules.base import RuleClassifier
from hifrelay.train.rules.evidence import STEP_WEIGHT, weigh_steps
from hifrelay.train.rules.jrip import JRipClassifier
from hifrelay.train.rules.lowering import lower
from hifrelay.train.rules.part import PARTClassifier
from hifrelay.train.rules.table import DecisionTableClassifier
from hifrelay.train.rules.vote import RuleVoteClassifier

DEFAULT_BYTES = 24 * 1024
# Flash holds a few hundred rules, so growing leaves lighter than this share of the data only costs time.
LEAST_LEAF_SHARE = 1 / 5000


def table(data: TrainingSet, **params: Any) -> Rules:
    return _fit(_table, data, **params)


def jrip(data: TrainingSet, **params: Any) -> Rules:
    return _fit(_jrip, data, **params)


def part(data: TrainingSet, **params: Any) -> Rules:
    return _fit(_part, data, **params)


def vote(data: TrainingSet, min_weight: float | None = None, **params: Any) -> Rules:
    """`min_weight` is for both rule lists; other parameters name their member, as in `table__max_rows`."""
    if min_weight is not None:
        params = {"jrip__min_weight": min_weight, "part__min_weight": min_weight} | params
    return _fit(_vote, data, **params)


def _table(data: TrainingSet) -> DecisionTableClassifier:
    if data.groups is None:
        return DecisionTableClassifier(coarse_bins=True)
    # A further column must put a whole record right.
    return DecisionTableClassifier(coarse_bins=True, patience=2, min_gain=1 / len(np.unique(data.groups)))


def _jrip(data: TrainingSet) -> JRipClassifier:
    return JRipClassifier(min_weight=_least_leaf(data), random_state=data.seed)


def _part(data: TrainingSet) -> PARTClassifier:
    return PARTClassifier(min_weight=_least_leaf(data), split_missing=data.nominal is not None)


def _vote(data: TrainingSet) -> RuleVoteClassifier:
    return RuleVoteClassifier(table=_table(data), jrip=_jrip(data), part=_part(data), random_state=data.seed)


def _least_leaf(data: TrainingSet) -> float:
    total = len(data.y) if data.sample_weight is None else np.asarray(data.sample_weight).sum()
    return max(2.0, LEAST_LEAF_SHARE * float(total))


def _fit(
    make: Callable[[TrainingSet], RuleClassifier],
    data: TrainingSet,
    max_bytes: int = DEFAULT_BYTES,
    step_weight: float = STEP_WEIGHT,
    blur: float | None = None,
    **params: Any,
) -> Rules:
    for name, value in {"max_bytes": max_bytes, "step_weight": step_weight, "blur": blur or 0}.items():
        if not isinstance(value, int | float) or not 0 <= value < np.inf:
            raise InputError(f"{name}: {value!r} is not a number of 0 or more")
    rows = weigh_steps(data, step_weight, blur)
    # Absent classes widen every line of votes, which the estimator cannot know.
    room = int(max_bytes * len(np.unique(data.y)) // data.class_count)
    estimator = make(rows).set_params(nominal=data.nominal, max_bytes=room)
    rows = replace(rows, X=rows.numbers)
    tune(type(estimator).__name__, estimator, rows, **params)
    estimator.fit(rows.X, rows.y, rows.sample_weight, rows.groups)
    return lower(estimator, data.numbers, data.y, data.class_count)
