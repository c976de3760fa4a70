import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from hifrelay.host.recording import Truth
from hifrelay.train.prediction import Predictions
from hifrelay.train.scores.metrics import classification_scores, wilson_interval

CLASSES = ("normal", "hif", "lg")


def drawn(seed, count=200):
    random = np.random.default_rng(seed)
    y = random.choice(3, count, p=[0.5, 0.3, 0.2])
    scores = (random.random((count, 3)) + 0.4 * np.eye(3)[y]).round(1)  # with ties
    predictions = Predictions(CLASSES, np.arange(count), scores.argmax(axis=1), scores)
    return y, predictions, [Truth(CLASSES[label]) for label in y]


@pytest.mark.parametrize("seed", range(3))
def test_scores_equal_scikit_learns(seed):
    y, predictions, truths = drawn(seed)
    found, verdicts = classification_scores(predictions, truths), predictions.verdicts
    weighted = metrics.precision_recall_fscore_support(y, verdicts, average="weighted")[:3]
    areas = [metrics.roc_auc_score(y == label, predictions.scores[:, label]) for label in range(3)]
    assert found["confusion"] == metrics.confusion_matrix(y, verdicts).tolist()
    assert found["kappa"] == pytest.approx(metrics.cohen_kappa_score(y, verdicts))
    assert (found["precision"], found["recall"], found["f_measure"]) == pytest.approx(weighted)
    assert found["roc_area"] == pytest.approx(np.average(areas, weights=np.bincount(y)))
    assert found["hif_success_rate"] == np.mean(verdicts[y == 1] == 1)


@pytest.mark.parametrize(("right", "count"), [(0, 10), (114, 120), (960, 960)])
def test_wilsons_interval_equals_scipys(right, count):
    expected = binomtest(right, count).proportion_ci(method="wilson")
    assert wilson_interval(right / count, count) == pytest.approx(list(expected), abs=1e-6)


def test_intervals_hold_the_true_value_about_as_often_as_they_say():
    true = classification_scores(*drawn(999, 50_000)[1:])
    trials = [classification_scores(*drawn(seed)[1:])["intervals"] for seed in range(100)]
    for name in ("accuracy", "kappa", "f_measure", "roc_area", "hif_success_rate"):
        assert sum(trial[name][0] <= true[name] <= trial[name][1] for trial in trials) >= 89, name


def test_repeats_do_not_narrow_the_intervals():
    _, once, truths = drawn(0)
    single, repeated = (classification_scores(Predictions.joined([once] * n), truths) for n in (1, 10))
    assert repeated["records"] == 200
    for name, interval in single["intervals"].items():
        assert repeated["intervals"][name] == pytest.approx(interval, abs=0.005)


def test_hifs_by_surface_and_current_and_a_class_that_the_model_lacks():
    truths = [
        Truth("hif", surface="grass", fault_current_a=1.0),
        Truth("hif", surface="grass", fault_current_a=1.9),
        Truth("hif", surface="dry_soil", fault_current_a=0.2),
        Truth("inrush"),
    ]
    verdicts = np.array([1, 0, 0, 2])
    found = classification_scores(Predictions(CLASSES, np.arange(4), verdicts, np.eye(3)[verdicts]), truths)
    assert [(key, each["rate"]) for key, each in found["hif_by_surface"].items()] == [
        ("dry_soil", 0),
        ("grass", 0.5),
    ]
    assert {key: each["records"] for key, each in found["hif_by_current"].items()} == {
        "0.1 to 0.3 A": 1,
        "1 to 2 A": 2,
    }
    assert (found["classes"][-1], found["confusion"][-1], found["accuracy"]) == ("inrush", [0, 0, 1, 0], 0.25)
