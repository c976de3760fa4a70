"""Ranking by a random forest, as in section III-C of the recurrence paper."""

from numpy.typing import ArrayLike
from sklearn.ensemble import RandomForestClassifier

from hifrelay.train.selection.base import Indices, Sample, Selector, descending

ROWS_PER_TREE = 4000


class ForestSelector(Selector):
    """Ranks by `scores_`: each feature's share of the entropy that the forest's splits remove."""

    def __init__(
        self,
        k: int | None = None,
        *,
        categorical: ArrayLike | None = None,
        n_estimators: int = 100,
        random_state: int | None = None,
    ) -> None:
        super().__init__(k, categorical=categorical)
        self.n_estimators = n_estimators
        self.random_state = random_state

    def _choose(self, sample: Sample, count: int) -> Indices:
        forest = RandomForestClassifier(
            self.n_estimators,
            criterion="entropy",
            max_samples=min(len(sample.y), ROWS_PER_TREE),
            random_state=self.random_state,
        )
        self.scores_ = sample.by_feature(forest.fit(sample.spread, sample.y).feature_importances_)
        return descending(self.scores_)[:count]
