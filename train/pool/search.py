"""Grid search over the values that the multiple-classifier paper lists, less those that repeat another."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import ParameterGrid, ParameterSampler, StratifiedGroupKFold

from hifrelay.base.errors import InputError
from hifrelay.base.progress import track
from hifrelay.codegen.classifiers.trees import MAX_TREES
from hifrelay.train.methods import TrainingSet

FOLDS = 5
_DEPTHS, _ROUNDS = [2, 4, 6, 8, 10], [2, 4, 8, 10, 200]
_LEAF_ROWS, _CONFIDENCES = [2, 5, 10, 20], [0.05, 0.25, 0.5]
# The paper also searches over seeds, which would only pick the luckiest.
GRIDS: dict[str, dict[str, list[Any]]] = {
    "knn": {
        "n_neighbors": list(range(1, 11)),
        "weights": ["uniform", "distance"],
        "metric": ["euclidean", "manhattan"],
    },
    "tree": {
        "criterion": ["gini", "entropy"],
        "max_depth": list(range(2, 12)),
        "min_samples_leaf": [1, 2, 4, 6],
    },
    "forest": {
        "n_estimators": [1, 10, 30, 100, 200],
        "max_depth": [2, 10, 30, None],
        "max_features": ["sqrt", "log2"],
        "min_samples_leaf": [1, 2],
    },
    "xgboost": {
        "learning_rate": [0.1, 0.547, 0.6427],
        "max_depth": _DEPTHS,
        "n_estimators": _ROUNDS,
        "min_child_weight": [1, 3, 5],
        "subsample": [0.7, 0.8, 0.9],
    },
    "lightgbm": {
        "learning_rate": [0.001, 0.01, 0.1],
        "max_depth": _DEPTHS,
        "n_estimators": _ROUNDS,
        "num_leaves": [7, 31],
        "data_sample_strategy": ["bagging", "goss"],
    },
    "catboost": {"learning_rate": [0.1, 0.01, 0.001], "max_depth": _DEPTHS, "n_estimators": _ROUNDS},
    # The paper has none of the rest, so the values are ours.
    "boosted-trees": {"learning_rate": [0.1, 0.3], "max_depth": [2, 3, 4, 6], "n_estimators": [10, 30, 100]},
    "adaboost": {
        "learning_rate": [0.5, 1.0],
        "estimator__max_depth": [1, 2, 4, 6],
        "n_estimators": [30, 100],
    },
    "svm": {"C": [1, 10, 100], "gamma": [0.01, 0.03, 0.1, 0.3]},
    "logistic": {"C": [0.01, 0.1, 1, 10, 100]},
    "DecisionTableClassifier": {"coarse_bins": [False, True]},
    "JRipClassifier": {"min_weight": _LEAF_ROWS},
    "PARTClassifier": {"min_weight": _LEAF_ROWS, "confidence": _CONFIDENCES},
    "RuleVoteClassifier": {
        "jrip__min_weight": _LEAF_ROWS,
        "part__min_weight": _LEAF_ROWS,
        "part__confidence": _CONFIDENCES,
    },
}
# The integer form is worked out from the defaults of these, and with others would decide differently.
FIXED = {
    "boosted-trees": {"init", "loss"},
    "xgboost": {"base_score", "booster", "objective", "num_parallel_tree"},
    "lightgbm": {"objective"},
    "catboost": {"loss_function", "grow_policy"},
}


def held_out_folds(data: TrainingSet, folds: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Stratified training and test rows, with each group on one side."""
    groups = np.arange(len(data.y)) if data.groups is None else np.asarray(data.groups)
    if min(len(np.unique(groups)), np.bincount(data.y).max()) < folds:
        raise InputError(
            f"this method holds rows out, and needs {folds} records or groups of a class at least"
        )
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=data.seed)
        return [pair for pair in splitter.split(data.y, data.y, groups) if len(pair[0]) and len(pair[1])]


def fit_best(name: str, estimator: BaseEstimator, data: TrainingSet, search: int, **params: Any) -> Any:
    """The estimator's classes count from 0 through those present, as boosters need."""
    return _fit(tune(name, estimator, data, search, **params), data)


def tune(name: str, estimator: BaseEstimator, data: TrainingSet, search: int = 0, **params: Any) -> Any:
    """Set `params`, and then try `search` points of the grid against the defaults, by 5-fold accuracy."""
    known = estimator.get_params().keys() | GRIDS[name].keys()
    if name != "catboost" and (unknown := params.keys() - known):  # CatBoost lists only those already set
        raise ValueError(f"{min(unknown)} is not one of its settings")
    if fixed := params.keys() & FIXED.get(name, ()):
        raise ValueError(f"{min(fixed)} cannot be changed, since the device could not follow it")
    if (params.get("n_estimators") or 0) > MAX_TREES:
        raise ValueError(f"n_estimators: the limit is {MAX_TREES:,} trees")
    estimator.set_params(**params)
    if not search:
        return estimator
    grid = {key: values for key, values in GRIDS[name].items() if key not in params}
    points = ParameterSampler(grid, min(search, len(ParameterGrid(grid))), random_state=data.seed)
    folds = held_out_folds(data, FOLDS)
    fewest = min(len(train) for train, _ in folds)
    candidates: list[dict[str, Any]] = [
        {},
        *(each for each in points if each.get("n_neighbors", 1) <= fewest),
    ]
    right = [
        sum(_right(clone(estimator).set_params(**candidate), data, *fold) for fold in folds)
        for candidate in track(candidates, f"Searching {name}", len(candidates))
    ]
    return estimator.set_params(**candidates[int(np.argmax(right))])


def _fit(estimator: BaseEstimator, data: TrainingSet) -> Any:
    weights = {} if data.sample_weight is None else {"sample_weight": data.sample_weight}
    return estimator.fit(data.X, np.unique(data.y, return_inverse=True)[1], **weights)


def _right(estimator: BaseEstimator, data: TrainingSet, train: np.ndarray, test: np.ndarray) -> int:
    predicted = np.ravel(_fit(estimator, data.take(train)).predict(data.X[test]))
    return int((np.unique(data.y[train])[predicted] == data.y[test]).sum())
