import numpy as np
import pytest
from pydantic import ValidationError
from scipy.stats import mode
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from hifrelay.base.errors import InputError
from hifrelay.codegen.model import load_model, save_model
from hifrelay.train.methods import TrainingSet, fit_classifier
from hifrelay.train.pool.ensembles import device_votes, shared_pool, to_outputs, to_shares
from hifrelay.train.pool.neighbours import project
from hifrelay.train.pool.search import held_out_folds
from hifrelay.train.pool.selection import SELECTORS
from tests.train.pool.rig import blobs, model_of, run

POOL = "forest,tree,knn,jrip"
X, Y = blobs(rows=1500)
DATA = TrainingSet(X[:450], Y[:450], 3, None, None, 0, None)


def fit(method, **params):
    return fit_classifier(method, **vars(DATA), pool=POOL, **params)


@pytest.fixture(scope="module")
def trial():
    return shared_pool(DATA, POOL, 0).trial


@pytest.fixture(scope="module")
def heard(trial):
    """Each member's votes from its own library, [row, member, class]."""
    return np.stack([device_votes(member.classifier, X, 3) for member in trial.members], axis=1)


@pytest.mark.parametrize("form", SELECTORS)
def test_the_c_selects_as_the_estimator_does(form, trial, heard):
    spec = fit(form, refit=False)
    axes = spec.combiner.reference.axes
    # Which of two equally near rows counts depends on their order, so take the model's.
    place = {tuple(point): row for row, point in enumerate(project(trial.rows.X, axes).tolist())}
    order = [place[point] for point in spec.combiner.reference.points]
    selector = SELECTORS[form]().fit_reference(
        project(trial.rows.X[order], axes), trial.rows.y[order], to_shares(trial.votes[order])
    )
    expected = selector.vote(project(X, axes), to_shares(heard))
    votes, fired = run(spec, X, 3)
    assert votes == pytest.approx(expected, abs=1e-4)
    assert (votes.argmax(1) != mode(heard.argmax(2), axis=1).mode).sum() > 15
    assert (fired[:, -1] != 0b1111).any()


def test_a_majority_is_the_commonest_answer_and_a_tie_goes_to_the_lowest_class(trial, heard):
    spec = fit("majority").model_copy(update={"pool": trial.members})
    assert np.array_equal(run(spec, X, 3)[0].argmax(1), mode(heard.argmax(2), axis=1).mode)


def test_the_stacks_match_scikit_learn(trial, heard):
    outputs = to_outputs(heard).reshape(len(X), -1)
    logistic = LogisticRegression(max_iter=1000).fit(trial.outputs / 255, trial.rows.y)
    votes = run(fit("stacked-logistic", refit=False), X, 3)[0]
    assert votes == pytest.approx(logistic.predict_proba(outputs / 255), abs=3e-3)
    tree = DecisionTreeClassifier(max_leaf_nodes=512, random_state=0).fit(trial.outputs, trial.rows.y)
    votes = run(fit("stacked-tree", refit=False), X, 3)[0]
    assert votes == pytest.approx(tree.predict_proba(outputs), abs=1e-4)


def test_a_combiner_learns_from_rows_that_the_members_never_saw(trial):
    tree = trial.votes[:, 1].argmax(1)  # grown in full, so it is right on every row that it was given
    assert len(tree) == 150
    assert 0.5 < (tree == trial.rows.y).mean() < 0.9


def test_a_run_is_held_out_whole():
    groups = np.arange(450) // 9
    for train, test in held_out_folds(TrainingSet(DATA.X, DATA.y, 3, None, groups, 0, None), 3):
        assert not set(groups[train]) & set(groups[test])


@pytest.mark.slow
@pytest.mark.parametrize("form", ["stacked-logistic", "meta-des"])
def test_two_classes_among_absent_ones(form):
    X, y = blobs(2)
    votes = run(fit_classifier(form, X[:300], 2 * y[:300] + 1, 4, pool=("forest", "vote", "knn")), X, 4)[0]
    assert not votes[:, ::2].any()
    assert (votes.argmax(1) == 2 * y + 1)[300:].mean() > 0.8


def test_an_ensemble_survives_the_model_file_and_names_who_had_a_say(tmp_path):
    model = model_of(fit("meta-des", refit=False), 6, 3)
    save_model(model, tmp_path / "model.json")
    assert load_model(tmp_path / "model.json").hash == model.hash
    assert model.members == ("forest", "tree", "k-NN", "JRip", "meta-des")
    assert model.classifier.describe(model, 4, 0b0101) == "heard forest, knn"
    assert model.classifier.describe(model, 0, 16) == "asked 16 of its 30 trees"


@pytest.mark.parametrize(
    ("form", "change", "message"),
    [
        ("ola", {"answers": ((0, 0, 0, 0),)}, "answers: expected 4 for each reference row"),
        ("meta-des", {"by_hits": (0,)}, "by_hits 8"),
        ("meta-des", {"confidence": 1 << 29}, "overflow"),
        ("stacked-logistic", {"bias": (0,)}, "for each of 3 classes"),
        ("stacked-logistic", {"weights": ((1 << 20,) * 12,) * 3}, "overflow"),
    ],
)
def test_a_combiner_that_would_overrun_or_overflow_is_refused(form, change, message):
    spec = fit(form, refit=False)
    with pytest.raises((InputError, ValidationError), match=message):
        model_of(spec.model_copy(update={"combiner": spec.combiner.model_copy(update=change)}), 6, 3)


@pytest.mark.parametrize(
    ("pool", "message"),
    [("tree", "2 to 16"), ("tree,tree", "different"), ("tree,ola", "cannot be"), ("svm,tree", "cannot be")],
)
def test_bad_pools(pool, message):
    with pytest.raises(InputError, match=message):
        fit_classifier("majority", **vars(DATA), pool=pool)
