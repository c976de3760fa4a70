"""The `screened-vote` method, for a relay in service: the rule vote, with boosted rules that judge arcs."""

from typing import Any

import numpy as np
from sklearn.ensemble import GradientBoostingClassifier

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers.screened import MAX_LEAVES, Screen, ScreenedRules
from hifrelay.codegen.classifiers.trees import Tree
from hifrelay.train.methods import TrainingSet
from hifrelay.train.pool.tree_lowering import lines, lower_tree, sklearn_nodes, to_scores
from hifrelay.train.rules.device import vote
from hifrelay.train.steps import ARC_CLASSES

VOTE_BYTES = 12 * 1024
VOTE_ROWS = 40_000  # more would only grow rules that do not fit
ROWS_A_TREE = 80_000
LEAVES = 16
# A false alarm costs more than a miss, so the later trees give weight to healthy steps that look like arcs.
LOOKALIKE_WEIGHT = 4


def screened_vote(
    data: TrainingSet, trees: int = 64, leaves: int = LEAVES, max_bytes: int = VOTE_BYTES, **params: Any
) -> ScreenedRules:
    """`max_bytes` and `params` are for the vote."""
    present = np.unique(data.y).tolist()
    arcs = [label for label in present if data.classes and data.classes[label] in ARC_CLASSES]
    if not 0 < len(arcs) < len(present):
        raise InputError(f"screened-vote: needs waveform records of {' or '.join(ARC_CLASSES)}, and others")
    if not (2 <= trees <= 500 and 2 <= leaves <= MAX_LEAVES):
        raise InputError(f"screened-vote: trees must be 2 to 500, and leaves 2 to {MAX_LEAVES}")
    rules = vote(_balanced_sample(data), discretise="ordered", max_bytes=max_bytes, **params)
    return ScreenedRules(voters=rules.voters, screen=fit_screen(data, arcs, trees, leaves))


def _balanced_sample(data: TrainingSet) -> TrainingSet:
    """Thins the common classes most, since the screen needs far more of them than the vote does."""
    if len(data.y) <= VOTE_ROWS:
        return data
    chances = np.bincount(data.y)[data.y] ** -0.5
    draws = np.random.default_rng(data.seed).random(len(data.y))
    return data.take(np.flatnonzero(draws < chances * VOTE_ROWS / chances.sum()))


def fit_screen(data: TrainingSet, arcs: list[int], trees: int, leaves: int) -> Screen:
    X, is_arc = data.X.astype(np.float32), np.isin(data.y, arcs)
    weights = np.ones(len(X)) if data.sample_weight is None else np.asarray(data.sample_weight, float)
    per_tree = min(len(X), ROWS_A_TREE)
    booster = GradientBoostingClassifier(
        n_estimators=trees // 3 + 1,
        learning_rate=0.25,
        max_depth=6,
        max_leaf_nodes=leaves,
        min_samples_leaf=max(1, per_tree // 400),
        max_features=0.3,
        subsample=per_tree / len(X),
        init="zero",
        warm_start=True,
        random_state=data.seed,
    ).fit(X, is_arc, weights)
    lookalike = booster.predict_proba(X)[:, 1] * ~is_arc
    booster.set_params(n_estimators=trees).fit(X, is_arc, weights * (1 + LOOKALIKE_WEIGHT * lookalike))

    def lowered(tree: Any) -> Tree:
        scores = to_scores(booster.learning_rate * tree.tree_.value[:, 0]).clip(-32767, 32767)
        return lower_tree(sklearn_nodes(tree, lines(scores)))

    return Screen(classes=tuple(arcs), bias=0, trees=tuple(map(lowered, booster.estimators_.ravel())))
