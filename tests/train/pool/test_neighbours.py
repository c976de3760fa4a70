import numpy as np
import pytest
from scipy.spatial.distance import cdist

from hifrelay.codegen.classifiers import MISSING
from hifrelay.codegen.classifiers.reference import Axis
from hifrelay.train.methods import fit_classifier
from hifrelay.train.pool.neighbours import project
from tests.train.pool.rig import blobs, run


@pytest.mark.parametrize(("metric", "weights"), [("euclidean", "distance"), ("manhattan", "uniform")])
def test_knn_matches_a_plain_search(metric, weights):
    X, y = blobs(scale=3e8)
    X[:, 5] = y % 2 + np.arange(len(y)) % 2
    X[::5, 0] = MISSING
    nominal = np.arange(6) == 5
    spec = fit_classifier(
        "knn", X[:300], y[:300], 3, nominal=nominal, metric=metric, weights=weights, max_rows=200
    )
    assert len(spec.reference.points) == 200
    distances = cdist(
        project(X, spec.reference.axes), spec.reference.points, metric.replace("manhattan", "cityblock")
    )
    nearest = np.argsort(distances, kind="stable")[:, :5]
    weight = (
        1 / (np.take_along_axis(distances, nearest, 1) + 1e-9)
        if weights == "distance"
        else np.ones(nearest.shape)
    )
    expected = (np.eye(3)[np.array(spec.reference.labels)[nearest]] * weight[..., None]).sum(1)
    votes, fired = run(spec, X, 3)
    assert np.array_equal(fired[:, 0], nearest[:, 0])
    assert votes == pytest.approx(expected / expected.sum(1, keepdims=True), abs=3e-3)
    assert (votes.argmax(1) == y)[300:].mean() > 0.6


def test_an_axis_spreads_its_range_over_a_byte():
    wide = Axis(feature=0, low=-2_000_000_000, high=2_000_000_000, if_missing=7)
    values = np.array([[-2_100_000_000], [1_000_000], [2_000_000_000], [2_100_000_000], [MISSING]])
    assert project(values, (wide,)).ravel().tolist() == [0, 127, 255, 255, 7]


def test_a_rare_class_keeps_a_place_in_the_reference_set():
    X = np.arange(1000)[:, None]
    assert 1 in fit_classifier("knn", X, (X[:, 0] == 500).astype(int), 2, max_rows=10).reference.labels


def test_a_minkowski_power_of_one_is_the_manhattan_distance():
    assert fit_classifier("knn", *blobs(rows=60), 3, p=1).reference.metric == "manhattan"
