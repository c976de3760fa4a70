import numpy as np
import pytest
from scipy.optimize import check_grad
from sklearn.datasets import make_moons
from sklearn.utils.estimator_checks import check_estimator

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers import MISSING
from hifrelay.codegen.features import Feature
from hifrelay.codegen.model import Model
from hifrelay.host.relay import Relay
from hifrelay.train.methods import fit_classifier
from hifrelay.train.networks.genetic import GeneticNetworkClassifier, _Problem


@pytest.fixture(scope="module")
def moons():
    X, y = make_moons(1200, noise=0.15, random_state=0)
    return np.rint(X * [1000, 30] + [50_000, 0]).astype(np.int32), y


def test_the_gradient_is_that_of_the_loss():
    random = np.random.default_rng(0)
    problem = _Problem(
        random.standard_normal((4, 30)), np.eye(3)[:, np.arange(30) % 3] * random.random(30), 5, 0.1
    )
    loss, gradient = (lambda genes, k=k: problem.loss_and_gradient(genes)[k] for k in range(2))
    assert check_grad(loss, gradient, random.standard_normal(problem.gene_count)) < 1e-5


def test_evolution_never_loses_its_best_and_beats_as_many_random_draws(moons):
    evolved = GeneticNetworkClassifier(max_iter=1, random_state=0).fit(*moons).evolution_
    drawn = GeneticNetworkClassifier(population=1000, generations=0, max_iter=1, random_state=0).fit(*moons)
    assert len(evolved) == 51 and evolved == sorted(evolved, reverse=True)
    assert evolved[-1] < drawn.evolution_[0] < evolved[0]


def test_the_integers_decide_as_the_floats_do_and_an_absent_class_gets_nothing(moons):
    X, y = moons[0].copy(), moons[1]
    X[::50, 1] = MISSING
    gappy = np.where(X == MISSING, np.nan, X)
    floats = GeneticNetworkClassifier(random_state=0).fit(gappy[:600], y[:600]).predict(gappy[600:])
    model = Model(
        front_end=None,
        feature_set="table",
        features=(Feature(name="u"), Feature(name="v")),
        classes=("a", "absent", "b"),
        classifier=fit_classifier("ga-bp", X[:600], 2 * y[:600], 3),
    )
    votes = Relay(model).classify(X[600:])[0]
    assert not votes[:, 1].any()
    assert np.mean(votes.argmax(axis=1) == 2 * floats) > 0.99
    assert np.mean(floats == y[600:]) > 0.96


def test_weights_decide_a_tie():
    fitted = GeneticNetworkClassifier(random_state=0).fit([[0], [0]], [0, 1], [100, 300])
    assert fitted.predict_proba([[0]])[0] == pytest.approx([0.25, 0.75], abs=0.01)


@pytest.mark.parametrize("params", [{"hidden": 0}, {"hidden": 2.5}, {"mutation": "much"}, {"layers": 2}])
def test_a_bad_parameter_is_named(moons, params):
    with pytest.raises(InputError, match=next(iter(params))):
        fit_classifier("ga-bp", *moons, 2, **params)


def test_scikit_learns_own_checks():
    reason = "fitness is judged on a random draw of the rows, so a repeated row is not the same as a weight"
    check_estimator(
        GeneticNetworkClassifier(population=4, generations=2, max_iter=60, random_state=0),
        on_skip=None,
        expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason},
    )
