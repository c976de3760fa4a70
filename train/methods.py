"""The training methods by name. Each turns integer features into a classifier for the model file.

To add one, write a function `(data: TrainingSet, **params) -> Classifier` in its own file and list it here.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Any

from hifrelay.base.errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike

    from hifrelay.codegen.classifiers import Classifier

DEFAULT_METHOD = "vote"
_NETWORK = "hifrelay.train.genetic_network:genetic_network"


@dataclass(frozen=True)
class TrainingSet:
    """`X` holds the device's integers, [row, feature], and `y` class indices below `class_count`."""

    X: "np.ndarray"
    y: "np.ndarray"
    class_count: int
    sample_weight: "ArrayLike | None"
    groups: "ArrayLike | None"
    seed: int
    nominal: "ArrayLike | None"  # None for waveform features, which are all numbers and never missing
    classes: tuple[str, ...] = ()  # their names, for waveform features


@dataclass(frozen=True)
class Method:
    summary: str
    target: str  # "module:function", imported on first use
    params: Mapping[str, Any] = field(default_factory=dict)


def _rules(function: str, summary: str, **params: Any) -> Method:
    return Method(summary, f"hifrelay.train.rules.device:{function}", params)


def _pool(target: str, summary: str, **params: Any) -> Method:
    return Method(summary, f"hifrelay.train.pool.{target}", params)


def _combined(form: str, summary: str) -> Method:
    return _pool("ensembles:combined", summary, form=form)


METHODS = {
    "vote": _rules("vote", "decision table, JRip and PART on Fayyad-Irani bins", discretise="ordered"),
    "screened-vote": Method(
        "the vote, with boosted rules that judge arcs; for service", "hifrelay.train.screening:screened_vote"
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
    "majority": _pool("ensembles:majority", "a pool of methods, with a vote each"),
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
    "cnn": Method("a convolutional network in 8 bits; needs hifrelay[cnn]", "hifrelay.train.cnn:cnn"),
    "two-stage": Method("inside the line or not, then HIF or not", "hifrelay.train.stages:two_stage"),
    "svm": _pool("floats:svm", "a support vector machine, in floats; not bit-exact"),
    "logistic": _pool("floats:logistic", "logistic regression, in floats; not bit-exact"),
}


def find_method(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"--method: {name!r} is not one of {', '.join(METHODS)}")
    return METHODS[name]


def is_ensemble(name: str) -> bool:
    return ".pool.ensembles:" in find_method(name).target


def fit_classifier(
    method: str,
    X: "ArrayLike",
    y: "ArrayLike",
    class_count: int,
    sample_weight: "ArrayLike | None" = None,
    groups: "ArrayLike | None" = None,
    seed: int = 0,
    nominal: "ArrayLike | None" = None,
    classes: tuple[str, ...] = (),
    **params: Any,
) -> "Classifier":
    """Train on integer features, and return a classifier with a vote for each of `class_count` classes.

    A weight of 1 is one row's worth of evidence. Rows that share a value in `groups` are held out together.
    For a table, `nominal` marks the columns that are categories, and `MISSING` a cell with no value.
    """
    import numpy as np

    chosen = find_method(method)
    X, y = np.asarray(X), np.asarray(y)
    if X.ndim != 2 or X.dtype.kind not in "iu" or not X.size:
        raise InputError(f"features: expected integers [row, feature], not {X.dtype} of shape {X.shape}")
    if y.shape != (len(X),) or y.dtype.kind not in "iu" or y.min() < 0 or y.max() >= class_count:
        raise InputError(f"labels: expected {len(X)} class indices from 0 to {class_count - 1}")
    module, function = chosen.target.split(":")
    data = TrainingSet(X, y, class_count, sample_weight, groups, seed, nominal, classes)
    try:
        return getattr(import_module(module), function)(data, **{**chosen.params, **params})
    except (TypeError, ValueError) as error:  # how Python and scikit-learn refuse a setting
        if not params or isinstance(error, InputError):
            raise
        raise InputError(f"{method} with {', '.join(params)}: {str(error).splitlines()[0]}") from None
