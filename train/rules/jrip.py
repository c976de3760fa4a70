"""RIPPER: grow, prune, stop by description length, and optimise (Cohen, ICML 1995)."""

from math import log2
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from hifrelay.train.rules import ripper
from hifrelay.train.rules.base import Member, RuleClassifier
from hifrelay.train.rules.coding import Coded, Examples
from hifrelay.train.rules.counting import Scratch
from hifrelay.train.rules.rule_list import RuleList, value_tests

SURPLUS_BITS = 64  # adding rules stops this far above the shortest description so far
_NO_TESTS = np.empty((0, 3), np.int64)


class JRipClassifier(RuleClassifier):
    """Rules for each class from the rarest up; the commonest class is the default.

    Parameters
    ----------
    folds : one part in this many is held out for pruning.
    optimisations : how many times each class's rules are regrown and compared.
    min_weight : the least weight of its own class that a growing rule must keep.
    random_state : seeds the held-out parts.
    discretise, max_bytes, nominal : see `PARTClassifier`.
    """

    def __init__(
        self,
        *,
        folds: int = 3,
        optimisations: int = 5,
        min_weight: float = 2.0,
        discretise: str | None = None,
        max_bytes: int | None = None,
        nominal: ArrayLike | None = None,
        random_state: Any = 0,
    ) -> None:
        self.folds = folds
        self.optimisations = optimisations
        self.min_weight = min_weight
        self.discretise = discretise
        self.max_bytes = max_bytes
        self.nominal = nominal
        self.random_state = random_state

    def _learn(self, examples: Examples, data: Coded) -> dict[str, Member]:
        self._check("folds", 2)
        self._check("optimisations", 0)
        self._check("min_weight", 0, whole=False)
        self._check("max_bytes", 0, optional=True)
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        order = [
            label for label in np.argsort(data.class_weights, kind="stable") if data.class_weights[label]
        ]
        rows, rules, counts = data.all_rows, [], []
        for label in order[:-1]:
            if not (data.y[rows] == label).any():
                continue
            search = _ClassRules(data, rows, label, int(self.folds), float(self.min_weight), random)
            for rule in search.learn(self.optimisations):
                if len(taken := ripper.covered(data.codes, rule.tests, rows)):
                    tests = [(feature, first, last, 0.0) for feature, first, last in rule.tests.tolist()]
                    rules.append(value_tests(data, tests))
                    counts.append(np.bincount(data.y[taken], data.weights[taken], data.class_count))
                    rows = search.without(rows, [rule])
        rest = np.bincount(data.y[rows], data.weights[rows], data.class_count)
        learned = RuleList([*rules, ()], np.array([*counts, rest if len(rows) else data.class_weights]))
        return {"JRip": learned.within(self.max_bytes, examples)}


class _Rule(NamedTuple):
    tests: np.ndarray
    rows: np.ndarray
    bits: float


class _ClassRules:
    """The search for one class's rules, among the rows that earlier classes' rules have left."""

    def __init__(
        self,
        data: Coded,
        rows: np.ndarray,
        label: int,
        folds: int,
        min_weight: float,
        random: np.random.Generator,
    ) -> None:
        self.data, self.rows, self.folds, self.min_weight, self.random = data, rows, folds, min_weight, random
        self.positive = (data.y == label).astype(np.uint32)
        self.totals = self._weigh(rows)
        self.possible_tests = float(np.where(data.unordered, data.levels, 2 * data.levels).sum())
        self.scratch = Scratch.sized(data.levels.max(), 2)

    def learn(self, optimisations: int) -> list[_Rule]:
        rules = self._extended([])
        for _ in range(optimisations):
            rules = self._extended(self._optimised(rules))
        return rules

    def without(self, rows: np.ndarray, rules: list[_Rule]) -> np.ndarray:
        free = np.ones(len(self.positive), dtype=bool)
        for rule in rules:
            free[rule.rows] = False
        return rows[free.take(rows)]

    def _extended(self, rules: list[_Rule]) -> list[_Rule]:
        """Add rules for the positive rows still uncovered, then drop those that do not pay for themselves."""
        rows = self.without(self.rows, rules)
        shortest = self._length(rules, trim=False)[0]
        while self.positive.take(rows).any():
            rule = self._grown(_NO_TESTS, rows, rows, self._hold_out(rows), whole_set=False)
            length = self._length([*rules, rule], trim=False)[0]
            hits, cover = self._weigh(ripper.covered(self.data.codes, rule.tests, rows))
            if not len(rule.tests) or length > shortest + SURPLUS_BITS or 2 * hits <= cover:
                break
            rules, rows, shortest = [*rules, rule], self.without(rows, [rule]), min(shortest, length)
        return [rule for rule, kept in zip(rules, self._length(rules, trim=True)[1], strict=True) if kept]

    def _optimised(self, rules: list[_Rule]) -> list[_Rule]:
        """Set each rule against a replacement grown afresh and a revision grown from it."""
        rules, rows = list(rules), self.rows
        for index, rule in enumerate(rules):
            earlier, later = rules[:index], rules[index + 1 :]
            split, own = self._hold_out(rows), self.without(rows, later)
            variants = [rule]
            for start in (_NO_TESTS, rule.tests):
                variant = self._grown(start, rows, own, split, whole_set=True)
                if len(variant.tests) and not np.array_equal(variant.tests, rule.tests):
                    variants.append(variant)
            if len(variants) > 1:
                lengths = [self._length([*earlier, variant, *later], trim=True)[0] for variant in variants]
                rules[index] = variants[lengths.index(min(lengths))]
            rows = self.without(rows, [rules[index]])
        return rules

    def _hold_out(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        data, draws = self.data, self.random.random(len(rows))
        return ripper.hold_out(rows, self.positive, data.weights, data.units, data.copies, self.folds, draws)

    def _grown(
        self,
        start: np.ndarray,
        grow_rows: np.ndarray,
        prune_rows: np.ndarray,
        split: tuple[np.ndarray, np.ndarray],
        whole_set: bool,
    ) -> _Rule:
        data, positive = self.data, self.positive
        tests = ripper.grow(
            data.codes,
            data.levels,
            data.unordered,
            start,
            grow_rows,
            positive,
            split[0],
            self.min_weight,
            self.scratch,
        )
        tests = tests[: ripper.pruned_size(data.codes, tests, prune_rows, positive, split[1], whole_set)]
        return _Rule(tests, ripper.covered(data.codes, tests, self.rows), self._rule_bits(len(tests)))

    def _rule_bits(self, size: int) -> float:
        """The number of tests, then which they are; halved, since many tests say nearly the same."""
        if not size:
            return 0.0
        count_bits = log2(size) + (2 * log2(log2(size)) if size > 1 else 0)
        return (
            count_bits + ripper.subset_bits(self.possible_tests, float(size), size / self.possible_tests)
        ) / 2

    def _length(self, rules: list[_Rule], trim: bool) -> tuple[float, np.ndarray]:
        covers = np.concatenate([self.rows[:0], *(rule.rows for rule in rules)])
        sizes = np.array([len(rule.rows) for rule in rules], dtype=np.int64)
        bits = np.array([rule.bits for rule in rules], dtype=np.float64)
        return ripper.description_length(
            covers, sizes, bits, self.positive, self.data.weights, *self.totals, trim
        )

    def _weigh(self, rows: np.ndarray) -> tuple[float, float]:
        """The weight of the positive rows, and of all."""
        negatives, positives = np.bincount(self.positive.take(rows), self.data.weights.take(rows), 2).tolist()
        return positives, positives + negatives
