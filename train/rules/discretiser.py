"""Fayyad-Irani discretisation as a transformer."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from hifrelay.train.rules.base import TableEstimator


class MDLDiscretiser(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """Replaces each number with its bin, from 0 up. A value equal to a cut falls below it.

    Missing values stay missing. Nominal columns pass through, text as its index in `categories_`.

    Parameters
    ----------
    nominal : see `PARTClassifier`.

    Attributes
    ----------
    cuts_ : for each column, its ascending cut points; none for a nominal column.
    """

    def __init__(self, *, nominal: ArrayLike | None = None) -> None:
        self.nominal = nominal

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        scales = self._examples(X, y, sample_weight, None)[0].mdl_scales
        self.cuts_ = [np.empty(0) if scale.categorical else scale.points for scale in scales]
        return self

    def transform(self, X: Any) -> np.ndarray:
        bins = self._rows(X).copy()
        for column in np.flatnonzero(~self.nominal_):
            values = bins[:, column]
            bins[:, column] = np.where(np.isnan(values), np.nan, np.searchsorted(self.cuts_[column], values))
        return bins
