"""Everything that `hifrelay evaluate` reports, as plain values."""

from typing import Any

from hifrelay.codegen.features import feature_set, recurrence
from hifrelay.codegen.features.series_arc import ARC_CLASS
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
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


def evaluate_model(model: Model, data: Data, settings: Settings | None = None) -> dict[str, Any]:
    """Scores of the verdicts, and of the events too for a feeder relay on data whose labels it knows."""
    settings, truths = settings or Settings(), truths_of(data)
    result = {"model_hash": model.hash, "data": source_of(data)}
    result |= classification_scores(predict(model, data, settings=settings), truths)
    supervisor = feature_set(model.feature_set).supervisor
    protects = supervisor == "hif_protection.h" and HIF in model.classes
    if (
        protects
        and not isinstance(data, FeatureTable)
        and {HIF, *NUISANCE_LABELS} & {t.label for t in truths}
    ):
        result["events"] = event_scores(run_trials(model, data, settings), settings.sensitivity)
    if supervisor == "hif_series_trip.h" and ARC_CLASS in model.classes:
        assert not isinstance(data, FeatureTable)
        result["trips"] = trip_scores(arc_trials(model, data, range(len(data)), settings))
    if supervisor == recurrence.SUPERVISOR:
        assert not isinstance(data, FeatureTable)
        result["differential"] = differential_trips.trip_scores(model, data, settings)
    return result


def evaluate_recipe(recipe: Recipe, data: Data, folds: int, repeats: int = 1) -> dict[str, Any]:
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
