"""The training methods by name. Each turns integer features into a classifier for the model file.

To add one, write a function `(data: TrainingSet, **params) -> Classifier` in its own file and list it here.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import ValidationError

from hifrelay.base.errors import InputError, invalid_file
from hifrelay.codegen.classifiers import MISSING, Classifier

DEFAULT_METHOD = "vote"
_NETWORK = "hifrelay.train.networks.genetic:genetic_network"


@dataclass(frozen=True)
class TrainingSet:
    """`X` holds the device's integers, [row, feature], and `y` class indices below `class_count`."""

    X: np.ndarray
    y: np.ndarray
    class_count: int
    sample_weight: ArrayLike | None = None  # 1 is one row's worth of evidence
    groups: ArrayLike | None = None  # rows that share a value are held out together
    seed: int = 0
    # Marks a table's columns of categories; `MISSING` is then a cell with no value. None for waveforms.
    nominal: ArrayLike | None = None
    classes: tuple[str, ...] = ()  # their names, for waveform features

    def take(self, rows: np.ndarray) -> "TrainingSet":
        weight, groups = (_at(each, rows) for each in (self.sample_weight, self.groups))
        return replace(self, X=self.X[rows], y=self.y[rows], sample_weight=weight, groups=groups)

    def take_columns(self, columns: list[int]) -> "TrainingSet":
        return replace(self, X=self.X[:, columns], nominal=_at(self.nominal, columns))

    @property
    def numbers(self) -> np.ndarray:
        """`X` as scikit-learn takes it: floats, with NaN for a missing value."""
        return np.ascontiguousarray(np.where(self.X.astype(np.int64) == MISSING, np.nan, self.X))


def _at(values: ArrayLike | None, places: np.ndarray | list[int]) -> np.ndarray | None:
    return None if values is None else np.asarray(values)[places]


@dataclass(frozen=True)
class Method:
    summary: str
    target: str  # "module:function", imported on first use
    params: Mapping[str, Any] = field(default_factory=dict)
    can_be_member: bool = True  # of a pool, or as one of two stages
    takes_pool: bool = False


def _rules(function: str, summary: str, **params: Any) -> Method:
    return Method(summary, f"hifrelay.train.rules.device:{function}", params)


def _pool(target: str, summary: str, **params: Any) -> Method:
    return Method(summary, f"hifrelay.train.pool.{target}", params)


def _ensemble(function: str, summary: str, **params: Any) -> Method:
    return replace(_pool(f"ensembles:{function}", summary, **params), can_be_member=False, takes_pool=True)


def _combined(form: str, summary: str) -> Method:
    return _ensemble("combined", summary, form=form)


def _alone(target: str, summary: str) -> Method:
    return Method(summary, f"hifrelay.train.{target}", can_be_member=False)


METHODS = {
    "vote": _rules("vote", "decision table, JRip and PART on Fayyad-Irani bins", discretise="ordered"),
    "screened-vote": _alone(
        "rules.screening:screened_vote", "the vote, with boosted rules that judge arcs; for service"
    ),
    "vote-nominal": _rules(
        "vote",
        "the same as WEKA runs it, with bins as unordered categories",
        discretise="nominal",
        table__coarse_bins=False,
    ),
    "vote-raw": _rules("vote", "the same without discretisation", discretise=None),
    "decision-table": _rules("table", "a decision table"),
    "decision-table-raw": _rules("table", "the same, since a table always bins its numbers"),
    "jrip": _rules("jrip", "JRip on Fayyad-Irani bins", discretise="ordered"),
    "jrip-nominal": _rules("jrip", "the same with bins as unordered categories", discretise="nominal"),
    "jrip-raw": _rules("jrip", "the same without discretisation", discretise=None),
    "part": _rules("part", "PART on Fayyad-Irani bins", discretise="ordered"),
    "part-nominal": _rules("part", "the same with bins as unordered categories", discretise="nominal"),
    "part-raw": _rules("part", "the same without discretisation", discretise=None),
    "tree": _pool("trees:tree", "a decision tree"),
    "forest": _pool("trees:forest", "a random forest"),
    "boosted-trees": _pool("trees:boosted_trees", "gradient boosting"),
    "adaboost": _pool("trees:adaboost", "AdaBoost on small trees"),
    "xgboost": _pool("boosters:xgboost", "XGBoost; needs hifrelay[boosters]"),
    "lightgbm": _pool("boosters:lightgbm", "LightGBM; needs hifrelay[boosters]"),
    "catboost": _pool("boosters:catboost", "CatBoost; needs hifrelay[boosters]"),
    "knn": _pool("neighbours:knn", "k nearest neighbours in a bounded reference set"),
    "majority": _ensemble("majority", "a pool of methods, with a vote each"),
    "stacked-tree": _combined("stacked-tree", "a tree on a pool's votes"),
    "stacked-logistic": _combined("stacked-logistic", "logistic regression on a pool's votes"),
    "ola": _combined("ola", "the member of a pool that does best nearby"),
    "desp": _combined("desp", "the members that beat chance nearby"),
    "knora-e": _combined("knora-e", "the members that make no mistake nearby"),
    "knora-u": _combined("knora-u", "members vote as often as they are right nearby"),
    "mcb": _combined("mcb", "the best member on nearby rows that the pool treats alike"),
    "meta-des": _combined("meta-des", "the members that naive Bayes expects to be right"),
    "ga-bp": Method("the series-arc paper's network of 6 sigmoids, in 8 bits", _NETWORK),
    "network": Method("the same with 24 sigmoids", _NETWORK, {"hidden": 24, "max_iter": 400}),
    "cnn": Method(
        "a convolutional network in 8 bits; needs hifrelay[cnn]", "hifrelay.train.networks.cnn:cnn"
    ),
    "two-stage": _alone("pool.stages:two_stage", "inside the line or not, then HIF or not"),
    "svm": _alone("pool.floats:svm", "a support vector machine, in floats; not bit-exact"),
    "logistic": _alone("pool.floats:logistic", "logistic regression, in floats; not bit-exact"),
}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"--method: {name!r} is not one of {', '.join(METHODS)}")
    return METHODS[name]


def is_ensemble(name: str) -> bool:
    return find_method(name).takes_pool


def fit_method(method: str, data: TrainingSet, params: Mapping[str, Any]) -> Classifier:
    """A classifier with a vote for each of `data.class_count` classes, whether or not it has rows."""
    chosen = find_method(method)
    module, function = chosen.target.split(":")
    asked = f"{method} with {', '.join(params)}" if params else method
    try:
        return getattr(import_module(module), function)(data, **{**chosen.params, **params})
    except InputError:
        raise
    except ValidationError as error:
        raise invalid_file(asked, error) from None
    except (TypeError, ValueError) as error:  # how Python and scikit-learn refuse a setting, or the rows
        if isinstance(error, TypeError) and not params:
            raise
        raise InputError(f"{asked}: {str(error).splitlines()[0]}") from None


def fit_classifier(
    method: str,
    X: ArrayLike,
    y: ArrayLike,
    class_count: int,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    seed: int = 0,
    nominal: ArrayLike | None = None,
    classes: tuple[str, ...] = (),
    **params: Any,
) -> Classifier:
    """`fit_method` on plain arrays, which are as `TrainingSet` describes them."""
    X, y = np.asarray(X), np.asarray(y)
    if X.ndim != 2 or X.dtype.kind not in "iu" or not X.size:
        raise InputError(f"features: expected integers [row, feature], not {X.dtype} of shape {X.shape}")
    if y.shape != (len(X),) or y.dtype.kind not in "iu" or y.min() < 0 or y.max() >= class_count:
        raise InputError(f"labels: expected {len(X)} class indices from 0 to {class_count - 1}")
    data = TrainingSet(X, y, class_count, sample_weight, groups, seed, nominal, classes)
    return fit_method(method, data, params)
