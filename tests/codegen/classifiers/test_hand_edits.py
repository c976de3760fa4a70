"""A model of every kind, written by hand: what is sound compiles, and what is not never reaches C."""

import json
import re

import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.codegen.library import library_sources
from hifrelay.codegen.model import load_model
from hifrelay.host.relay import Relay

ALL, NONE = [32768, 0], [0, 32768]
SPLITS = {"feature": [0, 1], "threshold": [5, 7], "below": [-1, -2], "above": [1, -3]}
SCORED = SPLITS | {"leaves": [[9], [8], [7]]}
TREE = {"kind": "trees", "combine": "single", "trees": [SPLITS | {"leaves": [ALL, NONE, ALL]}]}
RULE = {"when": [{"feature": 0, "max": 5}], "votes": ALL}
RULES = {
    "kind": "rules",
    "voters": [{"form": "list", "name": "list", "rules": [RULE], "otherwise": {"votes": NONE}}],
}
REFERENCE = {"k": 1, "axes": [{"feature": 0, "low": 0, "high": 9}], "labels": [0, 1], "points": [[0], [255]]}
SCALE = {"multiplier": 1, "shift": 1}
UNITS = [SCALE | {"bias": 0, "weights": weights} for weights in ([-9, 0], [9, 0])]


def ensemble(**combiner):
    pool = [{"name": "tree", "classifier": TREE}, {"name": "rules", "classifier": RULES}]
    return {"kind": "ensemble", "pool": pool, "combiner": combiner}


CLASSIFIERS = {
    "rules": RULES,
    "screen": RULES | {"kind": "screened-rules", "screen": {"classes": [1], "bias": 0, "trees": [SCORED]}},
    "tree": TREE,
    "forest": {"kind": "trees", "combine": "majority", "trees": [SPLITS | {"above": [1, -1]}]},
    "boosted": {"kind": "trees", "combine": "softmax", "bias": [70000, 0], "trees": [SCORED, SCORED]},
    "neighbours": {"kind": "neighbours", "reference": REFERENCE},
    "network": {
        "kind": "network",
        "shape": [1, 1, 2],
        "inputs": [SCALE | {"centre": 0}] * 2,
        "layers": [{"form": "convolution", "activation": "logits", "units": UNITS}],
    },
    "float": {
        "kind": "float",
        "inputs": [{"feature": 0, "centre": 0, "spread": 1}],
        "labels": [0, 1],
        "estimator": {"form": "logistic", "intercepts": [0, 0], "vectors": [[-1], [1]]},
    },
    "stages": {"kind": "stages", "parent": 0, "subclass": 1, "first": TREE, "second": RULES},
    "ola": ensemble(form="ola", reference=REFERENCE, answers=[[0, 0], [1, 0]]),
    "stacked-tree": ensemble(form="stacked-tree", tree=TREE),
    "stacked-logistic": ensemble(form="stacked-logistic", bias=[1 << 20, 0], weights=[[1] * 4] * 2),
}
# An error names at least the part that holds the field.
EDITS = [
    ("rules", "voters.0.rules.0.when.0.feature", 2, "voters.0.rules.0.when: uses feature 2"),
    ("rules", "voters.0.otherwise.votes", [5, 0], "voters.0.otherwise.votes: votes add up to 5"),
    ("screen", "screen.classes", [2], "screen.classes: must be some"),
    ("screen", "screen.trees.0.above", [1, 1], "screen.trees.0: a child must come after"),
    ("screen", "screen.trees.0.above", [1, -2], "screen.trees.0.leaves: below and above must name"),
    ("screen", "screen.trees.0.feature", [0, 2], "screen.trees.0.feature: uses feature 2"),
    ("screen", "screen.trees.0.threshold", [0, 40000], "screen.trees.0.threshold: a cut at 40000"),
    ("screen", "screen.trees.0.leaves.0", [40000], "screen.trees.0.leaves: expected at most 64, with"),
    ("tree", "trees.0.below", [-1], "trees.0: feature, threshold, below and above must be"),
    ("tree", "trees.0.below", [-1, -1], "trees.0.leaves: below and above must name"),
    ("tree", "trees.0.leaves.1", [32769, -1], "trees.0.leaves.1: each vote"),
    ("forest", "trees.0.below", [-1, -3], "trees.0.below: uses class 2"),
    ("forest", "trees.0.above", [2, -1], "trees.0: each split but the first"),
    ("boosted", "bias", [0], "bias: expected 2"),
    ("boosted", "trees.1.first_class", 2, "trees.1.first_class: uses class 2"),
    ("boosted", "trees.1.leaves.0", [1, 1], "trees.1.leaves: each must have a length of 1"),
    ("boosted", "trees.1.leaves.0", [1 << 19], "trees.1.leaves.0.0: Input should be less"),
    ("neighbours", "reference.labels", [0, 2], "reference.labels: uses class 2"),
    ("neighbours", "reference.axes.0.feature", 2, "reference.axes: uses feature 2"),
    ("neighbours", "reference.points.0", [], "reference: expected a point for each label"),
    ("neighbours", "reference.k", 3, "reference: k is 3"),
    ("network", "layers.0.units.0.weights", [1], "layers.0: each unit needs 2 weights"),
    ("network", "layers.0.units.0.bias", 1 << 31, "units.0.bias: Input should be less"),
    ("network", "layers.0.units", UNITS[:1], "layers: give 1 outputs for 2 classes"),
    ("float", "labels", [0, 2], "labels: uses class 2"),
    ("float", "inputs.0.feature", 2, "inputs: uses feature 2"),
    ("float", "estimator.vectors", [[1]], "estimator: does not fit"),
    ("stages", "subclass", 2, "subclass: uses class 2"),
    ("stages", "first.trees.0.feature", [0, 2], "first.trees.0.feature: uses feature 2"),
    ("ola", "pool.1.classifier.voters.0.rules.0.votes", [1], "pool.1.classifier.voters.0.rules.0.votes: has"),
    ("ola", "combiner.answers.0", [0, 2], "combiner.answers: uses class 2"),
    ("ola", "combiner.reference.labels", [0, 2], "combiner.reference.labels: uses class 2"),
    ("stacked-tree", "combiner.tree.trees.0.feature", [0, 4], "combiner.tree.trees.0.feature: uses"),
    ("stacked-logistic", "combiner.weights.0", [1 << 24] * 4, "combiner: its weights could overflow"),
]
HOSTILE = ('*/ #error out /* ??/\n#include "hif_feeder.h" é\\', "*/ #error out /*")


def load(folder, classifier, names=("a", "b")):
    content = {"format": "hifrelay-model", "feature_set": "table", "classifier": classifier}
    content |= {"classes": names, "features": [{"name": name, "unit": name} for name in names]}
    (folder / "model.json").write_text(json.dumps(content))
    return load_model(folder / "model.json")


@pytest.mark.parametrize("kind", CLASSIFIERS)
def test_each_kind_compiles_and_votes_whatever_the_names(kind, tmp_path):
    model = load(tmp_path, CLASSIFIERS[kind], HOSTILE)
    votes = Relay(model).classify(np.array([[0, 0], [9, 0], [9, 9]]))[0]
    assert votes.sum(axis=1) == pytest.approx([32768] * 3, abs=2)
    assert "hif_feeder.h" not in library_sources(model)


@pytest.mark.parametrize(("kind", "field", "value", "message"), EDITS)
def test_a_bad_edit_is_refused_by_name(kind, field, value, message, tmp_path):
    parent = classifier = json.loads(json.dumps(CLASSIFIERS[kind]))
    *path, last = (int(key) if key.isdigit() else key for key in field.split("."))
    for key in path:
        parent = parent[key]
    parent[last] = value
    with pytest.raises(InputError, match=rf"model\.json: classifier\..*{re.escape(message)}"):
        load(tmp_path, classifier)
