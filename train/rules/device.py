"""The rule methods as `train` runs them: sized for the device, and lowered to the model file."""

from dataclasses import replace
from typing import Any

import numpy as np

from hifrelay.codegen.classifiers import MISSING, Rules
from hifrelay.train.methods import TrainingSet
from hifrelay.train.pool.search import tune
from hifrelay.train.rules.base import RuleClassifier
from hifrelay.train.rules.jrip import JRipClassifier
from hifrelay.train.rules.lowering import lower
from hifrelay.train.rules.part import PARTClassifier
from hifrelay.train.rules.table import DecisionTableClassifier
from hifrelay.train.rules.vote import RuleVoteClassifier

DEFAULT_BYTES = 24 * 1024
# Flash holds a few hundred rules, so growing leaves lighter than this share of the data only costs time.
LEAST_LEAF_SHARE = 1 / 5000


def table(data: TrainingSet, **params: Any) -> Rules:
    return _fit(DecisionTableClassifier(coarse_bins=True), data, params)


def jrip(data: TrainingSet, **params: Any) -> Rules:
    return _fit(JRipClassifier(min_weight=_least_leaf(data), random_state=data.seed), data, params)


def part(data: TrainingSet, **params: Any) -> Rules:
    return _fit(_part(data, _least_leaf(data)), data, params)


def vote(data: TrainingSet, min_weight: float | None = None, **params: Any) -> Rules:
    """`min_weight` is for both rule lists; other parameters name their member, as in `table__max_rows`."""
    least = _least_leaf(data) if min_weight is None else min_weight
    estimator = RuleVoteClassifier(
        table=DecisionTableClassifier(coarse_bins=True),
        jrip=JRipClassifier(min_weight=least),
        part=_part(data, least),
        random_state=data.seed,
    )
    return _fit(estimator, data, params)


def _part(data: TrainingSet, min_weight: float) -> PARTClassifier:
    return PARTClassifier(min_weight=min_weight, split_missing=data.nominal is not None)


def _least_leaf(data: TrainingSet) -> float:
    total = len(data.y) if data.sample_weight is None else np.asarray(data.sample_weight).sum()
    return max(2.0, LEAST_LEAF_SHARE * float(total))


def _fit(estimator: RuleClassifier, data: TrainingSet, params: dict[str, Any]) -> Rules:
    X = data.X.astype(np.float64, order="C")
    X[X == MISSING] = np.nan
    # Absent classes widen every line of votes, which the estimator cannot know.
    max_bytes = params.pop("max_bytes", DEFAULT_BYTES) * len(np.unique(data.y)) // data.class_count
    estimator.set_params(nominal=data.nominal, max_bytes=max_bytes)
    tune(type(estimator).__name__, estimator, replace(data, X=X), **params)
    estimator.fit(X, data.y, data.sample_weight, data.groups)
    return lower(estimator, X, data.y, data.class_count)
