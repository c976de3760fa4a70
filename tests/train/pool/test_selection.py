import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from hifrelay.train import METADESClassifier, OLAClassifier
from hifrelay.train.pool.nearest import NearestRows
from hifrelay.train.pool.selection import SELECTORS


@pytest.mark.parametrize(("count", "k"), [(1, 1), (9, 9), (500, 7), (500, 40)])
def test_neighbours_are_exact_with_ties_offsets_and_outliers(count, k):
    random = np.random.default_rng(count)
    points, queries = (1e6 + random.integers(0, 4, (rows, 5)) for rows in (count, 300))
    points[-1, 0], queries[-1, 1] = 9e6, -2e7
    expected = np.argsort(cdist(queries, points, "sqeuclidean"), kind="stable")[:, :k]
    assert np.array_equal(NearestRows(points)(queries, k), expected)


@pytest.mark.parametrize(
    ("name", "shares"),
    [
        ("ola", [0, 1, 0]),  # 3 right
        ("desp", [1 / 2, 1 / 2, 0]),  # 2 and 3 of 5 beat a third
        ("knora-e", [1, 0, 0]),  # right on the nearest 2
        ("knora-u", [2 / 6, 3 / 6, 1 / 6]),
        ("mcb", [0, 0, 1]),  # only the third neighbour was answered alike
    ],
)
def test_a_case_worked_by_hand(name, shares):
    labels = np.array([0, 0, 2, 0, 0])
    answers = np.array([[0, 2, 1], [0, 0, 1], [0, 1, 2], [1, 0, 1], [1, 0, 2]])
    selector = SELECTORS[name](k=5)
    selector.fit_reference(np.arange(5.0)[:, None], labels, np.eye(3)[answers])
    assert selector.vote(np.array([[-1.0]]), np.eye(3)[None]) == pytest.approx(np.array([shares]))


@pytest.mark.parametrize("name", SELECTORS)
def test_each_half_of_the_plane_gets_its_own_expert(name):
    X = np.random.default_rng(0).uniform(-1, 1, (1200, 2)) * [3, 1]
    y = np.where((X[:, 0] > 0) ^ (X[:, 1] > 0), "arc", "load")
    pool = [GaussianNB().fit(X[side], y[side]) for side in (X[:, 0] > 0, X[:, 0] <= 0)]
    assert max(member.score(X, y) for member in pool) < 0.6
    assert SELECTORS[name](pool).fit(X[:800], y[:800]).score(X[800:], y[800:]) > 0.85


def test_an_unfitted_pool_is_fitted_on_half_of_the_rows():
    X = np.arange(200.0)[:, None]
    selector = OLAClassifier([DecisionTreeClassifier(), GaussianNB()])
    assert len(selector.fit(X, X[:, 0] // 50 % 2).right_) == 100
    assert selector.pool_[0].tree_.n_node_samples[0] == 100
    assert not hasattr(selector.pool[0], "tree_")


@pytest.mark.slow
@pytest.mark.parametrize("selector", [OLAClassifier, METADESClassifier])
def test_scikit_learns_estimator_checks(selector):
    check_estimator(selector([DecisionTreeClassifier(random_state=0), GaussianNB()]), on_skip=None)
