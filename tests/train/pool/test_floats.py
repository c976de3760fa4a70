import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers import MISSING
from hifrelay.codegen.classifiers.floats import Input
from hifrelay.train.methods import fit_classifier
from hifrelay.train.pool.floats import lower_float
from tests.train.pool.rig import blobs, run

SLOW = pytest.mark.slow


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [
        (SVC(gamma=0.3), 2),
        (SVC(gamma=0.3), 4),
        (LogisticRegression(), 2),
        pytest.param(SVC(kernel="linear", gamma=1.0), 3, marks=SLOW),
        pytest.param(LogisticRegression(), 3, marks=SLOW),
    ],
)
def test_micromlgens_code_picks_scikit_learns_class(estimator, classes):
    X, y = blobs(classes, scale=2e8)
    scaled = (X - 5e7) / 2e8
    X[::6, 1], scaled[::6, 1] = MISSING, 0
    estimator.fit(scaled[:100], y[:100] + 1)
    inputs = tuple(Input(feature=n, centre=50_000_000, spread=2e8) for n in range(6))
    spec = lower_float(estimator, inputs, estimator.classes_)
    assert np.array_equal(spec.predict(X), estimator.predict(scaled))
    assert np.array_equal(run(spec, X, classes + 1)[0].argmax(1), estimator.predict(scaled))


def test_the_svm_is_bounded_and_refuses_what_it_cannot_export():
    X, y = blobs()
    spec = fit_classifier("svm", X[:300], y[:300], 3, max_rows=150, max_axes=5)
    assert len(spec.estimator.vectors) <= 150
    assert len(spec.inputs) == 5
    assert (spec.predict(X) == y)[300:].mean() > 0.6
    with pytest.raises(InputError, match="rbf or linear"):
        fit_classifier("svm", X, y, 3, kernel="poly")
