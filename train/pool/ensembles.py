"""A pool of the other methods, joined by a static combiner or a dynamic selector."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import joblib
import numpy as np
from sklearn.linear_model import LogisticRegression

from hifrelay.base.errors import InputError
from hifrelay.base.progress import track
from hifrelay.codegen.classifiers import VOTE_ONE, Classifier, combiners
from hifrelay.codegen.classifiers.ensemble import MAX_POOL, Ensemble, Member
from hifrelay.codegen.classifiers.numbers import SCORE_ONE
from hifrelay.codegen.features import Feature
from hifrelay.codegen.model import Model
from hifrelay.host.relay import Relay
from hifrelay.train.methods import TrainingSet, find_method, fit_method
from hifrelay.train.pool import neighbours, trees
from hifrelay.train.pool.floats import class_lines
from hifrelay.train.pool.search import fit_best, held_out_folds
from hifrelay.train.pool.selection import SELECTORS, MCBClassifier, METADESClassifier, tenths
from hifrelay.train.pool.tree_lowering import LEAST_SCORE, widen

# Where members tie, the first is chosen, so the usually strongest come first.
POOLS = {
    "default": ("boosted-trees", "forest", "vote", "tree", "knn"),
    "paper": ("lightgbm", "xgboost", "catboost", "forest", "tree", "knn"),
}
HELD_OUT_FOLDS = 3
_PER_NAT = combiners.WEIGHT_STEPS * SCORE_ONE / math.log(2)

Names = str | Sequence[str]


@dataclass(frozen=True)
class Trial:
    """Rows that the `members` were not trained on, and the votes that they gave: [row, member, class]."""

    members: tuple[Member, ...]
    rows: TrainingSet
    votes: np.ndarray

    @property
    def outputs(self) -> np.ndarray:
        return to_outputs(self.votes).reshape(len(self.votes), -1)


@dataclass
class Pool:
    names: tuple[str, ...]
    data: TrainingSet
    search: int

    @cached_property
    def members(self) -> tuple[Member, ...]:
        return self._fit(self.data)

    @cached_property
    def trial(self) -> Trial:
        """Members know their own training rows too well, so a combiner learns from a third held out."""
        first, held_out = held_out_folds(self.data, HELD_OUT_FOLDS)[0]
        members, rows = self._fit(self.data.take(first)), self.data.take(held_out)
        votes = [device_votes(member.classifier, rows.X, rows.class_count) for member in members]
        return Trial(members, rows, np.stack(votes, axis=1))

    def _fit(self, data: TrainingSet) -> tuple[Member, ...]:
        members = []
        for name in track(self.names, "Training the pool", len(self.names)):
            if len(np.unique(data.y)) < 2:
                raise InputError("label: too few records to train a pool and hold some out")
            fitted = fit_method(name, data, {"search": self.search} if self.search else {})
            members.append(Member.model_validate({"name": name, "classifier": fitted}))
        return tuple(members)


_latest: dict[str, Pool] = {}


def shared_pool(data: TrainingSet, pool: Names, search: int) -> Pool:
    """The latest pool is kept, since comparing combiners asks for the same one again and again."""
    if isinstance(pool, str):
        pool = POOLS.get(pool) or [name.strip() for name in pool.split(",")]
    names = tuple(pool)
    if not 2 <= len(set(names)) == len(names) <= MAX_POOL:
        raise InputError(f"pool: expected {' or '.join(POOLS)}, or 2 to {MAX_POOL} different methods")
    for name in names:
        if not find_method(name).can_be_member:
            raise InputError(f"pool: {name} cannot be a member; choose single learners in integers")
    key = joblib.hash((names, vars(data), search))
    if key not in _latest:
        _latest.clear()
        _latest[key] = Pool(names, data, search)
    return _latest[key]


def device_votes(classifier: Classifier, X: np.ndarray, class_count: int) -> np.ndarray:
    """What the classifier's own C gives."""
    model = Model(
        front_end=None,
        feature_set="table",
        features=tuple(Feature(name=f"x{number}") for number in range(X.shape[1])),
        classes=tuple(map(str, range(class_count))),
        classifier=classifier,
    )
    return Relay(model).classify(X)[0]


def to_outputs(votes: np.ndarray) -> np.ndarray:
    return (votes.astype(np.int64) * 255 + VOTE_ONE // 2) // VOTE_ONE


def to_shares(votes: np.ndarray) -> np.ndarray:
    """The outputs as fractions. A hair for the winner keeps it ahead where two round to the same byte."""
    winners = np.eye(votes.shape[-1])[votes.argmax(axis=-1)]
    outputs = to_outputs(votes)
    return outputs / 255 + 1e-9 * winners * (outputs.argmax(axis=-1) != votes.argmax(axis=-1))[..., None]


def majority(data: TrainingSet, pool: Names = "default", search: int = 0) -> Ensemble:
    return Ensemble(pool=shared_pool(data, pool, search).members, combiner=combiners.Majority())


def combined(
    data: TrainingSet, form: str, pool: Names = "default", search: int = 0, refit: bool = True, **params: Any
) -> Ensemble:
    """With `refit`, the members that go to the device have also learnt from the rows held out."""
    if form not in (*_STACKS, *SELECTORS):
        raise InputError(f"form: {form!r} is not a combiner; choose one with --method")
    if refit not in (True, False):
        raise InputError(f"refit: expected true or false, not {refit!r}")
    fitted = shared_pool(data, pool, search)
    if form in (*_STACKS, "meta-des"):
        combiners.check_outputs(data.class_count, len(fitted.names))
    combiner = (
        _STACKS[form](fitted.trial, **params) if form in _STACKS else _select(fitted.trial, form, **params)
    )
    return Ensemble(pool=fitted.members if refit else fitted.trial.members, combiner=combiner)


def _stack_tree(trial: Trial, **params: Any) -> combiners.StackedTree:
    rows = replace(trial.rows, X=trial.outputs, nominal=None)
    params.setdefault("criterion", "gini")
    return combiners.StackedTree(tree=trees.tree(rows, **params))


def _stack_logistic(trial: Trial, **params: Any) -> combiners.StackedLogistic:
    rows = replace(trial.rows, X=trial.outputs / 255)
    fitted = fit_best("logistic", LogisticRegression(max_iter=1000), rows, 0, **params)
    lines = class_lines(fitted)
    lines[:, :-1] /= 255
    whole, classes = np.rint(lines * _PER_NAT).astype(np.int64), np.unique(rows.y)
    return combiners.StackedLogistic(
        bias=widen(whole[:, -1], classes, rows.class_count, LEAST_SCORE * combiners.WEIGHT_STEPS).tolist(),
        weights=widen(whole[:, :-1].T, classes, rows.class_count).T.tolist(),
    )


_STACKS: dict[str, Callable[..., Any]] = {"stacked-tree": _stack_tree, "stacked-logistic": _stack_logistic}


def _select(
    trial: Trial,
    form: str,
    max_rows: int = neighbours.DEFAULT_ROWS,
    max_axes: int = neighbours.DEFAULT_AXES,
    **params: Any,
) -> Any:
    axes, kept = neighbours.choose_axes(trial.rows, max_axes), neighbours.bounded_rows(trial.rows, max_rows)
    points, labels, votes = (
        neighbours.project(trial.rows.X[kept], axes),
        trial.rows.y[kept],
        trial.votes[kept],
    )
    selector = SELECTORS[form](**params).fit_reference(points, labels, to_shares(votes))
    stored = {
        "reference": neighbours.reference(axes, points, labels, selector.k_),
        "answers": selector.answers_.tolist(),
    }
    if isinstance(selector, METADESClassifier):
        return combiners.MetaSelection(
            **stored, **_meta_weights(selector), outputs=trial.outputs[kept].tolist()
        )
    if isinstance(selector, MCBClassifier):
        size = len(trial.members)
        too_few = np.arange(size + 1) / size <= selector.similarity
        return combiners.Behaviour(**stored, least_alike=int(too_few.sum()))
    return combiners.LocalAccuracy.model_validate({"form": form} | stored)


def _meta_weights(selector: METADESClassifier) -> dict[str, Any]:
    k = selector.k_
    right, support, accuracy, alike, confidence = np.split(selector.coef_, [k, 2 * k, 2 * k + 1, -1])
    nats = {
        "bias": selector.intercept_,
        "if_right": 10 * right,
        "support": support,
        "by_hits": accuracy * tenths(np.arange(k + 1) / k),
        "if_right_alike": 10 * alike,
        "confidence": confidence[0],
    }
    return {name: np.rint(value * _PER_NAT).astype(np.int64).tolist() for name, value in nats.items()}
