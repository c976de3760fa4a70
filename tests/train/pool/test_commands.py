import json
import sys

import pytest

from hifrelay.train.reproduce import multiple_classifiers as paper
from tests.train.pool.rig import blobs


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    X, y = blobs(rows=300)
    path = tmp_path_factory.mktemp("pool") / "table.csv"
    lines = (",".join(map(str, [*row, f"fault {label}"])) for row, label in zip(X / 100, y, strict=True))
    path.write_text("\n".join(["a,b,c,d,e,f,class", *lines]))
    return path


def test_train_takes_a_pool_and_settings_and_explain_outlines_it(cli, table, tmp_path):
    model = tmp_path / "model.json"
    options = ("--method", "knora-u", "--pool", "tree, knn", "--set", "k=3", "--set", "refit=False")
    assert cli("train", table, "--out", model, *options).status == 0
    assert json.loads(model.read_text())["provenance"]["params"] == {
        "pool": "tree, knn",
        "k": 3,
        "refit": False,
    }
    assert "the 3 nearest of 100 reference rows" in cli("explain", "--model", model).out


def test_a_rule_learner_is_searched_too(cli, table, tmp_path):
    hashes = {
        cli("train", table, "--out", tmp_path / "m.json", "--method", "part", "--search", n, "--json").json[
            "hash"
        ]
        for n in (0, 12)
    }
    assert len(hashes) == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--method", "forest", "--pool", "tree,knn"), "pool is not one of its settings"),
        (("--method", "forest", "--set", "n_estimators=-1"), "forest with n_estimators"),
        (("--method", "knn", "--set", "max_rows=0"), "max_rows"),
        (("--method", "knn", "--set", "metric=cosine"), "metric"),
        (("--method", "majority", "--set", "k=3"), "majority with k"),
        (("--method", "ola", "--pool", "tree,forrest"), "'forrest' is not one of"),
        (("--method", "ola", "--pool", "tree,screened-vote"), "screened-vote cannot be a member"),
        (("--method", "ola", "--set", "form=best"), "'best' is not a combiner"),
        (("--method", "ola", "--set", "refit=no"), "refit: expected true or false"),
        (("--method", "boosted-trees", "--set", "init=null"), "init cannot be changed"),
        (("--method", "forest", "--set", "n_estimators=1000000"), "the limit is 4,000 trees"),
        (("--method", "forest", "--set", "stop_early=maybe"), "stop_early: Input should be a valid boolean"),
        (("--set", "select=3"), "select is not one of its settings"),
        (("--features", "paper"), "needs waveforms"),
        (("--set", "seed=3"), "expected KEY=VALUE"),
    ],
)
def test_a_bad_setting_gets_one_line(options, message, cli, table, tmp_path):
    done = cli("train", table, "--out", tmp_path / "model.json", *options)
    assert done.status == 2
    assert message in done.err.splitlines()[-1]
    assert not (tmp_path / "model.json").exists()


def test_rows_that_a_learner_refuses_get_one_line(cli, tmp_path):
    (tmp_path / "rare.csv").write_text("x,label\n1.5,a\n2.5,a\n3.5,a\n9,b\n")
    done = cli("evaluate", tmp_path / "rare.csv", "--folds", 2, "--method", "logistic")
    assert done.status == 2
    assert "logistic: " in done.err.splitlines()[-1]


def test_compare_shows_what_noise_does_and_goes_on_past_a_method_that_fails(cli, table, monkeypatch):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    options = ("--methods", "knn,xgboost", "--board", "none", "--snr-db", -10, "--json")
    knn, xgboost = cli("compare", table, *options).json
    assert (knn["tested"], knn["bit_exact"], knn["boards"]) == (60, True, {})
    assert knn["accuracy"] > 0.6 > knn["noisy_accuracy"]
    assert "hifrelay[boosters]" in xgboost["problem"]


@pytest.mark.slow
def test_compare_counts_the_image_that_is_flashed(cli, table):
    tree, knn = (
        each["boards"]["pico"]
        for each in cli("compare", table, "--methods", "tree,knn", "--board", "pico", "--json").json
    )
    # The search looks at each of 240 rows, and a tree is at most a few dozen splits deep.
    assert 10 < tree["worst_instructions"] < 240 < knn["worst_instructions"] / 5
    assert 8000 < tree["flash_bytes"] < knn["flash_bytes"]


@pytest.mark.slow
def test_the_reproduction_runs_a_users_table_and_says_what_it_did_not_run(cli, table, monkeypatch):
    monkeypatch.setattr(paper, "SUBSTATION_NOISE", (60_000,))
    monkeypatch.setattr(paper, "FADBF_NOISE", (0,))
    monkeypatch.setattr(paper, "find_spec", lambda name: None)
    monkeypatch.setattr(paper, "COMBINERS", ["majority", "meta-des"])
    monkeypatch.setattr(paper, "FOLDS", 2)
    rows = cli(
        "reproduce", "multiple-classifiers", "--per-class", 20, "--seed", 4, "--data", table, "--json"
    ).json
    found = {(row["case"], row["metric"]): row for row in rows}
    best = found["substation, noise 60,000, meta-des", "accuracy"]
    assert best["headline"]
    assert best["ours"] > 0.9 > best["ours_paper_features"] > 0.2
    assert found["substation, noise 60,000, meta-des", "error"]["ours"] < 0.1
    assert found["FADbF, noise 0, forest", "accuracy"]["ours"] > 0.6
    assert found["FADbF, noise 0, xgboost", "accuracy"]["ours"] is None
    assert found["FADbF, noise 0, xgboost", "accuracy"]["note"].startswith("not run")
