"""From data to a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.base.progress import track
from hifrelay.codegen.model import MAX_CLASSES, Model
from hifrelay.train.data import Data, features_for, method_for, source_of, truths_of
from hifrelay.train.feature_use import without_unused_features
from hifrelay.train.methods import TrainingSet, find_method, fit_method
from hifrelay.train.selection import parse_selection, select_columns
from hifrelay.train.steps import DEFAULT_STEPS_PER_RECORD, extract_steps
from hifrelay.train.tables import FeatureTable, encode_rows, features_of


@dataclass(frozen=True)
class Recipe:
    method: str = "default"  # the study's own, or else the vote
    features: str = "default"  # the feature set; a table brings its own
    seed: int = 0
    omit: tuple[str, ...] = ()  # features of the set to leave out
    steps_per_record: int = DEFAULT_STEPS_PER_RECORD
    params: Mapping[str, Any] = field(default_factory=dict)  # for the method
    select: str | None = None  # a feature selector, as NAME or NAME:COUNT


class Trainer:
    """Extracts features once, and then fits a model on any subset of the records."""

    def __init__(self, data: Data, recipe: Recipe) -> None:
        recipe = replace(recipe, method=method_for(data, recipe.method))
        find_method(recipe.method)
        if recipe.select is not None:
            parse_selection(recipe.select)
        self.data, self.recipe = data, recipe
        labels = {truth.label for truth in truths_of(data)}
        if not 2 <= len(labels) <= MAX_CLASSES:
            raise InputError(
                f"label: training needs 2 to {MAX_CLASSES} classes, and the data has {len(labels)}"
            )
        if not isinstance(data, FeatureTable):
            self.steps = extract_steps(
                data, features_for(data, recipe.features), recipe.omit, recipe.steps_per_record, recipe.seed
            )
        elif recipe.features not in ("default", "table"):
            raise InputError(f"--features {recipe.features}: needs waveforms, and {data.path} is a table")

    def rows(self, records: NDArray[np.integer]) -> TrainingSet:
        """The labelled steps of some waveform records."""
        steps, classes = self.steps, self.steps.template.classes
        every = TrainingSet(
            steps.X, steps.y, len(classes), groups=steps.record, seed=self.recipe.seed, classes=classes
        )
        return every.take(np.isin(steps.record, records))

    def _examples(self, records: NDArray[np.integer]) -> tuple[Model, TrainingSet]:
        """The model without its classifier, and the rows to learn from.

        A table is learnt from the same integers as the device will get, so scaling changes no decision.
        """
        if not isinstance(self.data, FeatureTable):
            return self.steps.template, self.rows(records)
        table = self.data.take(records)
        template = Model(
            front_end=None, feature_set="table", features=features_of(table), classes=table.classes
        )
        return template, TrainingSet(
            encode_rows(table, template),
            table.y,
            len(table.classes),
            groups=table.groups,
            seed=self.recipe.seed,
            nominal=[bool(column.levels) for column in table.columns],
        )

    def fit(self, records: NDArray[np.integer] | None = None, method: str | None = None) -> Model:
        """It keeps every feature on offer, so that the models of many folds share their compiled C."""
        recipe = replace(self.recipe, method=method or self.recipe.method)
        records = np.arange(len(self.data)) if records is None else records
        template, rows = self._examples(records)
        kept = select_columns(recipe.select, rows)
        classifier = fit_method(recipe.method, rows.take_columns(kept), recipe.params)
        provenance = {
            "hifrelay": version("hifrelay"),
            "data": source_of(self.data),
            "records": len(records),
            "method": recipe.method,
            "params": dict(recipe.params),
            "seed": recipe.seed,
            **({"select": recipe.select} if recipe.select else {}),
        }
        features = tuple(template.features[column] for column in kept)
        return template.replace(features=features, classifier=classifier, provenance=provenance)

    def for_device(self, model: Model) -> Model:
        """A fitted model with only the features that it reads, unless the user chose them with `select`."""
        return model if self.recipe.select else without_unused_features(model)


def train_model(data: Data, recipe: Recipe | None = None) -> Model:
    trainer = Trainer(data, recipe or Recipe())
    (model,) = (trainer.fit(method=method) for method in track([trainer.recipe.method], "Training"))
    return trainer.for_device(model)
