"""The recurrence paper's two stages: inside the line or not, and then HIF or not."""

from dataclasses import replace
from typing import Any, cast

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers.ensemble import Part
from hifrelay.codegen.classifiers.stages import Stages
from hifrelay.codegen.features.recurrence import INTERNAL_CLASS
from hifrelay.train.methods import TrainingSet, find_method, fit_method
from hifrelay.train.scores.metrics import HIF


def two_stage(
    data: TrainingSet, learner: str = "forest", second_learner: str | None = None, **params: Any
) -> Stages:
    """`params` go to both stages. The first also tells apart the classes that lie outside the line."""
    if not {INTERNAL_CLASS, HIF} <= {data.classes[label] for label in np.unique(data.y) if data.classes}:
        raise InputError(f"two-stage: needs waveform records of the classes {INTERNAL_CLASS} and {HIF}")
    parent, subclass = data.classes.index(INTERNAL_CLASS), data.classes.index(HIF)
    merged = replace(data, y=np.where(data.y == subclass, parent, data.y))
    inside = data.take(np.flatnonzero(merged.y == parent))
    first, second = _fit(learner, merged, params), _fit(second_learner or learner, inside, params)
    return Stages(parent=parent, subclass=subclass, first=first, second=second)


def _fit(method: str, data: TrainingSet, params: dict[str, Any]) -> Part:
    if not find_method(method).can_be_member:
        raise InputError(f"two-stage: {method} cannot be a stage; choose a single learner in integers")
    return cast(Part, fit_method(method, data, params))
