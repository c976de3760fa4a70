"""The feature-set seam. Each module named here defines `FEATURE_SETS`."""

from importlib import import_module

from hifrelay.base.errors import InputError
from hifrelay.codegen.features.definition import Feature, FeatureSet, FrontEnd

_MODULES = {
    "default": "feeder",
    "paper": "feeder",
    "recurrence": "recurrence",
    "recurrence-matrix": "recurrence",
    "recurrence-paper": "recurrence",
    "scalogram": "scalogram",
    "sequence": "sequence",
    "series-arc": "series_arc",
    "series-arc-paper": "series_arc",
    "table": "table",
}


def feature_set(name: str) -> FeatureSet:
    if name not in _MODULES:
        raise InputError(f"no feature set {name!r}; choose from {', '.join(_MODULES)}")
    found: FeatureSet = import_module(f"{__name__}.{_MODULES[name]}").FEATURE_SETS[name]
    return found


__all__ = ["Feature", "FeatureSet", "FrontEnd", "feature_set"]
