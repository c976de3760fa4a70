"""What every selector shares: checking its input, and keeping the first `k` features of an order."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from hifrelay.train.networks.quantising import Floats

Indices = NDArray[np.intp]
USUAL_COUNT = 10
MAX_CATEGORIES = 32  # of one column; rarer ones are pooled


@dataclass(frozen=True)
class Sample:
    """Training rows with no gaps. Classes, groups and categories are numbered from 0."""

    X: Floats
    y: Indices
    groups: Indices
    categorical: NDArray[np.bool_]

    @cached_property
    def owners(self) -> Indices:
        """The feature behind each column of `spread`."""
        widths = np.where(self.categorical, self.X.max(axis=0) + 1, 1).astype(int)
        return np.repeat(np.arange(len(widths)), widths)

    @cached_property
    def spread(self) -> Floats:
        """Numbers as they are, and a column of 0 and 1 for each category."""
        places = np.arange(len(self.owners)) - np.searchsorted(self.owners, self.owners)
        values = self.X[:, self.owners]
        return np.where(self.categorical[self.owners], values == places, values)

    def by_feature(self, values: Floats) -> Floats:
        """Adds up a value for each column of `spread`."""
        return np.bincount(self.owners, values).astype(float)


def _filled(column: Floats, categorical: bool) -> Floats:
    """A missing number becomes the median, and a missing category one more category."""
    if categorical:
        _, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
        return np.minimum(np.argsort(descending(counts))[codes], MAX_CATEGORIES - 1)
    known = ~np.isnan(column)
    return np.where(known, column, np.median(column[known]) if known.any() else 0)


def descending(scores: ArrayLike) -> Indices:
    """Best first. A tie goes to the earlier."""
    return np.argsort(-np.asarray(scores), kind="stable")


class Selector(SelectorMixin, BaseEstimator):
    """Keeps `k` features: by default 10, or half of them if that is fewer. `selected_` lists them.

    `categorical` is a mask of the columns that hold categories. NaN is a missing value.
    """

    def __init__(self, k: int | None = None, *, categorical: ArrayLike | None = None) -> None:
        self.k = k
        self.categorical = categorical

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows of one group, such as the cycles of one record, never vouch for each other."""
        rows, labels = validate_data(self, X, y, dtype=float, ensure_all_finite="allow-nan")
        check_classification_targets(labels)
        offered = rows.shape[1]
        count = min(USUAL_COUNT, math.ceil(offered / 2)) if self.k is None else self.k
        if not isinstance(count, int | np.integer) or not 1 <= count <= offered:
            raise ValueError(f"k: expected 1 to {offered}, as X has {offered} feature(s), not {count!r}")
        categorical = np.zeros(offered, bool) if self.categorical is None else np.asarray(self.categorical)
        if categorical.shape != (offered,) or categorical.dtype != bool:
            raise ValueError(f"categorical: expected True or False for each of {offered} features")
        names = np.arange(len(rows)) if groups is None else np.asarray(groups)
        if names.shape != labels.shape:
            raise ValueError(f"groups: expected one for each of {len(rows)} rows")
        sample = Sample(
            np.column_stack([_filled(*each) for each in zip(rows.T, categorical, strict=True)]).astype(float),
            np.unique(labels, return_inverse=True)[1],
            np.unique(names, return_inverse=True)[1],
            categorical,
        )
        self.selected_ = np.asarray(self._choose(sample, int(count)))
        return self

    def _choose(self, sample: Sample, count: int) -> ArrayLike:
        raise NotImplementedError

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.selected_)
