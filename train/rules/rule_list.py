"""An ordered list of rules: how it votes, and how it is cut down to a size."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from hifrelay.base.jit import compiled
from hifrelay.codegen.classifiers import sizes
from hifrelay.codegen.classifiers.votes import VOTE_BITS, VOTE_ONE, to_votes
from hifrelay.train.rules.coding import Coded, Examples

# A test on codes, as the learners find it: feature, first code, last code, share of a row that lacks it.
CodeTest = tuple[int, int, int, float]


class ValueTest(NamedTuple):
    """`low <= value <= high`. A missing value passes with `share` out of 32768 of its row."""

    feature: int
    low: float
    high: float
    share: int


def value_tests(data: Coded, tests: list[CodeTest]) -> tuple[ValueTest, ...]:
    """One test a feature, in the feature's own values."""
    merged: dict[int, tuple[int, int, float]] = {}
    for feature, first, last, share in tests:
        low, high, before = merged.get(feature, (first, last, 1.0))
        merged[feature] = max(low, first), min(high, last), before * share
    shares = to_votes([share for _, _, share in merged.values()]).tolist()
    return tuple(
        ValueTest(feature, *data.scales[feature].span(first, last), share)
        for (feature, (first, last, _)), share in zip(merged.items(), shares, strict=True)
    )


@register_jitable
def _passing(row: np.ndarray, tests: np.ndarray, start: int, stop: int, share: int) -> int:
    for at in range(start, stop):
        value = row[np.uint32(tests[at, 0])]
        if np.isnan(value):
            share = (share * int(tests[at, 3])) >> VOTE_BITS
        elif value < tests[at, 1] or value > tests[at, 2]:
            return 0
    return share


@compiled
def _vote(
    X: np.ndarray, tests: np.ndarray, starts: np.ndarray, leaves: np.ndarray, skipped: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each rule takes its share of what is left of a row. The rule with the largest share is reported."""
    votes, fired = np.zeros((len(X), leaves.shape[1]), np.int64), np.zeros(len(X), np.int64)
    for row in range(len(X)):
        left, largest = VOTE_ONE, 0
        for rule in range(len(leaves)):
            share = _passing(X[row], tests, starts[rule], starts[rule + 1], left)
            if share and rule != skipped[row]:
                for label in range(leaves.shape[1]):
                    votes[row, label] += share * leaves[rule, label]
                if share > largest:
                    fired[row], largest = rule, share
                left -= share
                if not left:
                    break
    return votes, fired


def run_rules(
    rules: list[tuple[ValueTest, ...]], leaves: np.ndarray, X: np.ndarray, skipped: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's votes and the rule that fired, from each rule's votes. `skipped` bars one rule a row."""
    tests = np.array([test for rule in rules for test in rule], dtype=np.float64).reshape(-1, 4)
    starts = np.cumsum([0, *map(len, rules)])
    rows = np.require(X, requirements=["C", "W"])  # one array type, so that the loop compiles once
    votes, fired = _vote(rows, tests, starts, leaves, np.full(len(X), -1) if skipped is None else skipped)
    return (votes + VOTE_ONE // 2) >> VOTE_BITS, fired


@dataclass(frozen=True)
class RuleList:
    """The last rule has no tests. `counts` is the training weight of each class at each rule."""

    rules: list[tuple[ValueTest, ...]]
    counts: np.ndarray

    def __len__(self) -> int:
        return len(self.rules)

    @property
    def probabilities(self) -> np.ndarray:
        return self.counts / self.counts.sum(axis=1, keepdims=True)

    @property
    def flash_bytes(self) -> int:
        return sizes.MEMBER_BYTES + int(self._rule_bytes.sum())

    def vote(self, X: np.ndarray, one: int) -> tuple[np.ndarray, np.ndarray]:
        return run_rules(self.rules, to_votes(self.probabilities, one), X)

    def entries(self) -> list[tuple[tuple[ValueTest, ...], np.ndarray]]:
        return list(zip(self.rules, self.counts, strict=True))

    def within(self, max_bytes: int | None, examples: Examples) -> "RuleList":
        """Drop the rules that save the fewest training errors for their bytes, until the list fits."""
        if max_bytes is None or self.flash_bytes <= max_bytes:
            return self
        X, y, weights = np.array(examples.X, order="C"), examples.y, examples.weights
        fitted = self
        while True:
            fired = fitted.vote(X, VOTE_ONE)[1]
            cells = np.bincount(fired * examples.class_count + y, weights, fitted.counts.size)
            counts = cells.reshape(fitted.counts.shape)
            fitted = RuleList(
                fitted.rules, np.where(counts.any(axis=1, keepdims=True), counts, fitted.counts)
            )
            excess = fitted.flash_bytes - max_bytes
            if excess <= 0 or len(fitted) == 1:
                return fitted
            instead = run_rules(fitted.rules, to_votes(fitted.probabilities), X, skipped=fired)[1]
            winners = fitted.counts.argmax(axis=1)
            gained = weights * (winners[fired] == y) - weights * (winners[instead] == y)
            saved = np.bincount(fired, gained, len(fitted))
            order = np.argsort((saved / fitted._rule_bytes)[:-1], kind="stable")
            # A few at a time: two rules that cover for each other both look free to drop.
            dropped = 1 + np.searchsorted(
                fitted._rule_bytes[order].cumsum(), max(excess / 4, max_bytes / 100)
            )
            kept = np.append(np.sort(order[dropped:]), len(fitted) - 1)
            fitted = RuleList([fitted.rules[rule] for rule in kept], fitted.counts[kept])

    @cached_property
    def _rule_bytes(self) -> np.ndarray:
        splits = any(test.share for rule in self.rules for test in rule)
        bounds = [sum((test.low > -np.inf) + (test.high < np.inf) for test in rule) for rule in self.rules]
        return np.array(
            [
                sizes.rule_bytes(self.counts.shape[1], len(rule), count, splits)
                for rule, count in zip(self.rules, bounds, strict=True)
            ]
        )
