"""The ensemble paper's SVM and MLP baselines. They stay in floating point, on the host."""

import warnings
from typing import Any

import numpy as np

from hifrelay.train.crossval import make_folds
from hifrelay.train.data import truths_of
from hifrelay.train.fitting import Trainer
from hifrelay.train.prediction import Predictions

BASELINES = ("svm", "mlp")


def _pipeline(method: str, discretised: bool, seed: int) -> Any:
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler
    from sklearn.svm import SVC

    from hifrelay.train.rules.discretiser import MDLDiscretiser

    binned = (MDLDiscretiser(), OneHotEncoder(handle_unknown="ignore", sparse_output=False))
    learner = SVC(C=10) if method == "svm" else MLPClassifier((32,), solver="lbfgs", random_state=seed)
    return make_pipeline(*(binned if discretised else (StandardScaler(),)), learner)


def cross_validate_baseline(trainer: Trainer, method: str, discretised: bool, folds: int) -> Predictions:
    """Each record is one row, as in the paper: the device's features at its last step."""
    from sklearn.exceptions import ConvergenceWarning

    truths, classes, X = truths_of(trainer.data), trainer.steps.template.classes, trainer.steps.last
    y = np.array([classes.index(truth.label) for truth in truths])
    verdicts = np.empty_like(y)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # 200 iterations is its training budget
        for train, test in make_folds(truths, folds, seed=trainer.recipe.seed):
            fitted = _pipeline(method, discretised, trainer.recipe.seed).fit(X[train], y[train])
            verdicts[test] = fitted.predict(X[test])
    return Predictions(classes, np.arange(len(y)), verdicts, np.eye(len(classes))[verdicts])
