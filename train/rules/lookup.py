"""A fitted decision table, and how it votes."""

from dataclasses import dataclass

import numpy as np

from hifrelay.codegen.classifiers import sizes
from hifrelay.codegen.classifiers.votes import to_votes
from hifrelay.train.rules.coding import Scale
from hifrelay.train.rules.rule_list import ValueTest


def cut_count(scale: Scale) -> int:
    """A category may need a cut on each side."""
    return len(scale.points) * (1 + scale.categorical)


@dataclass(frozen=True)
class Table:
    """`keys` holds each row's codes for `features`, ascending; `counts`, its weight in each class."""

    features: tuple[int, ...]
    scales: list[Scale]
    keys: np.ndarray
    counts: np.ndarray
    class_weights: np.ndarray

    def __len__(self) -> int:
        return len(self.keys) + 1

    @property
    def probabilities(self) -> np.ndarray:
        """Laplace's estimate, so that a row seen once does not outvote the other members."""
        smoothed = np.vstack([self.counts, self.class_weights]) + (self.class_weights > 0)
        return smoothed / smoothed.sum(axis=1, keepdims=True)

    @property
    def flash_bytes(self) -> int:
        fixed, each = sizes.table_bytes(len(self.class_weights), [cut_count(scale) for scale in self.scales])
        return fixed + each * len(self.keys)

    def entries(self) -> list[tuple[tuple[ValueTest, ...], np.ndarray]]:
        """Each row as tests, with its counts. A test for a missing value has NaN bounds."""
        rows = [
            tuple(
                ValueTest(feature, *(scale.span(code, code) if code < scale.levels else (np.nan, np.nan)), 0)
                for feature, scale, code in zip(self.features, self.scales, key, strict=True)
            )
            for key in self.keys
        ]
        return [*zip(rows, self.counts, strict=True), ((), self.class_weights)]

    def vote(self, X: np.ndarray, one: int) -> tuple[np.ndarray, np.ndarray]:
        fired = find_rows(self.features, self.scales, self.keys, X)
        return to_votes(self.probabilities, one)[fired], fired


def find_rows(features: tuple[int, ...], scales: list[Scale], keys: np.ndarray, X: np.ndarray) -> np.ndarray:
    """The line of `keys` that each row of X matches, or the number of lines."""
    ids = np.zeros(len(keys) + len(X), np.int64)
    for feature, scale, column in zip(features, scales, keys.T, strict=True):
        codes = np.concatenate([column, scale.encode(X[:, feature])])
        ids = np.unique(ids * (scale.levels + 2) + codes, return_inverse=True)[1]
    line_of = np.full(len(ids), len(keys))
    line_of[ids[: len(keys)]] = np.arange(len(keys))
    return line_of[ids[len(keys) :]]
