"""Mutual information between features, from bins of equal count."""

import numpy as np
from scipy.special import entr

from hifrelay.train.networks.quantising import Floats
from hifrelay.train.selection.base import Indices, Sample

MAX_BINS = 10
ROWS_A_CELL = 5  # of a pair's table; emptier tables show information that is not there


def binned(sample: Sample) -> Indices:
    """[feature, row]. Categories stay as they are."""
    bins = int(np.clip(np.sqrt(len(sample.y) / ROWS_A_CELL), 2, MAX_BINS))
    edges = np.quantile(sample.X, np.arange(1, bins) / bins, axis=0, method="lower").T
    codes = sample.X.T.astype(float, order="C")
    for feature in np.flatnonzero(~sample.categorical):
        # A value on an edge gets a bin of its own if it fills one, as the zeros of a sparse column do.
        column, cuts = codes[feature], edges[feature]
        filling = np.append(cuts[1:][np.diff(cuts) == 0], cuts[cuts == column.max()])
        codes[feature] = np.searchsorted(np.union1d(cuts, np.nextafter(filling, -np.inf)), column)
    return codes.astype(np.intp)


def entropy(codes: Indices) -> float:
    return float(entr(np.bincount(codes) / len(codes)).sum())


def information(features: Indices, other: Indices) -> Floats:
    """In nats, between each of the binned `features` and `other`."""
    width, own = other.max() + 1, entropy(other)
    return np.maximum([entropy(codes) + own - entropy(codes * width + other) for codes in features], 0)
