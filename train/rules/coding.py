"""Training rows as small whole-number codes, which is all that the learners look at."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hifrelay.train.rules.mdl import mdl_cuts


@dataclass(frozen=True)
class Scale:
    """How one feature is coded: by the cuts below a number, or by the place of a category among `points`."""

    points: np.ndarray
    categorical: bool
    depths: np.ndarray | None = None  # of Fayyad-Irani cuts: 1 for the first found, 2 for the next two...

    @property
    def levels(self) -> int:
        return len(self.points) + (not self.categorical)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """A missing value gets `levels`, and a category that training never saw gets one more."""
        codes = np.searchsorted(self.points, values)
        if self.categorical:
            codes[np.append(self.points, np.nan)[codes] != values] = self.levels + 1
        codes[np.isnan(values)] = self.levels
        return codes

    def keeping(self, cuts: np.ndarray, depths: np.ndarray, codes: np.ndarray) -> tuple["Scale", np.ndarray]:
        """The scale with only the cuts at those places, and `codes` on that scale."""
        bins = np.append(np.searchsorted(cuts, np.arange(self.levels)), len(cuts) + 1)
        return Scale(self.points[cuts], False, depths), bins.astype(np.uint32)[codes]

    def span(self, first: int, last: int) -> tuple[float, float]:
        """The least and greatest value with a code from `first` to `last`."""
        if self.categorical:
            return float(self.points[first]), float(self.points[last])
        low = np.nextafter(self.points[first - 1], np.inf) if first else -np.inf
        return float(low), float(self.points[last] if last < len(self.points) else np.inf)


@dataclass(frozen=True)
class Coded:
    """Rows that share a unit are held out together. A row of several copies is held out a copy at a time."""

    scales: list[Scale]
    unordered: np.ndarray  # for each feature: test its codes for equality, not against a threshold
    codes: np.ndarray  # [feature, row]
    y: np.ndarray
    weights: np.ndarray
    units: np.ndarray  # ascending
    copies: np.ndarray
    class_count: int

    @cached_property
    def levels(self) -> np.ndarray:
        return np.array([scale.levels for scale in self.scales], dtype=np.int64)

    @cached_property
    def class_weights(self) -> np.ndarray:
        return np.bincount(self.y, self.weights, self.class_count)

    @property
    def all_rows(self) -> np.ndarray:
        return np.arange(len(self.y), dtype=np.uint32)


@dataclass(frozen=True)
class Examples:
    """Checked training rows, each of some weight."""

    X: np.ndarray
    y: np.ndarray
    weights: np.ndarray
    groups: np.ndarray | None
    nominal: np.ndarray
    class_count: int

    def coded(self, discretise: str | None) -> Coded:
        scales, codes = self._binned if discretise else self._ranked
        unordered = self.nominal | (discretise == "nominal")
        copies: np.ndarray
        if self.groups is not None:
            order = np.argsort(self.groups, kind="stable")
            weights, units, copies = self.weights[order], self.groups[order], np.ones(len(order))
        else:
            # Equal rows merge, in an order of their own, so that neither order nor repeats change the model.
            _, order, merged = np.unique(_digests(codes, self.y), return_index=True, return_inverse=True)
            weights, units = np.bincount(merged, self.weights), np.arange(len(order))
            copies = np.bincount(merged, np.maximum(np.floor(self.weights), 1))
        y = self.y[order].astype(np.uint32)
        codes = codes.take(order, axis=1)
        return Coded(scales, unordered, codes, y, weights, units.astype(np.uint32), copies, self.class_count)

    @property
    def mdl_scales(self) -> list[Scale]:
        return self._binned[0]

    @cached_property
    def _ranked(self) -> tuple[list[Scale], np.ndarray]:
        scales, codes = [], np.empty(self.X.shape[::-1], np.uint32)
        for feature, categorical in enumerate(self.nominal.tolist()):
            values, codes[feature] = np.unique(self.X[:, feature], return_inverse=True)
            known = values[~np.isnan(values)]  # NaN sorts last, and so has the code for missing
            categorical |= not len(known)
            scales.append(Scale(known if categorical else _midpoints(known), categorical))
        return scales, codes

    @cached_property
    def _binned(self) -> tuple[list[Scale], np.ndarray]:
        scales, codes = list(self._ranked[0]), self._ranked[1].copy()
        for feature, scale in enumerate(scales):
            if not scale.categorical:
                cells = codes[feature].astype(np.intp) * self.class_count + self.y
                counts = np.bincount(cells, self.weights, (scale.levels + 1) * self.class_count)
                cuts, depths = mdl_cuts(counts.reshape(-1, self.class_count)[:-1])
                scales[feature], codes[feature] = scale.keeping(cuts, depths, codes[feature])
        return scales, codes


def _midpoints(values: np.ndarray) -> np.ndarray:
    middle = values[:-1] / 2 + values[1:] / 2
    return np.where(middle < values[1:], middle, values[:-1])  # neighbouring floats have no middle


def _digests(codes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row."""
    digests = np.ones(len(y), np.uint64)
    for column in (y.astype(np.uint32), *codes):
        digests += column
        digests *= np.uint64(0x9E3779B97F4A7C15)
        digests ^= digests >> np.uint64(29)
    return digests
