"""From data to a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.codegen.model import Model
from hifrelay.train.data import Data, features_for, method_for, source_of, truths_of
from hifrelay.train.methods import TrainingSet, find_method, fit_classifier
from hifrelay.train.selection import parse_selection, select_columns
from hifrelay.train.steps import DEFAULT_STEPS_PER_RECORD, extract_steps
from hifrelay.train.tables import FeatureTable, train_table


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
        if len(labels) < 2:
            raise InputError(f"label: training needs two classes or more, and the data has {len(labels)}")
        if not isinstance(data, FeatureTable):
            self.steps = extract_steps(
                data, features_for(data, recipe.features), recipe.omit, recipe.steps_per_record, recipe.seed
            )

    def rows(self, records: NDArray[np.integer]) -> TrainingSet:
        """The labelled steps of some waveform records."""
        steps = self.steps
        chosen = np.isin(steps.record, records)
        classes = len(steps.template.classes)
        return TrainingSet(
            steps.X[chosen], steps.y[chosen], classes, None, steps.record[chosen], self.recipe.seed, None
        )

    def fit(self, records: NDArray[np.integer] | None = None, method: str | None = None) -> Model:
        recipe = replace(self.recipe, method=method or self.recipe.method)
        records = np.arange(len(self.data)) if records is None else records
        if isinstance(self.data, FeatureTable):
            table = self.data.take(records)
            model = train_table(table, recipe.method, recipe.seed, recipe.select, **recipe.params)
        else:
            rows = self.rows(records)
            kept = select_columns(recipe.select, rows)
            X, features = rows.X[:, kept], tuple(self.steps.template.features[column] for column in kept)
            classifier = fit_classifier(
                recipe.method,
                X,
                rows.y,
                rows.class_count,
                sample_weight=None,
                groups=rows.groups,
                seed=rows.seed,
                nominal=None,
                classes=self.steps.template.classes,
                **recipe.params,
            )
            model = self.steps.template.replace(features=features, classifier=classifier)
        provenance = {
            "hifrelay": version("hifrelay"),
            "data": source_of(self.data),
            "records": len(records),
            "method": recipe.method,
            "params": dict(recipe.params),
            "seed": recipe.seed,
            **({"select": recipe.select} if recipe.select else {}),
        }
        return model.replace(provenance=provenance)


def train_model(data: Data, recipe: Recipe | None = None) -> Model:
    return Trainer(data, recipe or Recipe()).fit()
