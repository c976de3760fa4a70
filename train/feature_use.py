"""How much a classifier leans on each feature, and a model without those that it never reads."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hifrelay.codegen.classifiers import Classifier, Rules
from hifrelay.codegen.classifiers.ensemble import Ensemble
from hifrelay.codegen.classifiers.floats import FloatModel, Linear
from hifrelay.codegen.classifiers.neighbours import Neighbours
from hifrelay.codegen.classifiers.network import Convolution, Network
from hifrelay.codegen.classifiers.rules import Voter
from hifrelay.codegen.classifiers.screened import ScreenedRules
from hifrelay.codegen.classifiers.stages import Stages
from hifrelay.codegen.classifiers.trees import Tree, Trees
from hifrelay.codegen.model import Model

Uses = Iterable[tuple[int, float]]  # a feature, and the weight of one use of it


def feature_shares(classifier: Classifier, count: int) -> NDArray[np.float64]:
    """Each feature's share of a member's tests or weights, averaged over the members that read any.

    A test counts for the training rows that it decided, where the model records them.
    """
    shares = np.zeros(count)
    for uses in _uses_by_member(classifier):
        weights = np.zeros(count)
        for feature, weight in uses:
            weights[feature] += weight
        shares += weights / (weights.sum() or 1)
    return shares / (shares.sum() or 1)


def _uses_by_member(classifier: Classifier) -> Iterator[Uses]:
    match classifier:
        case Rules():
            yield from map(_rule_uses, classifier.voters)
            if isinstance(classifier, ScreenedRules):
                yield _tree_uses(classifier.screen.trees)
        case Trees():
            yield _tree_uses(classifier.trees)
        case Neighbours():
            yield ((axis.feature, 1) for axis in classifier.reference.axes)
        case Network():
            yield enumerate(_input_weights(classifier))
        case FloatModel(estimator=Linear(vectors=vectors)):
            yield zip((each.feature for each in classifier.inputs), np.abs(vectors).sum(axis=0), strict=True)
        case FloatModel():
            yield ((each.feature, 1) for each in classifier.inputs)
        case Stages():
            yield from _uses_by_member(classifier.first)
            yield from _uses_by_member(classifier.second)
        case Ensemble():
            for member in classifier.pool:
                yield from _uses_by_member(member.classifier)
            if reference := getattr(classifier.combiner, "reference", None):
                yield ((axis.feature, 1) for axis in reference.axes)


def _rule_uses(voter: Voter) -> Uses:
    for index, outcome in enumerate(voter.outcomes):
        for condition in voter.conditions(index):
            yield condition if isinstance(condition, int) else condition.feature, max(outcome.covered, 1)


def _tree_uses(trees: Iterable[Tree]) -> Uses:
    for tree in trees:
        for split, feature in enumerate(tree.feature):
            if tree.below[split] != tree.above[split]:  # a tree of one leaf is stored as an idle split
                yield feature, max(tree.rows[split], 1) if tree.rows else 1


def _input_weights(network: Network) -> NDArray[np.float64]:
    """A convolution slides over an image, and so reads every pixel alike."""
    first = network.layers[0]
    if not isinstance(first, Convolution) or first.kernel:
        return np.ones(np.prod(network.shape))
    return np.sum([np.abs(unit.weights) * (unit.multiplier / 2**unit.shift) for unit in first.units], axis=0)


def without_unused_features(model: Model) -> Model:
    """The same decisions, from a device that computes only what the classifier reads.

    A table model is left alone: its columns are the layout of the row that the user's own code fills.
    """
    if model.front_end is None or model.classifier is None:
        return model
    classifier = model.classifier.model_dump()
    parts = list(_parts(classifier))
    if any(part.get("kind") == "network" for part in parts):  # it reads them all, by position
        return model
    readers = [part for part in parts if "feature" in part]
    used = sorted({feature for part in readers for feature in np.ravel(part["feature"]).tolist()}) or [0]
    for part in readers:
        part["feature"] = np.searchsorted(used, part["feature"]).tolist()
    return model.replace(features=[model.features[index] for index in used], classifier=classifier)


def _parts(stored: object) -> Iterator[dict[str, Any]]:
    """Every object in a stored classifier. In each, `feature` is one index into the features, or several."""
    if isinstance(stored, dict) and stored.get("form") != "stacked-tree":  # that tree reads the pool's votes
        yield stored
        for value in stored.values():
            yield from _parts(value)
    elif isinstance(stored, tuple):
        for value in stored:
            yield from _parts(value)
