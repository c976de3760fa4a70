"""The forest's assembly, run in Unicorn, against scikit-learn's own trees."""

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesClassifier

from bench.counting import build
from hifrelay.codegen.features import FrontEnd, feature_set
from hifrelay.codegen.library import library_sources
from hifrelay.codegen.model import Model
from hifrelay.hil import tools
from hifrelay.train.pool.trees import lower_forest
from tests.firmware.bench_rig import needs

FEATURES = feature_set("default").offered(FrontEnd())[:40]
SLOW = pytest.mark.slow


@pytest.mark.parametrize(
    ("classes", "trees", "leaves", "core", "compiler"),
    [
        (4, 5, 60, "cortex-m0plus", "zig"),
        pytest.param(3, 3, 900, "cortex-m0plus", "zig", marks=SLOW),  # longer than a branch reaches
        pytest.param(3, 3, 900, "cortex-m4", "gcc", marks=[SLOW, needs(tools.GCC)]),
        pytest.param(15, 4, 200, "cortex-m4", "zig", marks=SLOW),  # few steps have a code
        pytest.param(20, 4, 200, "cortex-m0plus", "gcc", marks=[SLOW, needs(tools.GCC)]),  # no tables
        pytest.param(2, 1, 2, "cortex-m4", "zig", marks=SLOW),
    ],
)
def test_the_assembly_gives_the_trees_votes(classes, trees, leaves, core, compiler):
    random = np.random.default_rng(classes)
    # Narrow columns often meet a threshold exactly, and wide ones need every form of constant.
    spans = np.resize([3, 200, 520, 32768], len(FEATURES))
    X = random.integers(-spans, spans, (2000, len(FEATURES))).astype(np.int16)
    fitted = ExtraTreesClassifier(trees, max_leaf_nodes=leaves, random_state=0)
    fitted.fit(X, random.integers(classes, size=len(X)))
    model = Model(
        front_end=FrontEnd(),
        feature_set="default",
        features=FEATURES,
        classes=[f"class {n}" for n in range(classes)],
        classifier=lower_forest(fitted, fitted.classes_),
    )
    rows = X[:600].copy()
    for row, tree in zip(rows[300:], model.classifier.trees * 300, strict=False):
        row[list(tree.feature[::-1])] = np.array(tree.threshold[::-1]) + random.integers(
            2, size=len(tree.feature)
        )

    library = library_sources(model)
    assert "__asm__" in library["hif_classifier.c"]
    sources = {name: library[name] for name in ("hif_model.h", "hif_classifier.c")}
    program, answers = build(sources, ["hif_classify"], core, compiler), []
    out = program.allocate(bytes(2 * classes + 2))
    for row in rows:
        program.call("hif_classify", program.allocate(row.tobytes()), out, out + 2 * classes)
        answers.append(np.frombuffer(program.read(out, 2 * classes + 2), "<u2"))

    counts = np.eye(classes, dtype=int)[
        [tree.predict(rows).astype(int) for tree in fitted.estimators_]
    ].cumsum(0)
    decided = counts.max(axis=2) > trees // 2
    asked = np.where(decided.any(axis=0), decided.argmax(axis=0) + 1, trees)
    votes = counts[asked - 1, np.arange(len(rows))] * (32768 // asked)[:, None]
    assert np.array_equal(answers, np.column_stack([votes, asked]))
