"""Everything that `hifrelay evaluate` reports, as plain values."""

from collections.abc import Callable, Sequence
from typing import Any

from hifrelay.codegen.features import feature_set
from hifrelay.codegen.features.series_arc import ARC_CLASS
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.host.recording import Record
from hifrelay.train.crossval import cross_validate
from hifrelay.train.data import Data, source_of, truths_of
from hifrelay.train.fitting import Recipe, Trainer
from hifrelay.train.prediction import predict
from hifrelay.train.scores import differential_trips
from hifrelay.train.scores.break_times import arc_trials, trip_scores
from hifrelay.train.scores.event_scores import NUISANCE_LABELS, event_scores
from hifrelay.train.scores.event_trials import run_trials
from hifrelay.train.scores.metrics import HIF, classification_scores
from hifrelay.train.tables import FeatureTable

Scores = dict[str, Any]


def _feeder_events(model: Model, records: Sequence[Record], settings: Settings) -> Scores | None:
    labels = {truth.label for truth in truths_of(records)}
    if HIF not in model.classes or not labels & {HIF, *NUISANCE_LABELS}:
        return None
    return event_scores(run_trials(model, records, settings), settings.sensitivity)


def _series_trips(model: Model, records: Sequence[Record], settings: Settings) -> Scores | None:
    if ARC_CLASS not in model.classes:
        return None
    return trip_scores(arc_trials(model, records, range(len(records)), settings))


# By `FeatureSet.scores`. Each gives None if the classes mean nothing to that supervisor.
_SUPERVISOR_SCORES: dict[str, Callable[[Model, Sequence[Record], Settings], Scores | None]] = {
    "events": _feeder_events,
    "trips": _series_trips,
    "differential": differential_trips.trip_scores,
}


def evaluate_model(model: Model, data: Data, settings: Settings | None = None) -> Scores:
    """Scores of the verdicts, and of the alarms and trips too if the model's relay has any."""
    settings = settings or Settings()
    result = {"model_hash": model.hash, "data": source_of(data)}
    result |= classification_scores(predict(model, data, settings=settings), truths_of(data))
    name = feature_set(model.feature_set).scores
    if name and not isinstance(data, FeatureTable):
        scores = _SUPERVISOR_SCORES[name](model, data, settings)
        result |= {name: scores} if scores else {}
    return result


def evaluate_recipe(recipe: Recipe, data: Data, folds: int, repeats: int = 1) -> Scores:
    """Scores of the verdicts under stratified cross-validation."""
    trainer = Trainer(data, recipe)
    predictions = cross_validate(trainer, folds, repeats)
    plan = {
        "folds": folds,
        "repeats": repeats,
        "method": trainer.recipe.method,
        "seed": recipe.seed,
    }
    plan |= {"select": recipe.select} if recipe.select else {}
    return {"cross_validation": plan, "data": source_of(data)} | classification_scores(
        predictions, truths_of(data)
    )
