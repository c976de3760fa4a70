import numpy as np
import pytest
from pydantic import ValidationError
from scipy.special import softmax
from sklearn.ensemble import AdaBoostClassifier, GradientBoostingClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers import MISSING
from hifrelay.codegen.classifiers.trees import Tree, Trees
from hifrelay.codegen.model import load_model, save_model
from hifrelay.train.methods import fit_classifier
from hifrelay.train.pool import boosters
from hifrelay.train.pool.tree_lowering import last_below
from hifrelay.train.pool.trees import lower_forest
from tests.train.pool.rig import blobs, model_of, run


def test_a_threshold_is_the_last_integer_that_a_float32_library_sends_below():
    limits = np.random.default_rng(0).uniform(-1, 1, 2000) * np.logspace(0, 9.3, 2000)
    for goes_below in (np.less, np.less_equal):
        cuts = np.array(last_below(limits, goes_below))
        assert goes_below(cuts.astype(np.float32), limits).all()
        assert not goes_below((cuts + 1).astype(np.float32), limits).any()


def test_a_tree_gives_scikit_learns_probabilities_with_wide_and_missing_values():
    X, y = blobs(rows=3000, scale=1e8)
    X[::7, 2] = MISSING
    spec = fit_classifier("tree", X[:1500], y[:1500], 3, min_samples_leaf=2)
    oracle = DecisionTreeClassifier(
        criterion="entropy", max_leaf_nodes=512, min_samples_leaf=2, random_state=0
    )
    assert spec.splits > 128  # some are in the tables
    assert run(spec, X, 3)[0] == pytest.approx(oracle.fit(X[:1500], y[:1500]).predict_proba(X), abs=2e-5)


def test_a_forest_counts_every_tree_and_stopping_early_never_changes_the_winner():
    X, y = blobs(4, rows=1000)
    fitted = RandomForestClassifier(12, random_state=0).fit(X[:500], y[:500])
    expected = fitted.predict_proba(X)
    assert run(lower_forest(fitted, np.arange(4), False), X, 4)[0] == pytest.approx(expected, abs=4e-4)
    votes, asked = run(lower_forest(fitted, np.arange(4)), X, 4)
    assert np.array_equal(votes.argmax(1), fitted.predict(X))
    assert set(asked.ravel()) == set(range(7, 13))
    assert votes.sum(1) == pytest.approx(1, abs=4e-4)


@pytest.mark.parametrize("classes", [2, 3])
def test_gradient_boosting_matches_scikit_learn_when_a_class_is_absent(classes):
    X, y = blobs(classes)
    params = {
        "n_estimators": 10,
        "max_depth": 3,
        "learning_rate": 0.3,
        "max_features": None,
        "min_samples_leaf": 2,
    }
    votes = run(fit_classifier("boosted-trees", X[:300], y[:300] + 1, classes + 1, **params), X, classes + 1)[
        0
    ]
    oracle = GradientBoostingClassifier(**params, init="zero", random_state=0).fit(X[:300], y[:300])
    assert votes[:, 1:] == pytest.approx(oracle.predict_proba(X), abs=1e-3)
    assert not votes[:, 0].any()


def test_adaboost_picks_scikit_learns_class():
    X, y = blobs()
    oracle = AdaBoostClassifier(DecisionTreeClassifier(max_depth=4), n_estimators=15, random_state=0)
    votes = run(fit_classifier("adaboost", X[:300], y[:300], 3, n_estimators=15), X, 3)[0]
    assert np.array_equal(votes.argmax(1), oracle.fit(X[:300], y[:300]).predict(X))


@pytest.mark.slow
@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", ["xgboost", "lightgbm", "catboost"])
def test_a_booster_matches_its_own_library(name, classes, monkeypatch):
    pytest.importorskip(name)
    X, y = blobs(classes, scale=1e8)
    X[::9, 1] = MISSING
    lower, fitted = getattr(boosters, f"lower_{name}"), []
    monkeypatch.setattr(boosters, f"lower_{name}", lambda *given: fitted.append(given[0]) or lower(*given))
    votes = run(fit_classifier(name, X[:300], y[:300], classes, n_estimators=20), X, classes)[0]
    assert votes == pytest.approx(fitted[0].predict_proba(X), abs=1e-3)


def test_softmax_is_within_a_thousandth_over_the_whole_range():
    random = np.random.default_rng(0)
    leaves = np.rint(random.normal(size=(200, 5)) * np.geomspace(1, 60000, 200)[:, None]).astype(int)
    ladder = Tree(
        feature=[0] * 199,
        threshold=list(range(199)),
        below=[~n for n in range(199)],
        above=[*range(1, 199), ~199],
        leaves=leaves.tolist(),
    )
    votes = run(Trees(combine="softmax", bias=[0] * 5, trees=[ladder]), np.arange(200)[:, None], 5)[0]
    assert votes == pytest.approx(softmax(leaves / 4096 * np.log(2), axis=1), abs=1e-3)


def test_grid_search_finds_the_small_tree_under_label_noise():
    random = np.random.default_rng(0)
    X = random.integers(-99, 99, (400, 3))
    y = ((X[:, 0] > 0) ^ (random.random(400) < 0.2)).astype(int)
    assert fit_classifier("tree", X, y, 2, search=20).splits < 16 < fit_classifier("tree", X, y, 2).splits


def test_a_tree_is_worded_and_survives_the_model_file(tmp_path):
    X = np.arange(30)[:, None]
    model = model_of(fit_classifier("tree", X, X[:, 0] // 10, 3), 1, 3)
    save_model(model, tmp_path / "tree.json")
    assert load_model(tmp_path / "tree.json").hash == model.hash
    assert set(model.classifier.outline(model)) == {
        "if x0 <= 9 then class 0 (100%)",
        "if 9 < x0 <= 19 then class 1 (100%)",
        "if x0 > 19 then class 2 (100%)",
    }


def test_trees_that_would_loop_or_overrun_are_refused():
    with pytest.raises(ValidationError, match="after its parent"):
        Tree(feature=[0, 0], threshold=[0, 0], below=[1, 0], above=[-1, -1])
    stump = Tree(feature=[1], threshold=[0], below=[-1], above=[-4])
    with pytest.raises(InputError, match="above: uses class 3"):
        Trees(combine="majority", trees=[stump]).check(2, 3)
    with pytest.raises(InputError, match="feature 1"):
        Trees(combine="majority", trees=[stump]).check(1, 4)
