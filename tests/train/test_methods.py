import numpy as np
import pytest
from sklearn.datasets import make_classification

from hifrelay.base.errors import CheckError, InputError
from hifrelay.train import PARTClassifier
from hifrelay.train.methods import METHODS, fit_classifier
from hifrelay.train.rules import lowering


@pytest.fixture(scope="module")
def rows():
    X, y = make_classification(600, 6, n_informative=4, n_classes=3, class_sep=2, random_state=0)
    return np.rint(100 * X).astype(np.int16), y


@pytest.mark.parametrize(
    "method", [name for name, each in METHODS.items() if ".rules.device:" in each.target]
)
def test_every_rule_method_learns_and_keeps_a_slot_for_absent_classes(method, rows):
    X, y = rows
    classifier = fit_classifier(method, X, 2 * y, class_count=6)
    for voter in classifier.voters:
        votes = np.array([outcome.votes for outcome in voter.outcomes])
        assert votes.shape[1] == 6
        assert not votes[:, 1::2].any()
        assert sum(outcome.covered for outcome in voter.outcomes) == 600
        assert sum(outcome.correct for outcome in voter.outcomes) > 480


def test_the_seed_fixes_the_model(rows):
    first, again, other = (fit_classifier("jrip-raw", *rows, 3, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_the_budget_holds_and_the_limit_is_refused():
    random = np.random.default_rng(0)
    X, y = random.integers(-99, 99, (1500, 4)), random.integers(0, 40, 1500)
    assert 5000 < fit_classifier("part-raw", X, y, 40, max_bytes=6000).flash_bytes <= 6000
    with pytest.raises(InputError, match="the limit is 32 KiB"):
        fit_classifier("part-raw", X, y, 40, max_bytes=10**6)


def test_a_lowering_that_changes_a_decision_is_refused(rows, monkeypatch):
    X, y = rows[0].astype(float), rows[1]
    fitted, exact = PARTClassifier().fit(X, y), lowering._condition
    monkeypatch.setattr(lowering, "_condition", lambda test: exact(test._replace(high=test.high + 30)))
    with pytest.raises(CheckError, match=r"PART: .* training rows differently"):
        lowering.lower(fitted, X, y, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("forrest", [[1]], [0], 1), "not one of vote"),
        (("vote", [[1.5]], [0], 1), "expected integers"),
        (("vote", [[1]], [1], 1), "class indices"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        fit_classifier(*arguments)
