"""Selectors that consult a classifier: the series-arc paper's Fisher-MI, and pruning, which is ours."""

import math

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_random_state

from hifrelay.base.progress import track
from hifrelay.train.networks.genetic import GeneticNetworkClassifier
from hifrelay.train.selection.base import Indices, Sample, Selector, descending
from hifrelay.train.selection.filters import fisher_scores
from hifrelay.train.selection.information import binned, information

MAX_ROWS = 12_000  # that a selector's classifier is given
MAX_SIZES = 25  # of subset that Fisher-MI tries
ROUGH_RATIO = 1.5  # the paper's 15 rough features to its 10; with fewer, no redundant one need go
HELD_OUT_SHARE = 0.3  # as in the paper, which tests on 500 rows of 1,700


def _some_rows(sample: Sample, random: np.random.RandomState) -> Indices:
    return random.permutation(len(sample.y))[:MAX_ROWS]


class FisherMISelector(Selector):
    """Qin et al. (2024). Features join in order of Fisher score, `scores_`, and `rough_` holds those at which
    `estimator` is first most accurate on held-out groups. Then the pair that shares most information loses
    its lower-ranked member, until `k` are left. `accuracies_` maps each size tried to its accuracy.

    `rough_` has at least 1.5 `k`. The estimator defaults to the paper's network, with a shorter training.
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        categorical: ArrayLike | None = None,
        estimator: BaseEstimator | None = None,
        random_state: int | None = None,
    ) -> None:
        super().__init__(k, categorical=categorical)
        self.estimator = estimator
        self.random_state = random_state

    def _choose(self, sample: Sample, count: int) -> Indices:
        self.scores_ = fisher_scores(sample)
        order = descending(self.scores_)
        least = min(math.ceil(ROUGH_RATIO * count), len(order))
        self.accuracies_ = self._accuracies(sample, order, least)
        self.rough_ = order[: max(self.accuracies_, key=self.accuracies_.__getitem__, default=least)]

        features = binned(sample)[self.rough_]
        shared = np.array([information(features, each) for each in features])
        entropies = shared.diagonal()
        # As a share of the lower-ranked feature's own information. One that has none goes first.
        redundancy = np.triu(np.divide(shared, entropies, out=np.ones_like(shared), where=entropies > 0), 1)
        kept = np.arange(len(features))
        while len(kept) > count:
            kept = np.delete(kept, -1 - redundancy[np.ix_(kept, kept)].max(axis=0)[::-1].argmax())
        return self.rough_[kept]

    def _accuracies(self, sample: Sample, order: Indices, least: int) -> dict[int, float]:
        random = check_random_state(self.random_state)
        rows, groups = _some_rows(sample, random), sample.groups.max() + 1
        held = random.permutation(groups)[sample.groups[rows]] < HELD_OUT_SHARE * groups
        train, test = rows[~held], rows[held]
        if not len(train) or not len(test):
            return {}
        estimator = self.estimator
        if estimator is None:
            estimator = GeneticNetworkClassifier(
                generations=5, max_iter=200, random_state=random.randint(2**31)
            )
        sizes = np.arange(least, len(order) + 1)
        if len(sizes) > MAX_SIZES:
            sizes = np.unique(np.geomspace(least, min(len(order), 10 * least), MAX_SIZES).round().astype(int))
        accuracies = {}
        for size in track(sizes.tolist(), "Selecting features", len(sizes)):
            values = sample.spread[:, np.isin(sample.owners, order[:size])]
            fitted = clone(estimator).fit(values[train], sample.y[train])
            accuracies[size] = float(fitted.score(values[test], sample.y[test]))
        return accuracies


class PruningSelector(Selector):
    """Trains a network, drops the features that it misses least, and trains again, until `k` are left.

    A feature is tried without by putting in its place what the others predict of it, so of two near copies
    one goes and the other stays. Beyond `max_features`, the lowest Fisher scores go unseen.
    """

    def __init__(
        self,
        k: int | None = None,
        *,
        categorical: ArrayLike | None = None,
        max_features: int = 128,
        random_state: int | None = None,
    ) -> None:
        super().__init__(k, categorical=categorical)
        self.max_features = max_features
        self.random_state = random_state

    def _choose(self, sample: Sample, count: int) -> Indices:
        random = check_random_state(self.random_state)
        rows = _some_rows(sample, random)
        values, y = StandardScaler().fit_transform(sample.spread[rows]), sample.y[rows]
        kept = descending(fisher_scores(sample))[: max(self.max_features, count)]
        sizes = [len(kept)]
        while sizes[-1] > count:
            sizes.append(sizes[-1] - max((sizes[-1] - count) // 4, 1))
        for size in track(sizes[1:], "Selecting features", len(sizes) - 1):
            columns = np.isin(sample.owners, kept)
            inputs, owners = values[:, columns], sample.owners[columns]
            network = GeneticNetworkClassifier(16, 1, 0, max_iter=200, random_state=random.randint(2**31))
            network.fit(inputs, y)
            truth = np.arange(len(y)), np.searchsorted(network.classes_, y)
            precision = np.linalg.inv(inputs.T @ inputs / len(y) + 1e-3 * np.eye(len(owners)))
            losses = []
            for feature in kept:
                own, without = owners == feature, inputs.copy()
                without[:, own] -= inputs @ (precision[:, own] @ np.linalg.inv(precision[np.ix_(own, own)]))
                losses.append(-np.log(network.predict_proba(without)[truth] + 1e-6).mean())
            kept = kept[descending(losses)[:size]]
        return kept
