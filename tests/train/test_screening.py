import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.host.relay import Relay
from hifrelay.train import shipped
from hifrelay.train.methods import fit_classifier

CLASSES = ("normal", "hif", "load_switching", "intermittent_arc")


def examples(count, seed):
    """An arc shows only in the sum of six features. A seventh tells the two kinds on each side apart."""
    X = np.random.default_rng(seed).integers(-100, 100, (count, 7))
    return X, (X[:, :6].sum(axis=1) > 0) + 2 * (X[:, 6] > 0)


@pytest.fixture(scope="module")
def model():
    classifier = fit_classifier("screened-vote", *examples(4000, 0), 4, classes=CLASSES, max_bytes=3000)
    template = shipped.template()
    return template.replace(features=template.features[:7], classes=CLASSES, classifier=classifier)


def test_the_screen_adds_up_weak_signs_that_the_vote_cannot(model):
    X, y = examples(3000, 1)
    plain = model.replace(classifier={"kind": "rules", "voters": model.classifier.voters})
    screened, alone = (np.mean(Relay(each).classify(X)[0].argmax(axis=1) == y) for each in (model, plain))
    assert screened > 0.92 > alone + 0.05


def test_the_c_multiplies_the_odds_of_the_rules_as_they_are_worded(model):
    X, _ = examples(200, 2)
    screen, (votes, fired) = model.classifier.screen, Relay(model).classify(X)
    holds = np.ones((len(X), len(screen.scores)), bool)
    for rule in range(len(screen.scores)):
        for each in screen.conditions(rule):
            low, high = (
                (-np.inf if each.min is None else each.min),
                (np.inf if each.max is None else each.max),
            )
            holds[:, rule] &= (low <= X[:, each.feature]) & (X[:, each.feature] <= high)
    assert (holds.sum(axis=1) == len(screen.trees)).all()
    odds = np.where(holds, [screen.odds(rule) for rule in range(len(screen.scores))], 1)
    total = odds.prod(axis=1)
    assert (votes[:, 1] + votes[:, 3]) / 32768 == pytest.approx(total / (1 + total), abs=0.002)
    strongest = np.where(total > 1, odds.max(axis=1), odds.min(axis=1))
    assert [screen.odds(rule) for rule in fired[:, -1]] == pytest.approx(strongest)
    assert list(screen.holding(X[0].tolist())) == np.flatnonzero(holds[0]).tolist()


def test_it_needs_an_arc_class():
    with pytest.raises(InputError, match="needs waveform records of hif"):
        fit_classifier("screened-vote", *examples(50, 0), 4, classes=("a", "b", "c", "d"))
