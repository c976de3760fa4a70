import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, make_classification
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

from hifrelay.train import (
    DecisionTableClassifier,
    JRipClassifier,
    MDLDiscretiser,
    PARTClassifier,
    RuleVoteClassifier,
)

CLASSIFIERS = [DecisionTableClassifier, JRipClassifier, PARTClassifier, RuleVoteClassifier]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("estimator", [MDLDiscretiser, *CLASSIFIERS])
def test_scikit_learn_checks(estimator):
    check_estimator(estimator())
    check_dataframe_column_names_consistency(estimator.__name__, estimator())


def test_pipeline_and_grid_search():
    X, y = load_iris(return_X_y=True, as_frame=True)
    vote = RuleVoteClassifier(part=PARTClassifier(), discretise=None)
    pipeline = make_pipeline(MDLDiscretiser().set_output(transform="pandas"), vote)
    grid = {"rulevoteclassifier__part__min_weight": [2, 200]}
    search = GridSearchCV(pipeline, grid, cv=3, scoring="neg_log_loss").fit(X, y)
    assert list(search.best_params_.values()) == [2]
    assert search.best_estimator_.score(X, y) > 0.94


def surfaces(rows=600):
    """An arc is wet soil above 5 A, or any surface with the flag set."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "surface": random.choice(["wet", "dry", "grass"], rows),
            "amps": random.integers(0, 11, rows).astype(float),
            "flag": random.random(rows) < 0.2,
            "noise": pd.Categorical(random.choice([10, 20, 30], rows)),
        }
    )
    return frame, np.where((frame.surface == "wet") & (frame.amps > 5) | frame.flag, "arc", "quiet")


@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_a_frame_of_text_numbers_and_gaps(learner):
    frame, y = surfaces()
    damaged = frame.copy()
    damaged.loc[::23, "amps"] = np.nan
    damaged.loc[::29, "surface"] = None
    fitted = learner().fit(damaged, y)
    assert fitted.nominal_.tolist() == [True, False, True, True]
    assert (fitted.predict(frame) == y).all()
    assert (pickle.loads(pickle.dumps(fitted)).predict_proba(damaged) == fitted.predict_proba(damaged)).all()


def test_a_category_never_seen_meets_no_test():
    frame, y = surfaces()
    assert set(JRipClassifier().fit(frame, y).predict(frame.assign(surface="asphalt", flag=False))) == {
        "quiet"
    }


def test_rules_read_as_the_concept():
    lines = JRipClassifier().fit(*surfaces()).rules_text().splitlines()
    assert [line.split(" (")[0].strip() for line in lines] == [
        "JRip:",
        "if flag is True then arc",
        "if surface is wet and amps > 5.5 then arc",
        "otherwise quiet",
    ]


@pytest.mark.parametrize("nominal", [[0], [True, False], np.array([0]), [-2]])
def test_numbers_can_be_declared_categories(nominal):
    X = np.array([[code, 0] for code in (1, 3, 5)] * 10)
    fitted = DecisionTableClassifier(nominal=nominal).fit(X, X[:, 0] == 3)
    assert fitted.predict([[3, 0], [3.2, 0], [5, 0]]).tolist() == [True, False, False]


def test_text_in_an_array():
    X = np.array([["a", 1.0], ["b", 1.0], [None, 1.0]] * 10, dtype=object)
    y = [0, 1, 2] * 10
    assert DecisionTableClassifier(nominal=[0]).fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize(
    ("estimator", "word"),
    [
        (PARTClassifier(confidence=0.9), "confidence"),
        (PARTClassifier(discretise=True), "discretise"),
        (JRipClassifier(folds=1), "folds"),
        (JRipClassifier(nominal=["absent"]), "absent"),
        (DecisionTableClassifier(max_rows=-1), "max_rows"),
        (RuleVoteClassifier(part=PARTClassifier(min_weight=-1)), "min_weight"),
    ],
)
def test_a_bad_parameter_is_named(estimator, word):
    with pytest.raises(ValueError, match=word):
        estimator.fit(*load_iris(return_X_y=True))


@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_weights_decide_between_conflicting_rows(learner):
    X, y = np.repeat([[0.0], [1.0]], 40, axis=0), np.tile([0, 1], 40)
    weights = np.where(y == X[:, 0], 4.5, 0.25)
    assert learner().fit(X, y, weights).predict([[0], [1]]).tolist() == [0, 1]
    assert learner().fit(X, y, 4.75 - weights).predict([[0], [1]]).tolist() == [1, 0]


def test_groups_stop_the_table_from_learning_records_by_heart():
    records = np.repeat(np.arange(100), 6)
    y = records % 2
    X = np.column_stack([records, y ^ (records % 10 < 2)])
    table = DecisionTableClassifier(nominal=[0, 1])
    assert table.fit(X, y).members_["decision table"].features == (0,)
    assert table.fit(X, y, groups=records).members_["decision table"].features == (1,)


@pytest.mark.parametrize("learner", CLASSIFIERS)
def test_a_size_limit_holds_and_keeps_the_useful_rules(learner):
    X, y = make_classification(3000, 8, n_informative=5, n_classes=4, class_sep=1.5, random_state=0)
    free = learner().fit(X[:2000], y[:2000])
    limit = sum(member.flash_bytes for member in free.members_.values()) * 4 // 5
    bound = learner(max_bytes=limit).fit(X[:2000], y[:2000])
    assert limit / 2 < sum(member.flash_bytes for member in bound.members_.values()) <= limit
    assert bound.score(X[2000:], y[2000:]) > free.score(X[2000:], y[2000:]) - 0.05


def test_table_limits():
    X, y = make_classification(2000, 8, n_informative=5, n_classes=4, random_state=0)
    (table,) = DecisionTableClassifier(max_features=2, max_rows=10).fit(X, y).members_.values()
    assert len(table.features) == 2
    assert 5 < len(table.keys) <= 10


def test_coarse_bins_help_a_small_table():
    X, y = make_classification(6000, 6, n_informative=4, n_classes=4, class_sep=2, random_state=1)
    fine, coarse = (
        cross_val_score(DecisionTableClassifier(max_rows=30, coarse_bins=each), X, y, cv=2).mean()
        for each in (False, True)
    )
    assert coarse > fine + 0.05


def test_the_vote_is_the_mean_of_its_members():
    X, y = make_classification(400, 6, n_informative=4, n_classes=3, random_state=0)
    members = [
        DecisionTableClassifier(),
        JRipClassifier(discretise="ordered"),
        PARTClassifier(discretise="ordered"),
    ]
    mean = np.mean([member.fit(X, y).predict_proba(X) for member in members], axis=0)
    np.testing.assert_allclose(RuleVoteClassifier().fit(X, y).predict_proba(X), mean, atol=2e-4)
