import numpy as np
import pytest

from hifrelay.codegen.classifiers import Rules
from hifrelay.codegen.classifiers.trees import Tree, Trees
from hifrelay.codegen.model import save_model
from hifrelay.host.recording import Record, Recording, Truth
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare
from hifrelay.train import shipped
from hifrelay.train.feature_use import feature_shares, without_unused_features
from hifrelay.train.fitting import Recipe, Trainer, train_model
from hifrelay.train.methods import fit_classifier
from tests.train.pool.rig import model_of

TELLING = [2, 5]


@pytest.fixture(scope="module")
def rows():
    """Of seven features, two vary, and only the last of those tells the classes apart."""
    X = np.zeros((300, 7), np.int16)
    X[:, TELLING] = np.random.default_rng(0).integers(-99, 99, (300, 2))
    return X, (X[:, 5] > 0).astype(int)


def test_a_test_counts_for_the_rows_that_it_decided():
    tree = Tree(feature=[2, 0], threshold=[0, 0], below=[1, -1], above=[-1, -2], rows=[30, 10])
    leaf = Tree(feature=[1], threshold=[0], below=[-1], above=[-1], rows=[30])
    assert feature_shares(Trees(combine="majority", trees=[tree, leaf]), 3).tolist() == [0.25, 0, 0.75]

    def voter(*rules):
        stored = [{"when": [{"feature": f, "min": 0}], "votes": [1], "covered": n} for f, n in rules]
        return {"form": "list", "name": "rules", "rules": stored, "otherwise": {"votes": [1]}}

    rules = Rules.model_validate({"voters": [voter((0, 30), (1, 10)), voter((1, 500))]})
    assert feature_shares(rules, 3).tolist() == [0.375, 0.625, 0]


@pytest.mark.parametrize("method", ["vote", "tree", "ga-bp", "logistic"])
def test_the_telling_feature_has_the_largest_share(method, rows):
    shares = feature_shares(fit_classifier(method, *rows, 2), 7)
    assert shares[5] > 0.5
    assert shares.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("method", "params", "kept"),
    [
        ("vote", {}, [5]),
        ("screened-vote", {"trees": 3}, None),
        ("svm", {}, TELLING),
        ("stacked-tree", {"pool": "tree,knn"}, TELLING),
        ("ola", {"pool": "tree,part"}, TELLING),
        ("majority", {"pool": "tree,ga-bp"}, range(7)),
    ],
)
def test_what_is_left_reads_the_same_features_by_name(method, params, kept, rows):
    classes, template = ("normal", "hif"), shipped.template()
    classifier = fit_classifier(method, *rows, 2, classes=classes, **params)
    whole = template.replace(features=template.features[:7], classes=classes, classifier=classifier)
    pruned = without_unused_features(whole)
    places = [whole.features.index(feature) for feature in pruned.features]
    assert places == list(kept) if kept else 5 in places and len(places) < 7
    shares = feature_shares(pruned.classifier, len(places))
    assert shares == pytest.approx(feature_shares(classifier, 7)[places])
    if method == "stacked-tree":
        assert pruned.classifier.combiner == classifier.combiner


def test_a_table_model_keeps_the_layout_of_its_rows(rows):
    model = model_of(fit_classifier("tree", *rows, 2), 7, 2)
    assert without_unused_features(model) == model


def test_a_trained_model_drops_features_and_no_decision_changes():
    time, records = np.arange(2400) / 8000, []
    for number in range(8):
        amps = (100 + number) * np.sin(2 * np.pi * (50 * time - np.arange(3)[:, None] / 3))
        amps[: 1 + number % 2, time >= 0.2] *= 9
        recording = Recording(dict(zip(("ia", "ib", "ic"), amps, strict=True)), 8000, 50)
        records.append(Record(recording, Truth(("lg", "llg")[number % 2], onset_s=0.2)))
    recipe = Recipe("tree", "sequence")
    whole, pruned = Trainer(records, recipe).fit(), train_model(records, recipe)
    assert len(pruned.features) < len(whole.features) == 6
    before, after = (Relay(each).run(prepare(records[1].recording, each)) for each in (whole, pruned))
    assert after["verdict"][-1] == 1
    for field in set(before.dtype.names) - {"features", "spare"}:
        assert np.array_equal(before[field], after[field]), field


@pytest.mark.parametrize(
    ("method", "outline", "reason"),
    [
        ("tree", "if x5 <= 0 then class 0 (100%)", "tree: if x5 > 0 then class 1 (100%)"),
        ("ga-bp", "A network of 6 then 2 units", "network: favours class 1"),
    ],
)
def test_explain_covers_a_model_without_rules(method, outline, reason, rows, cli, tmp_path):
    model, table = tmp_path / "model.json", tmp_path / "row.csv"
    save_model(model_of(fit_classifier(method, *rows, 2), 7, 2), model)
    table.write_text("x0,x1,x2,x3,x4,x5,x6\n0,0,3,0,0,60,0\n")
    assert outline in cli("explain", "--model", model).out
    features = cli("explain", "--model", model, "--json").json["features"]
    assert max(features, key=lambda feature: feature["share"])["name"] == "x5"
    assert reason in cli("explain", "--record", table, "--model", model).out
    found = cli("explain", "--record", table, "--model", model, "--json").json
    assert (found["verdict"], found["values"]["x5"]) == ("class 1", "60")
