"""PART: each rule is the best leaf of a partial C4.5 tree (Frank and Witten, ICML 1998)."""

from dataclasses import dataclass, field
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hifrelay.train.rules import c45
from hifrelay.train.rules.base import Member, RuleClassifier
from hifrelay.train.rules.coding import Coded, Examples
from hifrelay.train.rules.counting import EPSILON, Scratch, tally
from hifrelay.train.rules.rule_list import CodeTest, RuleList, value_tests

PRUNING_MARGIN = 0.1  # errors by which a subtree must beat a leaf


class PARTClassifier(RuleClassifier):
    """A rule list learned from partial decision trees.

    Parameters
    ----------
    confidence : in (0, 0.5]. Smaller prunes more.
    min_weight : the least weight of a leaf.
    split_missing : share a row that lacks a tested value among the rules that it may meet, as C4.5 does.
        If false, a missing value fails every test, which makes smaller and faster C.
    discretise : None cuts numbers wherever a rule needs. "ordered" cuts only at Fayyad-Irani points.
        "nominal" treats those bins as unordered categories, as WEKA's Discretize filter leaves them.
    max_bytes : drop the least useful rules until the generated C fits this much flash.
    nominal : names, indices or a mask of the columns that are categories. In a DataFrame, category, text
        and bool columns always are.
    """

    def __init__(
        self,
        *,
        confidence: float = 0.25,
        min_weight: float = 2.0,
        split_missing: bool = True,
        discretise: str | None = None,
        max_bytes: int | None = None,
        nominal: ArrayLike | None = None,
    ) -> None:
        self.confidence = confidence
        self.min_weight = min_weight
        self.split_missing = split_missing
        self.discretise = discretise
        self.max_bytes = max_bytes
        self.nominal = nominal

    def _learn(self, examples: Examples, data: Coded) -> dict[str, Member]:
        self._check("min_weight", 0, whole=False)
        self._check("max_bytes", 0, optional=True)
        if not 0 < self.confidence <= 0.5:
            raise ValueError(f"confidence must be above 0 and at most 0.5, not {self.confidence}")
        trees = _PartialTrees(data, float(self.confidence), float(self.min_weight))
        rows, weights = data.all_rows, data.weights.copy()
        rules, counts = [], []
        while True:
            tests = trees.best_leaf(rows, weights)
            if not self.split_missing:
                tests = [(feature, first, last, 0.0) for feature, first, last, _ in tests]
            covered, taken = rows, weights
            for test in tests:
                covered, taken = trees.passing(test, covered, taken)
            rules.append(value_tests(data, tests))
            counts.append(np.bincount(data.y[covered], taken, data.class_count))
            weights[np.searchsorted(rows, covered)] -= taken
            left = weights > EPSILON
            if not (len(covered) and left.any()):
                break
            rows, weights = rows[left], weights[left]
        rules[-1] = ()
        counts[-1] += np.bincount(data.y[rows], weights, data.class_count)
        return {"PART": RuleList(rules, np.array(counts)).within(self.max_bytes, examples)}


class _Branch(NamedTuple):
    tests: list[CodeTest]
    weight: float
    errors: float
    estimate: float


@dataclass
class _Node:
    branch: _Branch
    rows: np.ndarray
    weights: np.ndarray
    waiting: list[_Branch]  # the next to expand is last
    leaves: list[_Branch] = field(default_factory=list)


class _PartialTrees:
    def __init__(self, data: Coded, confidence: float, min_weight: float) -> None:
        self.data, self.min_weight = data, min_weight
        self.limits = confidence, NormalDist().inv_cdf(1 - confidence)
        self.scratch = Scratch.sized(data.levels.max(), data.class_count)
        # A category with nearly a value a row has a high gain that means nothing.
        many_valued = data.unordered & (data.levels >= 0.3 * data.weights.sum())
        self.in_average = ~many_valued | many_valued.all()

    def best_leaf(self, rows: np.ndarray, weights: np.ndarray) -> list[CodeTest]:
        """Expand the purest branches first, until a subtree survives pruning; take the heaviest leaf."""
        class_weights = np.bincount(self.data.y[rows], weights, self.data.class_count)
        root = _Branch([], *c45.leaf_errors(class_weights, *self.limits))
        path = [_Node(root, rows, weights, [root])]
        while True:
            node = path[-1]
            if node.waiting:
                branch = node.waiting.pop()
                if child := self._expand(branch, node):
                    path.append(child)
                else:
                    node.leaves.append(branch)
            elif len(path) > 1 and (
                node.branch.estimate <= sum(leaf.estimate for leaf in node.leaves) + PRUNING_MARGIN
            ):
                path.pop()
                path[-1].leaves.append(node.branch)
            else:
                return max(
                    (leaf for node in path for leaf in node.leaves), key=lambda leaf: leaf.weight
                ).tests

    def passing(self, test: CodeTest, rows: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return c45.passing(self.data.codes[test[0]], self.data.levels[test[0]], *test[1:], rows, weights)

    def _expand(self, branch: _Branch, parent: _Node) -> _Node | None:
        if branch.errors < EPSILON or branch.weight < 2 * self.min_weight - EPSILON:
            return None
        data, rows, weights = self.data, parent.rows, parent.weights
        if branch.tests:
            rows, weights = self.passing(branch.tests[-1], rows, weights)
        y = data.y[rows]
        feature, cut = c45.best_split(
            data.codes,
            data.levels,
            data.unordered,
            self.in_average,
            rows,
            y,
            weights,
            self.min_weight,
            self.scratch,
        )
        if feature < 0:
            return None
        found = tally(data.codes[feature], data.levels[feature], rows, y, weights, self.scratch)
        lines = c45.branches(found, data.levels[feature], cut, *self.limits, self.scratch).tolist()
        # A branch too light to be a rule is pure only by chance, so it waits until last.
        lines.sort(key=lambda line: (line[4] < self.min_weight - EPSILON, round(line[0], 9)))
        waiting = [
            _Branch([*branch.tests, (feature, int(first), int(last), share)], weight, errors, estimate)
            for _, first, last, share, weight, errors, estimate in reversed(lines)
        ]
        return _Node(branch, rows, weights, waiting)
