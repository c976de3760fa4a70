"""The SVM and logistic regression baselines, kept small enough for micromlgen's code to fit a board."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers.floats import (
    MAX_INPUTS,
    FloatModel,
    Input,
    Linear,
    SupportVectors,
    standardise,
)
from hifrelay.codegen.classifiers.votes import MISSING
from hifrelay.train.methods import TrainingSet
from hifrelay.train.pool.neighbours import DEFAULT_AXES, DEFAULT_ROWS, bounded_rows, choose_axes
from hifrelay.train.pool.search import fit_best


def svm(
    data: TrainingSet,
    search: int = 0,
    max_rows: int = DEFAULT_ROWS,
    max_axes: int = DEFAULT_AXES,
    **params: Any,
) -> FloatModel:
    inputs, kept = _inputs(data, max_axes), data.take(bounded_rows(data, max_rows))
    kept = replace(kept, X=standardise(kept.X, inputs))
    fitted = fit_best("svm", SVC(C=10, gamma=1 / len(inputs)), kept, search, **params)
    return lower_float(fitted, inputs, np.unique(kept.y))


def logistic(data: TrainingSet, search: int = 0, max_axes: int = MAX_INPUTS, **params: Any) -> FloatModel:
    inputs = _inputs(data, max_axes)
    scaled = replace(data, X=standardise(data.X, inputs))
    fitted = fit_best("logistic", LogisticRegression(max_iter=1000), scaled, search, **params)
    return lower_float(fitted, inputs, np.unique(data.y))


def _inputs(data: TrainingSet, most: int) -> tuple[Input, ...]:
    inputs = []
    for axis in choose_axes(replace(data, nominal=None), min(most, MAX_INPUTS)):
        column = data.X[:, axis.feature]
        known = np.append(column[column != MISSING], axis.low)
        inputs.append(Input(feature=axis.feature, centre=round(known.mean()), spread=max(known.std(), 0.1)))
    return tuple(inputs)


def lower_float(
    fitted: SVC | LogisticRegression, inputs: tuple[Input, ...], labels: np.ndarray
) -> FloatModel:
    """For an estimator that was fitted on `standardise(X, inputs)`."""
    estimator: SupportVectors | Linear
    if isinstance(fitted, LogisticRegression):
        lines = class_lines(fitted)
        estimator = Linear(vectors=lines[:, :-1].tolist(), intercepts=lines[:, -1].tolist())
    elif fitted.kernel not in ("rbf", "linear") or isinstance(fitted.gamma, str) or not fitted.gamma:
        raise InputError("svm: kernel must be rbf or linear, and gamma a number above 0")
    else:
        sign = -1 if len(labels) == 2 else 1  # scikit-learn turns libsvm's signs for two classes
        estimator = SupportVectors(
            kernel=fitted.kernel,
            gamma=fitted.gamma,
            counts=fitted.n_support_.tolist(),
            intercepts=(sign * fitted.intercept_).tolist(),
            coefficients=(sign * fitted.dual_coef_).tolist(),
            vectors=fitted.support_vectors_.tolist(),
        )
    return FloatModel(inputs=inputs, labels=labels.tolist(), estimator=estimator)


def class_lines(fitted: LogisticRegression) -> np.ndarray:
    """Each class's weights and then its intercept. Of two classes, scikit-learn stores only the second."""
    lines = np.column_stack([fitted.coef_, fitted.intercept_])
    return np.vstack([np.zeros_like(lines), lines]) if len(lines) == 1 else lines
