"""Selectors that need no classifier: Fisher score, mRMR and ReliefF."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from sklearn.utils import check_random_state

from hifrelay.train.networks.quantising import Floats
from hifrelay.train.selection.base import Indices, Sample, Selector, descending
from hifrelay.train.selection.information import binned, information

_DISTANCES_AT_ONCE = 1 << 20


def fisher_scores(sample: Sample) -> Floats:
    values = sample.spread - sample.spread[0]  # so that a constant column is exactly 0
    means = np.array([values[sample.y == each].mean(axis=0) for each in range(sample.y.max() + 1)])
    between = sample.by_feature(np.bincount(sample.y) @ (means - values.mean(axis=0)) ** 2)
    within = sample.by_feature(((values - means[sample.y]) ** 2).sum(axis=0))
    return np.divide(between, within, out=np.where(between > 0, np.inf, 0), where=within > 0)


class FisherSelector(Selector):
    """Ranks by `scores_`: the scatter between the classes' means over the scatter within the classes."""

    def _choose(self, sample: Sample, count: int) -> Indices:
        self.scores_ = fisher_scores(sample)
        return descending(self.scores_)[:count]


class MRMRSelector(Selector):
    """Peng, Long and Ding (2005). Each next feature has the most information about the class, `scores_`,
    less its mean information about the features before it."""

    def _choose(self, sample: Sample, count: int) -> list[int]:
        features = binned(sample)
        self.scores_ = information(features, sample.y)
        chosen, redundancy = [int(self.scores_.argmax())], np.zeros(len(features))
        while len(chosen) < count:
            redundancy += information(features, features[chosen[-1]])
            merit = self.scores_ - redundancy / len(chosen)
            merit[chosen] = -np.inf
            chosen.append(int(merit.argmax()))
        return chosen


class ReliefFSelector(Selector):
    """Kononenko (1994). `scores_` is how much more a feature differs to a row's nearest rows of other classes
    than to those of its own, over `n_probes` rows drawn at random. Differences are shares of the range."""

    def __init__(
        self,
        k: int | None = None,
        *,
        categorical: ArrayLike | None = None,
        n_neighbors: int = 10,
        n_probes: int = 1000,
        random_state: int | None = None,
    ) -> None:
        super().__init__(k, categorical=categorical)
        self.n_neighbors = n_neighbors
        self.n_probes = n_probes
        self.random_state = random_state

    def _choose(self, sample: Sample, count: int) -> Indices:
        if min(self.n_neighbors, self.n_probes) < 1:
            raise ValueError("n_neighbors and n_probes: expected at least 1")
        # Two categories differ in two columns, so each of those counts half.
        ranges = np.where(sample.categorical[sample.owners], 2, np.ptp(sample.spread, axis=0))
        values = sample.spread / np.where(ranges > 0, ranges, 1)
        probes = check_random_state(self.random_state).permutation(len(values))[: self.n_probes]
        shares = np.bincount(sample.y) / len(values)
        total = np.zeros(values.shape[1])
        for label, share in enumerate(shares):
            members = sample.y == label
            weights = np.where(members, -1, share / np.where(members, 1, 1 - shares[sample.y]))
            others, groups = values[members], sample.groups[members]
            batches = min(len(probes), 1 + len(probes) * len(others) // _DISTANCES_AT_ONCE)
            for batch in np.array_split(probes, batches):
                kin = sample.groups[batch, None] == groups
                total += weights[batch] @ self._differences(values[batch], others, kin)
        self.scores_ = sample.by_feature(total) / len(probes)
        return descending(self.scores_)[:count]

    def _differences(self, probes: Floats, others: Floats, kin: np.ndarray) -> Floats:
        """[probe, column]: the mean difference to the nearest of `others` that are not `kin`."""
        distances = cdist(probes, others, "cityblock")
        distances[kin] = np.inf
        count = min(self.n_neighbors, len(others))
        nearest = np.argpartition(distances, count - 1)[:, :count]
        usable = ~np.take_along_axis(kin, nearest, 1)[..., None]
        differences = np.abs(others[nearest] - probes[:, None]) * usable
        return differences.sum(axis=1) / np.maximum(usable.sum(axis=1), 1)
