"""Learners as scikit-learn estimators, training, evaluation and paper reproductions."""

from importlib import import_module
from typing import Any

# Loaded on first use, since scikit-learn and numba take a second to import.
_HOMES = {
    **{
        f"{name}Classifier": "pool.selection"
        for name in ("DESP", "KNORAE", "KNORAU", "MCB", "METADES", "OLA")
    },
    "DecisionTableClassifier": "rules.table",
    "FisherMISelector": "selection.wrappers",
    "FisherSelector": "selection.filters",
    "ForestSelector": "selection.forest",
    "GeneticNetworkClassifier": "networks.genetic",
    "JRipClassifier": "rules.jrip",
    "MDLDiscretiser": "rules.discretiser",
    "MRMRSelector": "selection.filters",
    "PARTClassifier": "rules.part",
    "PruningSelector": "selection.wrappers",
    "ReliefFSelector": "selection.filters",
    "RuleVoteClassifier": "rules.vote",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
