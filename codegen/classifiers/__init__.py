"""The classifiers that a model file can hold, told apart by `kind`.

Each has `members`, `check(feature_count, class_count)`, `emit(model)` and `describe(model, member, fired)`.
"""

from hifrelay.codegen.classifiers.rules import Rules
from hifrelay.codegen.classifiers.votes import MISSING, VOTE_ONE

Classifier = Rules

__all__ = ["MISSING", "VOTE_ONE", "Classifier", "Rules"]
