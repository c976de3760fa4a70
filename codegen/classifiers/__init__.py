"""The classifiers that a model file can hold, told apart by `kind`.

Each has `members`, `emit(model)`, `describe(model, member, fired)`, and
`check(feature_count, class_count, feature_bits)`, which refuses all that `emit` could not make safe C of.
One that is no list of rules may have `outline(model)`, the lines that `explain` prints.
`evidence_margin`, by default 0, is how far from the pickup vote to certainty a vote starts to be evidence.
"""

from typing import Annotated

from pydantic import Field

from hifrelay.codegen.classifiers.ensemble import Ensemble
from hifrelay.codegen.classifiers.floats import FloatModel
from hifrelay.codegen.classifiers.neighbours import Neighbours
from hifrelay.codegen.classifiers.network import Network
from hifrelay.codegen.classifiers.rules import Rules
from hifrelay.codegen.classifiers.screened import ScreenedRules
from hifrelay.codegen.classifiers.stages import Stages
from hifrelay.codegen.classifiers.trees import Trees
from hifrelay.codegen.classifiers.votes import MISSING, VOTE_ONE

Classifier = Annotated[
    Rules | ScreenedRules | Network | Trees | Neighbours | Ensemble | Stages | FloatModel,
    Field(discriminator="kind"),
]

__all__ = ["MISSING", "VOTE_ONE", "Classifier", "Rules"]
