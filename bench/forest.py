"""One random forest as our C, emlearn's and micromlgen's: flash, and mean instructions on unseen rows.

Ours is built as firmware is. Each peer gets whichever compiler makes it fastest.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module

import numpy as np
from micromlgen import port
from sklearn.ensemble import RandomForestClassifier

from bench.counting import build
from bench.packages import installed
from bench.row import Row
from hifrelay.base.progress import track
from hifrelay.codegen.classifiers.floats import c_functions
from hifrelay.codegen.library import CORE, library_sources
from hifrelay.codegen.model import Model
from hifrelay.hil.counting import CORES
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train.fitting import Recipe, Trainer
from hifrelay.train.pool.trees import lower_forest

SIZES = ((10, 32), (30, 64), (30, 256))  # trees, and the most leaves in each; the last is `train`'s
TEST_ROWS, SEED = 400, 21
PEER_BUILDS = (("zig", "-O2"), ("gcc", "-O2"))  # -Os is slower with either
_OURS = """#include "hif_votes.h"
int classify(const hif_feature *x)
{
    uint16_t votes[HIF_CLASSES], fired[HIF_MEMBERS];
    hif_classify(x, votes, fired);
    return hif_winner(votes);
}
"""
# Compilers clear the peers' arrays of votes by calling these.
_CLEARING = """#include <stddef.h>
void *memset(void *to, int value, size_t bytes)
{
    volatile int *words = to;
    if (!value && !(((size_t)to | bytes) & 3))
        while (bytes) words[(bytes -= 4) / 4] = 0;
    while (bytes) ((volatile char *)to)[--bytes] = (char)value;
    return to;
}
"""


@dataclass(frozen=True)
class Cost:
    instructions: float
    flash_bytes: int
    classes: np.ndarray
    build: str


def measure(sources: dict[str, str], rows: np.ndarray, core: str, compiler: str, level: str) -> Cost:
    program = build(sources, ["classify"], core, compiler, [level])
    classes = np.array([program.call("classify", program.allocate(row.tobytes())) for row in rows])
    return Cost(program.instructions / len(rows), program.flash_bytes, classes, f"{compiler} {level}")


def our_sources(model: Model) -> dict[str, str]:
    library = library_sources(model)
    sources = {name: library[name] for name in ("hif_model.h", "hif_classifier.c")}
    return sources | {"hif_votes.h": (CORE / "hif_votes.h").read_text(), "driver.c": _OURS}


def emlearn_code(forest: RandomForestClassifier) -> str:
    """Its fastest form: every split written out, on 16-bit integers."""
    sys.path.append(str(installed("emlearn==0.23.2")))
    converted = import_module("emlearn").convert(forest, method="inline", dtype="int16_t")
    entry = f"int classify(const int16_t *x) {{ return forest_predict(x, {forest.n_features_in_}); }}"
    return f"{converted.save(name='forest', include_proba=False)}\n{entry}\n"


def micromlgen_code(forest: RandomForestClassifier) -> str:
    functions = "\n".join(c_functions(port(forest)))
    return f"#include <stdint.h>\n{functions}\nint classify(float *x) {{ return predict(x); }}\n"


def forest_rows(template: Model, forest: RandomForestClassifier, rows: np.ndarray) -> Iterator[Row]:
    sources = our_sources(template.replace(classifier=lower_forest(forest, forest.classes_)))
    peers = {
        "emlearn": (emlearn_code(forest), rows),
        "micromlgen": (micromlgen_code(forest), rows.astype("<f4")),
    }
    nodes = sum(tree.tree_.node_count for tree in forest.estimators_)
    named = [tree.predict(rows).astype(int) for tree in forest.estimators_]
    majority = forest.classes_[np.eye(forest.n_classes_)[named].sum(axis=0).argmax(axis=1)]
    for core in CORES:
        ours = measure(sources, rows, core, "zig", "-Os")
        if not np.array_equal(ours.classes, majority):
            raise RuntimeError("our forest does not give the majority of scikit-learn's trees")
        for name, (code, given) in peers.items():
            files = {"peer.c": code, "clearing.c": _CLEARING}
            costs = [measure(files, given, core, *how) for how in PEER_BUILDS]
            peer = min(costs, key=lambda cost: cost.instructions)
            case = f"{len(named)} trees, {nodes:,} nodes, {core}, {name}"
            note = (
                f"{peer.build}; its class differs on {(peer.classes != majority).sum()} of {len(rows)} rows"
            )
            yield Row(f"{case}, speed", ours.instructions, peer.instructions, "instructions", note)
            yield Row(f"{case}, flash", ours.flash_bytes, peer.flash_bytes, "bytes")


def run() -> Iterator[Row]:
    steps = Trainer(list(Simulation(load_study("field", seed=SEED, per_class=40))), Recipe()).steps
    random = np.random.default_rng(SEED)
    unseen = random.random(steps.record.max() + 1)[steps.record] < 0.2
    rows = random.permutation(steps.X[unseen])[:TEST_ROWS]
    for trees, leaves in track(SIZES, "Counting forests"):
        forest = RandomForestClassifier(trees, max_leaf_nodes=leaves, random_state=0)
        yield from forest_rows(steps.template, forest.fit(steps.X[~unseen], steps.y[~unseen]), rows)
