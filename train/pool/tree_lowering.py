"""Fitted trees of any library, as the model file's integers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hifrelay.codegen.classifiers.numbers import SCORE_ONE
from hifrelay.codegen.classifiers.trees import Tree, Trees
from hifrelay.codegen.classifiers.votes import MISSING

Leaf = int | tuple[int, ...]  # a class, or a line of votes or scores
LEAST_SCORE = -32 * SCORE_ONE  # for a class that the training rows lacked


@dataclass(frozen=True)
class Nodes:
    """A tree as parallel lists, with the root first. A leaf's `below` is negative."""

    feature: Sequence[int]
    threshold: Sequence[int]  # the last integer that goes below
    below: Sequence[int]
    above: Sequence[int]
    leaf: Sequence[Leaf]
    rows: Sequence[int] | None = None


def last_below(thresholds: ArrayLike, goes_below: Callable[..., np.ndarray] = np.less_equal) -> list[int]:
    """The largest integers that still go below, for a library that rounds features to 32-bit floats."""
    limits = np.asarray(thresholds, np.float64)
    low = np.clip(np.floor(limits) - 256, MISSING, -MISSING - 2).astype(np.int64)
    for step in 2 ** np.arange(9, -1, -1):
        low += step * goes_below((low + step).astype(np.float32), limits)
    return np.minimum(low, -MISSING - 2).tolist()


def to_scores(log_odds: ArrayLike) -> np.ndarray:
    scores = np.rint(np.asarray(log_odds, np.float64) * SCORE_ONE / math.log(2))
    return np.clip(scores, LEAST_SCORE, -LEAST_SCORE).astype(np.int64)


def widen(values: np.ndarray, classes: np.ndarray, class_count: int, absent: int = 0) -> np.ndarray:
    """Spread the last axis, which has an entry for each of `classes`, over all the classes."""
    wide = np.full((*values.shape[:-1], class_count), absent, values.dtype)
    wide[..., classes] = values
    return wide


def lines(values: np.ndarray) -> list[Leaf]:
    return list(map(tuple, values.tolist()))


def sklearn_nodes(estimator: Any, leaf: Sequence[Leaf], with_rows: bool = False) -> Nodes:
    tree = estimator.tree_
    rows = np.rint(tree.weighted_n_node_samples).astype(int).tolist() if with_rows else None
    below, above = tree.children_left.tolist(), tree.children_right.tolist()
    return Nodes(tree.feature.tolist(), last_below(tree.threshold), below, above, leaf, rows)


def lower_tree(nodes: Nodes, first_class: int = 0) -> Tree:
    """A split whose sides give the same answer becomes a leaf."""
    order = [0]
    for node in order:
        order += [nodes.below[node], nodes.above[node]] if nodes.below[node] >= 0 else []
    answers: dict[int, Leaf] = {}
    for node in reversed(order):
        if nodes.below[node] < 0:
            answers[node] = nodes.leaf[node]
        elif (answer := answers.get(nodes.below[node])) is not None and answer == answers.get(
            nodes.above[node]
        ):
            answers[node] = answer
    splits = [node for node in order if node not in answers]
    place = {node: index for index, node in enumerate(splits)}
    leaves: list[tuple[int, ...]] = []

    def child(node: int) -> int:
        if node in place:
            return place[node]
        answer = answers[node]
        if isinstance(answer, int):
            return ~answer
        leaves.append(answer)
        return -len(leaves)

    children = [(child(nodes.below[node]), child(nodes.above[node])) for node in splits] or [(child(0),) * 2]
    below, above = zip(*children, strict=True)
    return Tree(
        feature=tuple(nodes.feature[node] for node in splits) or (0,),
        threshold=tuple(nodes.threshold[node] for node in splits) or (0,),
        below=below,
        above=above,
        rows=tuple(nodes.rows[node] for node in splits or [0]) if nodes.rows else None,
        leaves=tuple(leaves) or None,
        first_class=first_class,
    )


def boosted(trees: Sequence[Tree], bias: np.ndarray) -> Trees:
    """A tree that is a single leaf is folded into the bias."""
    bias, kept = bias.copy(), list[Tree]()
    for tree in trees:
        if kept and tree.leaves and len(tree.leaves) == 1:
            bias[tree.first_class : tree.first_class + len(tree.leaves[0])] += tree.leaves[0]
        else:
            kept.append(tree)
    bias = np.maximum(bias - bias.max(), 2 * LEAST_SCORE)
    return Trees(combine="softmax", bias=tuple(bias.tolist()), trees=tuple(kept))


def one_class_each(
    nodes: Sequence[Nodes], log_odds: ArrayLike, classes: np.ndarray, class_count: int
) -> Trees:
    """Boosting that grows a tree for each class in turn, or for the second class alone if there are two."""
    start = to_scores(np.ravel(log_odds))
    scored = classes[1:] if len(classes) == 2 else classes
    trees = [lower_tree(each, int(scored[index % len(scored)])) for index, each in enumerate(nodes)]
    bias = np.append(0, start) if len(classes) == 2 else start
    return boosted(trees, widen(bias, classes, class_count, 2 * LEAST_SCORE))
