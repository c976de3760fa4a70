"""The verdicts that a model's C reaches on records or table rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.base.progress import track
from hifrelay.codegen.classifiers import VOTE_ONE
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.host.relay import Relay
from hifrelay.train.data import Data, stimuli, truths_of
from hifrelay.train.steps import classified_steps
from hifrelay.train.tables import FeatureTable, encode_rows

SCORED_STEPS = 4


@dataclass(frozen=True)
class Predictions:
    classes: tuple[str, ...]
    records: NDArray[np.intp]  # indices into the data; repeated cross-validation repeats them
    verdicts: NDArray[np.intp]  # indices into `classes`
    scores: NDArray[np.float64]  # [record, class], from 0 to 1

    @staticmethod
    def joined(parts: Sequence["Predictions"]) -> "Predictions":
        columns = ("records", "verdicts", "scores")
        return Predictions(
            parts[0].classes, *(np.concatenate([getattr(p, c) for p in parts]) for c in columns)
        )


def predict(
    model: Model, data: Data, records: NDArray[np.intp] | None = None, settings: Settings | None = None
) -> Predictions:
    """The relay streams each record from a fresh start, and is not told where its event begins."""
    if model.classifier is None:
        raise InputError("classifier: the model has none")
    records = np.arange(len(data)) if records is None else records
    relay = Relay(model)
    if isinstance(data, FeatureTable):
        votes = relay.classify(encode_rows(data.take(records), model))[0]
        return Predictions(model.classes, records, votes.argmax(axis=1), votes / VOTE_ONE)
    verdicts, scores = [], []
    for stimulus in track(stimuli(data, model, records, settings), "Running the relay", len(records)):
        steps = classified_steps(relay, stimulus)
        verdicts.append(steps["verdict"][-1])
        scores.append(_record_scores(steps))
    return Predictions(model.classes, records, np.array(verdicts, np.intp), np.array(scores))


def accuracy(predictions: Predictions, data: Data) -> float:
    labels = np.array([truth.label for truth in truths_of(data)])
    return float(np.mean(np.array(predictions.classes)[predictions.verdicts] == labels[predictions.records]))


def _record_scores(steps: NDArray[np.void]) -> NDArray[np.float64]:
    """The mean votes of the steps that lead up to the last one that backed the verdict."""
    backing = np.flatnonzero(steps["votes"].argmax(axis=1) == steps["verdict"][-1])
    end = backing[-1] + 1 if len(backing) else len(steps)
    return steps["votes"][max(0, end - SCORED_STEPS) : end].mean(axis=0) / VOTE_ONE
