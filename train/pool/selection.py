"""Dynamic selection: for each row, trust the members of a pool that were right on the rows nearest to it.

The defaults are the multiple-classifier paper's, which are DESlib's.
"""

from collections.abc import Sequence
from functools import reduce
from itertools import accumulate
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import train_test_split
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_scalar
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from hifrelay.train.pool.nearest import NearestRows


class DynamicSelector(ClassifierMixin, BaseEstimator):
    """The chosen members each name a class, and `predict_proba` gives the shares of their votes.

    Parameters
    ----------
    pool : classifiers with `predict_proba`. If all are fitted, the rows given to `fit` are the reference
        set. Otherwise copies are fitted on half of the rows, and the other half is the reference set.
        The default is a tree, a forest and naive Bayes.
    k : the neighbours that judge a member. Distance is Euclidean, so scale the features first.
    random_state : seeds the halving and the default pool.
    """

    def __init__(self, pool: Sequence[Any] | None = None, *, k: int = 7, random_state: Any = 0) -> None:
        self.pool = pool
        self.k = k
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(labels)
        seed = self.random_state
        default = [DecisionTreeClassifier(random_state=seed), RandomForestClassifier(30, random_state=seed)]
        self.pool_ = [*default, GaussianNB()] if self.pool is None else list(self.pool)
        if not self.pool_:
            raise ValueError("pool must have a member")
        try:
            for member in self.pool_:
                check_is_fitted(member)
        except NotFittedError:
            first, rows, first_labels, labels = train_test_split(
                rows, labels, test_size=0.5, random_state=seed
            )
            self.pool_ = [clone(member).fit(first, first_labels) for member in self.pool_]
        self.classes_ = np.unique(np.concatenate([labels, *(member.classes_ for member in self.pool_)]))
        return self.fit_reference(rows, np.searchsorted(self.classes_, labels), self._ask(rows))

    def fit_reference(self, points: np.ndarray, labels: np.ndarray, outputs: np.ndarray) -> Self:
        """Learn from class indices and the members' probabilities, [row, member, class], with no pool."""
        check_scalar(self.k, "k", Integral, min_val=1)
        self.k_ = min(self.k, len(points))
        self.nearest_ = NearestRows(points)
        self.answers_ = outputs.argmax(axis=2)
        self.right_ = self.answers_ == labels[:, None]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return self.vote(rows, self._ask(rows))

    def vote(self, points: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """`predict_proba`, given the members' probabilities. If no member qualifies, they all vote."""
        answers, classes = outputs.argmax(axis=2), outputs.shape[2]
        weights = np.ones(answers.shape)
        disputed = np.flatnonzero((answers != answers[:, :1]).any(axis=1))
        if len(disputed):
            neighbours = self.nearest_(points[disputed], self.k_)
            chosen = self._weigh(neighbours, answers[disputed], outputs[disputed])
            weights[disputed] = np.where(chosen.any(axis=1, keepdims=True), chosen, 1)
        slots = answers + classes * np.arange(len(answers))[:, None]
        votes = np.bincount(slots.ravel(), weights.ravel(), classes * len(answers)).reshape(-1, classes)
        return votes / weights.sum(axis=1, keepdims=True)

    def _ask(self, rows: np.ndarray) -> np.ndarray:
        outputs = np.zeros((len(rows), len(self.pool_), len(self.classes_)))
        for place, member in enumerate(self.pool_):
            known = np.searchsorted(self.classes_, member.classes_)
            outputs[:, place, known if len(known) < len(self.classes_) else ...] = member.predict_proba(rows)
        return outputs

    def _right_on(self, neighbours: np.ndarray) -> np.ndarray:
        """[neighbour, row, member], since a sum over the first axis is the fastest."""
        return self.right_.take(neighbours.T, axis=0)

    def _weigh(self, neighbours: np.ndarray, answers: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """The votes that each member gets, [row, member]."""
        raise NotImplementedError


def _first_best(scores: np.ndarray) -> np.ndarray:
    return np.arange(scores.shape[1]) == scores.argmax(axis=1)[:, None]


class OLAClassifier(DynamicSelector):
    """Overall local accuracy: the member that is right on the most neighbours. See `DynamicSelector`."""

    def _weigh(self, neighbours: np.ndarray, answers: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return _first_best(self._right_on(neighbours).sum(axis=0, dtype=np.int32))


class DESPClassifier(DynamicSelector):
    """The members that beat a random guess on the neighbours. See `DynamicSelector`."""

    def _weigh(self, neighbours: np.ndarray, answers: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return self._right_on(neighbours).sum(axis=0, dtype=np.int32) * outputs.shape[2] > self.k_


class KNORAEClassifier(DynamicSelector):
    """The members that stay right the longest, from the nearest neighbour out. See `DynamicSelector`."""

    def _weigh(self, neighbours: np.ndarray, answers: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        runs = np.sum(list(accumulate(self._right_on(neighbours), np.logical_and)), axis=0, dtype=np.int32)
        return runs == runs.max(axis=1, keepdims=True)


class KNORAUClassifier(DynamicSelector):
    """Each member has a vote for every neighbour that it is right on. See `DynamicSelector`."""

    def _weigh(self, neighbours: np.ndarray, answers: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        return self._right_on(neighbours).sum(axis=0, dtype=np.int32)


class MCBClassifier(DynamicSelector):
    """OLA on the neighbours for which over `similarity` of the pool answers as it does for the row.

    Of equally good members it takes the first, where DESlib draws one. See `DynamicSelector`.
    """

    def __init__(
        self, pool: Sequence[Any] | None = None, *, k: int = 7, similarity: float = 0.7, random_state: Any = 0
    ) -> None:
        super().__init__(pool, k=k, random_state=random_state)
        self.similarity = similarity

    def fit_reference(self, points: np.ndarray, labels: np.ndarray, outputs: np.ndarray) -> Self:
        check_scalar(self.similarity, "similarity", Real, min_val=0, max_val=1)
        return super().fit_reference(points, labels, outputs)

    def _weigh(self, neighbours: np.ndarray, answers: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        same = self.answers_.take(neighbours.T, axis=0) == answers
        alike = np.einsum("nrm->nr", same, dtype=np.int32) / answers.shape[1] > self.similarity
        alike |= ~alike.any(axis=0)
        return _first_best((self._right_on(neighbours) & alike[:, :, None]).sum(axis=0, dtype=np.int32))


def tenths(shares: np.ndarray) -> np.ndarray:
    return sum((shares >= edge for edge in np.linspace(0.1, 1, 10)), np.zeros(shares.shape, np.uint8))


class METADESClassifier(DynamicSelector):
    """The members that multinomial naive Bayes expects to be right. See `DynamicSelector`.

    Its evidence on a member, in tenths and in the order of `coef_`: whether the member is right on each of
    the `k` neighbours; its probability for each one's class; its accuracy on them; whether it is right on
    each of the `kp` rows for which the pool's output is most alike; and its confidence now.
    """

    def __init__(
        self, pool: Sequence[Any] | None = None, *, k: int = 7, kp: int = 5, random_state: Any = 0
    ) -> None:
        super().__init__(pool, k=k, random_state=random_state)
        self.kp = kp

    def fit_reference(self, points: np.ndarray, labels: np.ndarray, outputs: np.ndarray) -> Self:
        super().fit_reference(points, labels, outputs)
        check_scalar(self.kp, "kp", Integral, min_val=1)
        self.k_, self.kp_ = min(self.k, len(points) - 1), min(self.kp, len(points) - 1)
        self.alike_ = NearestRows(self._profiles(outputs))
        self.support_ = tenths(outputs[np.arange(len(labels)), :, labels])
        # A reference row is its own nearest neighbour, which would give the answer away.
        neighbours = self.nearest_(points, self.k_ + 1)[:, 1:]
        alike = self.alike_(self._profiles(outputs), self.kp_ + 1)[:, 1:]
        evidence = self._evidence(neighbours, alike, outputs)
        self.coef_, self.intercept_ = np.zeros(len(evidence)), 1.0
        if self.right_.any() and not self.right_.all():
            bayes = MultinomialNB().fit(evidence.reshape(len(evidence), -1).T, self.right_.ravel())
            self.coef_ = np.diff(bayes.feature_log_prob_, axis=0)[0]
            self.intercept_ = float(np.diff(bayes.class_log_prior_)[0])
        return self

    @staticmethod
    def _profiles(outputs: np.ndarray) -> np.ndarray:
        return outputs.reshape(len(outputs), -1)

    def _evidence(self, neighbours: np.ndarray, alike: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """[piece of evidence, row, member]"""
        right, ten = self._right_on(neighbours), np.uint8(10)
        accuracy = tenths(np.arange(self.k_ + 1) / max(self.k_, 1))[right.sum(axis=0, dtype=np.int32)]
        confidence = tenths(reduce(np.maximum, outputs.transpose(2, 0, 1)))
        support = self.support_.take(neighbours.T, axis=0)
        return np.concatenate([ten * right, support, [accuracy], ten * self._right_on(alike), [confidence]])

    def _weigh(self, neighbours: np.ndarray, answers: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        alike = self.alike_(self._profiles(outputs), self.kp_)
        evidence = self._evidence(neighbours, alike, outputs)
        return np.einsum("e,erm->rm", self.coef_, evidence) + self.intercept_ > 0


SELECTORS: dict[str, type[DynamicSelector]] = {
    "ola": OLAClassifier,
    "desp": DESPClassifier,
    "knora-e": KNORAEClassifier,
    "knora-u": KNORAUClassifier,
    "mcb": MCBClassifier,
    "meta-des": METADESClassifier,
}
