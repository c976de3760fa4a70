"""k nearest neighbours over a reference set that is small enough to search twice a line cycle."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.neighbors import KNeighborsClassifier

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers.neighbours import Neighbours
from hifrelay.codegen.classifiers.reference import (
    MAX_AXES,
    MAX_NEIGHBOURS,
    MAX_REFERENCE_BYTES,
    Axis,
    Reference,
)
from hifrelay.codegen.classifiers.votes import MISSING
from hifrelay.train.methods import TrainingSet
from hifrelay.train.pool.search import fit_best

DEFAULT_ROWS, DEFAULT_AXES = 1024, 16
TAIL = 0.005  # this share of the rows at each end of an axis may be clipped
_RANKING_ROWS = 4000


def knn(
    data: TrainingSet,
    search: int = 0,
    max_rows: int = DEFAULT_ROWS,
    max_axes: int = DEFAULT_AXES,
    **params: Any,
) -> Neighbours:
    axes = choose_axes(data, max_axes)
    kept = data.take(bounded_rows(data, max_rows))
    kept = replace(kept, X=project(kept.X, axes), sample_weight=None)
    estimator = KNeighborsClassifier(min(5, len(kept.y) // 2), weights="distance", algorithm="brute")
    fitted = fit_best("knn", estimator, kept, search, **params)
    return Neighbours(
        weights=fitted.weights,
        reference=reference(axes, kept.X, kept.y, fitted.n_neighbors, fitted.effective_metric_),
    )


def reference(
    axes: tuple[Axis, ...], points: np.ndarray, y: np.ndarray, k: int, metric: Any = "euclidean"
) -> Reference:
    if points.size > MAX_REFERENCE_BYTES or len(axes) > MAX_AXES or k > MAX_NEIGHBOURS:
        raise InputError(
            f"a reference set has at most {MAX_REFERENCE_BYTES:,} rows times axes, {MAX_AXES} axes "
            f"and {MAX_NEIGHBOURS} neighbours"
        )
    return Reference(k=k, metric=metric, axes=axes, labels=y.tolist(), points=points.tolist())


def bounded_rows(data: TrainingSet, most: int) -> np.ndarray:
    """A random sample with each class in its proportion, and at least one row of each."""
    if most < 2:
        raise InputError(f"max_rows: must be 2 or more, not {most}")
    order = np.random.default_rng(data.seed).permutation(len(data.y))
    through = np.empty(len(order))
    for label in np.unique(data.y):
        rows = order[data.y[order] == label]
        through[rows] = np.arange(len(rows)) / len(rows)
    return np.argsort(through, kind="stable")[:most]


def choose_axes(data: TrainingSet, most: int) -> tuple[Axis, ...]:
    """The features that extra trees find most telling, the best first, each spread over a byte."""
    if most < 1:
        raise InputError(f"max_axes: must be 1 or more, not {most}")
    sample = data.take(bounded_rows(data, _RANKING_ROWS))
    ranking = ExtraTreesClassifier(20, max_leaf_nodes=128, random_state=data.seed).fit(sample.X, sample.y)
    nominal = np.zeros(data.X.shape[1], bool) if data.nominal is None else np.asarray(data.nominal)
    axes: list[Axis] = []
    for feature in np.argsort(-ranking.feature_importances_, kind="stable").tolist():
        column = sample.X[:, feature]
        known = column[column != MISSING]
        if len(axes) >= most or not len(known) or known.min() == known.max():
            continue
        if nominal[feature]:
            levels, counts = np.unique(known, return_counts=True)
            commonest = levels[np.argsort(-counts, kind="stable")][: 1 if len(levels) == 2 else 8]
            axes += [Axis(feature=feature, low=each, high=each, span=128) for each in commonest.tolist()]
        else:
            low, middle, high = np.quantile(known, [TAIL, 0.5, 1 - TAIL], method="nearest").tolist()
            low, high = (low, high) if low < high else (int(known.min()), int(known.max()))
            usual = 255 * (middle - low) // (high - low)
            axes.append(Axis(feature=feature, low=low, high=high, if_missing=usual))
    return tuple(axes[:most]) or (Axis(feature=0, low=0, high=0),)


def project(X: np.ndarray, axes: tuple[Axis, ...]) -> np.ndarray:
    """The coordinates that `hif_project` gives."""
    points = np.empty((len(X), len(axes)), np.uint8)
    for place, axis in enumerate(axes):
        values = X[:, axis.feature].astype(np.int64)
        if axis.low == axis.high:
            along = (values == axis.low) * axis.span
        else:
            along = ((np.clip(values, axis.low, axis.high) - axis.low) >> axis.shift) * axis.gain >> 16
        points[:, place] = np.where(values == MISSING, axis.if_missing, along)
    return points
