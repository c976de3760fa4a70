"""Stratified cross-validation, with everything fitted inside the fold."""

import warnings
from collections.abc import Sequence

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.base.progress import track
from hifrelay.codegen.model import Model
from hifrelay.host.recording import Truth
from hifrelay.train.data import Data, truths_of
from hifrelay.train.fitting import Trainer
from hifrelay.train.prediction import Predictions, predict

Fold = tuple[NDArray[np.intp], NDArray[np.intp]]
Fitted = tuple[Model, NDArray[np.intp]]  # with the records that it has not seen


def make_folds(truths: Sequence[Truth], folds: int, repeats: int = 1, seed: int = 0) -> list[Fold]:
    """Training and test indices. Records of one group stay together."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    labels = [truth.label for truth in truths]
    names = [f"group {truth.group}" if truth.group else f"record {k}" for k, truth in enumerate(truths)]
    groups = np.unique(names, return_inverse=True)[1]
    most = min(groups.max() + 1, np.unique(labels, return_counts=True)[1].max())
    if not 2 <= folds <= most:
        raise InputError(f"--folds {folds}: must be at least 2, and this data allows at most {most}")
    grouped = groups.max() + 1 < len(truths)
    splitter = StratifiedGroupKFold if grouped else StratifiedKFold
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # some folds then go without it
        splits = (splitter(folds, shuffle=True, random_state=seed + repeat) for repeat in range(repeats))
        pairs = [
            pair for split in splits for pair in split.split(labels, labels, groups if grouped else None)
        ]
    return [(train, test) for train, test in pairs if len(test)]


def cross_validate(
    trainer: Trainer, folds: int = 10, repeats: int = 1, method: str | None = None
) -> Predictions:
    """Each fold's model is generated as C, compiled, and run on the records that it has not seen."""
    return predict_folds(trainer.data, fit_folds(trainer, folds, repeats, method))


def fit_folds(trainer: Trainer, folds: int, repeats: int = 1, method: str | None = None) -> list[Fitted]:
    pairs = make_folds(truths_of(trainer.data), folds, repeats, trainer.recipe.seed)
    return [(trainer.fit(train, method), test) for train, test in track(pairs, "Training folds", len(pairs))]


def predict_folds(data: Data, fitted: Sequence[Fitted]) -> Predictions:
    # Threads suffice: the time goes to the compiler and to C.
    jobs = (delayed(predict)(model, data, test) for model, test in fitted)
    done = Parallel(-1, prefer="threads", return_as="generator")(jobs)
    return Predictions.joined(list(track(done, "Testing folds", len(fitted))))
