"""The stored rules, their wording, and their C."""

import numpy as np
import pytest
from pydantic import ValidationError
from sklearn.datasets import make_classification

from bench.counting import build
from hifrelay.codegen.classifiers import MISSING, Rules
from hifrelay.codegen.features import Feature, FrontEnd, feature_set
from hifrelay.codegen.library import library_sources
from hifrelay.codegen.model import Model, load_model, save_model
from hifrelay.host.relay import Relay
from hifrelay.train import RuleVoteClassifier
from hifrelay.train.methods import fit_classifier
from hifrelay.train.rules.lowering import lower

HOSTILE = 'x */ #error "out" /* ??/\n\\\n{{ 1 }} %s é\\'
HALF = 16384


def table_model(classifier, features, classes):
    return Model(
        front_end=None, feature_set="table", features=features, classes=classes, classifier=classifier
    )


def waveform_model(classifier, width, classes):
    front_end = FrontEnd(channels=("ia", "ib", "ic", "in"))
    features = feature_set("default").offered(front_end)[:width]
    return Model(
        front_end=front_end, feature_set="default", features=features, classes=classes, classifier=classifier
    )


def by_hand():
    return {
        "voters": [
            {
                "form": "table",
                "name": HOSTILE,
                "columns": [{"feature": 0, "cuts": [-5, 10]}],
                "rows": [{"bins": [1], "votes": [HALF, 0]}, {"bins": [None], "votes": [4096, 12288]}],
                "otherwise": {"votes": [0, HALF]},
            },
            {
                "form": "list",
                "name": "list",
                "rules": [
                    {
                        "when": [
                            {"feature": 0, "max": 10, "if_missing": 8192},
                            {"feature": 1, "min": 1, "max": 1},
                        ],
                        "votes": [HALF, 0],
                    }
                ],
                "otherwise": {"votes": [0, HALF]},
            },
        ]
    }


def hand_model(name="amps", classes=("arc", "quiet"), rules=None):
    features = (Feature(name=name, unit="A", scale=0.5), Feature(name="soil", levels=("dry", name)))
    return table_model(Rules.model_validate(rules or by_hand()), features, classes)


def test_c_gives_the_votes_worked_by_hand_whatever_the_names():
    model = hand_model(HOSTILE, (HOSTILE, "*/"))
    votes, fired = Relay(model).classify(
        np.array([[-5, 1], [-4, 1], [10, 0], [11, 1], [MISSING, 1], [0, MISSING]])
    )
    assert fired.tolist() == [[2, 0], [0, 0], [0, 1], [2, 1], [1, 1], [0, 1]]
    assert votes[:, 0].tolist() == [HALF, 2 * HALF, HALF, 0, 4096 + HALF // 4, HALF]
    assert (votes.sum(axis=1) == 2 * HALF).all()


def test_rules_are_worded_in_physical_units():
    model = hand_model()
    assert [model.classifier.describe(model, *place) for place in [(0, 0), (0, 1), (0, 2), (1, 0)]] == [
        "if -2.5 < amps <= 5 A then arc (100%)",
        "if amps is missing then quiet (75%)",
        "otherwise quiet (100%)",
        "if amps <= 5 A and soil is amps then arc (100%)",
    ]
    line = next(
        line for line in model.classifier.emit(model)["hif_classifier.c"].splitlines() if "<= 10" in line
    )
    assert line.endswith("/* amps <= 5 A */")


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        ((0, "columns", 0, "cuts"), [10, 10], "cuts must ascend"),
        ((0, "columns", 0, "cuts"), [0, 2**31], "less than"),
        ((0, "rows", 0, "bins"), [3], "has no bin 3"),
        ((0, "rows", 0, "bins"), [0, 0], "2 bins for 1 columns"),
        ((0, "rows", 1, "bins"), [1], "must ascend"),
        ((1, "rules", 0, "votes"), [HALF], "voters.1.rules.0.votes: has 1 votes for 2 classes"),
        ((1, "rules", 0, "votes"), [HALF, HALF], "votes add up to 32768"),
        ((1, "rules", 0, "when"), [], "at least 1 item"),
        ((1, "rules", 0, "when", 0, "feature"), 2, "uses feature 2"),
        ((1, "rules", 0, "when", 0, "max"), 1.5, "valid integer"),
        ((1, "rules", 0, "when", 0, "max"), "1); abort(", "valid integer"),
        ((1, "rules", 0, "when", 0, "max"), None, "needs a min"),
        ((1, "rules", 0, "when", 0, "min"), 11, "min 11 is above max 10"),
    ],
)
def test_a_bad_edit_is_named(place, value, message):
    rules = by_hand()
    parent = rules["voters"]
    for key in place[:-1]:
        parent = parent[key]
    parent[place[-1]] = value
    with pytest.raises(ValidationError, match=message):
        hand_model(rules=rules)


def test_a_waveform_threshold_must_fit_16_bits():
    rules = by_hand()
    rules["voters"][0]["columns"][0]["cuts"] = [0, 40000]
    with pytest.raises(ValidationError, match=r"columns\.0\.cuts: a cut at 40000 is outside"):
        waveform_model(Rules.model_validate(rules), 2, ("a", "b"))


@pytest.mark.parametrize("discretise", ["ordered", "nominal", None])
def test_c_equals_the_estimator_on_unseen_rows(discretise, tmp_path):
    X, y = make_classification(4000, 6, n_informative=4, n_classes=3, class_sep=1.5, random_state=0)
    X = np.rint(10 * X)  # coarse, so that many values fall on a threshold
    X[:, :2] = 2 * (X[:, :2] // 12)  # categories, with gaps between their codes
    X[2000::7, 0] += 1  # which unseen rows fill
    X[np.random.default_rng(0).random(X.shape) < 0.08] = np.nan
    fitted = RuleVoteClassifier(discretise=discretise, nominal=[0, 1]).fit(X[:600], y[:600])
    features = tuple(Feature(name=f"f{column}") for column in range(6))
    save_model(
        table_model(lower(fitted, X[:600], y[:600], 3), features, ("a", "b", "c")), tmp_path / "m.json"
    )
    votes, fired = Relay(load_model(tmp_path / "m.json")).classify(
        np.nan_to_num(X, nan=MISSING).astype(np.int32)
    )
    np.testing.assert_array_equal(votes, fitted.votes(X))
    np.testing.assert_array_equal(fired, fitted.apply(X))


def test_one_class_and_no_rules():
    model = table_model(
        fit_classifier("vote", [[1], [2]], [0, 0], 1, nominal=[]), (Feature(name="x"),), ("a",)
    )
    votes, fired = Relay(model).classify(np.array([[7]]))
    assert (votes.tolist(), fired.tolist()) == ([[3 * (32768 // 3)]], [[0, 0, 0]])


def test_a_table_of_many_categories_and_of_mere_presence():
    X = np.column_stack([np.tile(np.arange(300), 8), np.repeat([0, MISSING], 1200)])
    y = (X[:, 0] % 7 == 0) ^ (X[:, 1] == 0)
    classifier = fit_classifier("decision-table", X, y.astype(int), 2, nominal=[0])
    model = table_model(classifier, (Feature(name="code"), Feature(name="x")), ("a", "b"))
    assert (Relay(model).classify(X)[0].argmax(axis=1) == y).all()
    assert "x is not missing" in classifier.describe(model, 0, 0)


def test_the_ends_of_the_16_bit_range():
    X = np.repeat([-32768, -32767, 32766, 32767], 20)[:, None]
    y = np.repeat(range(4), 20)
    model = waveform_model(fit_classifier("vote", X, y, 4), 1, tuple("abcd"))
    assert (Relay(model).classify(X)[0].argmax(axis=1) == y).all()


@pytest.mark.parametrize("waveform", [True, False])
def test_size_and_speed_on_a_cortex_m0(waveform):
    X, y = make_classification(2500, 30, n_informative=8, n_classes=8, class_sep=2, random_state=0)
    X, classes = np.rint(X * (100 if waveform else 1e7)).astype(np.int32), tuple("abcdefgh")
    classifier = fit_classifier("vote", X, y, 8, nominal=None if waveform else [])
    features = tuple(Feature(name=f"f{column}") for column in range(30))
    model = (
        waveform_model(classifier, 30, classes) if waveform else table_model(classifier, features, classes)
    )
    sources = library_sources(model)
    program = build(
        {name: sources[name] for name in ("hif_model.h", "hif_classifier.c")},
        ["hif_classify"],
        "cortex-m0plus",
        flags=["-Os"],
    )
    assert 0.6 * classifier.flash_bytes < program.flash_bytes <= classifier.flash_bytes <= 24 * 1024

    rows = X[:200].astype(np.int16 if waveform else np.int32)
    row_at, votes_at, fired_at = (program.allocate(bytes(128)) for _ in range(3))
    for row, expected in zip(rows, Relay(model).classify(rows)[0], strict=True):
        program.write(row_at, row.tobytes())
        program.instructions = 0
        program.call("hif_classify", row_at, votes_at, fired_at)
        assert program.read(votes_at, 16) == expected.tobytes()
        assert program.instructions < (3000 if waveform else 10_000)
