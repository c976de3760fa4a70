import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.feature_selection import f_classif
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.estimator_checks import check_estimator

from hifrelay.codegen.model import load_model
from hifrelay.train import FisherMISelector, FisherSelector, MRMRSelector, PruningSelector, ReliefFSelector

QUICK_MI = {"estimator": GaussianNB(), "random_state": 0}


def copies(rows=400):
    """Column 0 tells most, 1 is nearly its copy, 2 tells less but is new, and the rest are noise."""
    random = np.random.default_rng(0)
    y, X = np.arange(rows) % 2, random.standard_normal((rows, 6))
    X[:, 0] += 2 * y
    X[:, 1] = X[:, 0] + 0.2 * X[:, 1]
    X[:, 2] += 1.4 * y
    return X, y


def write_table(path, X, y):
    header = ",".join([*(f"x{k}" for k in range(X.shape[1])), "class"])
    np.savetxt(path, np.column_stack([X, y]), "%.5g", ",", header=header, comments="")
    return path


def test_fisher_scores_are_anovas_f_without_its_degrees_of_freedom():
    X, y = load_iris(return_X_y=True)
    assert FisherSelector().fit(X, y).scores_ == pytest.approx(f_classif(X, y)[0] * 2 / 147)


def test_mrmr_follows_its_definition():
    random = np.random.default_rng(3)
    y = random.integers(3, size=600)
    X = np.where(
        random.random((600, 7)) < np.linspace(0.2, 0.6, 7), y[:, None], random.integers(4, size=(600, 7))
    )
    X[:, 5] = np.where(random.random(600) < 0.95, X[:, 6], 0)
    chosen = []
    while len(chosen) < 5:
        merits = {
            k: mutual_info_score(X[:, k], y)
            - np.mean([mutual_info_score(X[:, k], X[:, c]) for c in chosen] or 0)
            for k in range(7)
            if k not in chosen
        }
        chosen.append(max(merits, key=merits.get))
    assert MRMRSelector(5, categorical=[True] * 7).fit(X, y).selected_.tolist() == chosen


@pytest.mark.parametrize("column", [[0] * 90 + [1] * 10, [0] * 10 + [1] * 90, [0] * 50 + [7] * 50])
def test_binning_keeps_two_values_apart(column):
    share = np.mean(np.array(column) == 0)
    entropy = -share * np.log(share) - (1 - share) * np.log(1 - share)
    assert MRMRSelector(1).fit(np.c_[column], column).scores_ == pytest.approx([entropy])


def test_relieff_follows_kononenkos_loop():
    random = np.random.default_rng(4)
    y, X = random.choice(3, 60, p=[0.5, 0.3, 0.2]), random.random((60, 4))
    X[:, 0] += y
    X[:, 3] = random.integers(3, size=60)
    groups, shares, expected = np.arange(60) // 3, np.bincount(y) / 60, np.zeros(4)
    for row in range(60):
        differences = np.abs(X - X[row]) / np.ptp(X, axis=0)
        differences[:, 3] = differences[:, 3] > 0
        for label in range(3):
            others = differences[(y == label) & (groups != groups[row])]
            nearest = others[np.argsort(others.sum(axis=1))[:4]].mean(axis=0)
            expected += nearest * (-1 if label == y[row] else shares[label] / (1 - shares[y[row]])) / 60
    selector = ReliefFSelector(categorical=[False, False, False, True], n_neighbors=4)
    assert selector.fit(X, y, groups).scores_ == pytest.approx(expected)


@pytest.mark.parametrize(
    "selector", [MRMRSelector(2), FisherMISelector(2, **QUICK_MI), PruningSelector(2, random_state=0)]
)
def test_a_copy_fools_fisher_and_not_those_that_weigh_redundancy(selector):
    assert set(FisherSelector(2).fit(*copies()).selected_) == {0, 1}
    assert set(selector.fit(*copies()).selected_) in ({0, 2}, {1, 2})


def test_fisher_mi_stops_where_accuracy_first_peaks():
    selector = FisherMISelector(2, **QUICK_MI).fit(*copies())
    best = [
        size for size, score in selector.accuracies_.items() if score == max(selector.accuracies_.values())
    ]
    assert list(selector.accuracies_) == [3, 4, 5, 6]
    assert selector.rough_.tolist() == np.argsort(-selector.scores_)[: best[0]].tolist()


@pytest.mark.parametrize("selector", [ReliefFSelector(2, random_state=0), PruningSelector(2, random_state=0)])
def test_two_features_that_tell_only_together_are_found(selector):
    X = np.random.default_rng(5).standard_normal((400, 5))
    assert set(selector.fit(X, X[:, 1] * X[:, 3] > 0).selected_) == {1, 3}


@pytest.mark.parametrize(
    "kind", [FisherSelector, MRMRSelector, ReliefFSelector, FisherMISelector, PruningSelector]
)
def test_categories_gaps_and_constants(kind):
    """The class is whether the category is the middle one, which no line through its number shows."""
    random = np.random.default_rng(6)
    X = np.c_[np.full(150, 0.1), np.full(150, np.nan), random.random(150), np.arange(150) % 3]
    X[::10, 2:] = np.nan
    selector = kind(1, categorical=[False, False, False, True]).fit(X, np.arange(150) % 3 == 1)
    assert selector.get_support(indices=True).tolist() == [3]


@pytest.mark.parametrize(
    "selector",
    [
        FisherSelector(),
        MRMRSelector(),
        ReliefFSelector(random_state=0),
        FisherMISelector(**QUICK_MI),
        pytest.param(PruningSelector(random_state=0), marks=pytest.mark.slow),
    ],
)
def test_scikit_learns_own_checks(selector):
    check_estimator(selector, on_skip=None)


@pytest.mark.parametrize(
    ("name", "method"),
    [("fisher", "tree"), ("fisher-mi", "ga-bp"), ("mrmr", "knn"), ("relieff", "forest"), ("pruning", "jrip")],
)
def test_train_keeps_only_what_is_selected(cli, tmp_path, name, method):
    table, model = write_table(tmp_path / "t.csv", *copies(200)), tmp_path / "m.json"
    done = cli("train", table, "--out", model, "--method", method, "--select", f"{name}:2", "--json")
    assert [feature.name for feature in load_model(model).features] == done.json["selected"]
    assert len(done.json["selected"]) == 2 and set(done.json["selected"]) < {"x0", "x1", "x2"}


def test_cross_validation_selects_inside_each_fold(cli, tmp_path):
    """Among 2,000 columns of noise, selecting on all 40 rows first would score over 80%."""
    X, y = np.random.default_rng(7).standard_normal((40, 2000)), np.arange(40) % 2
    leaky = write_table(tmp_path / "leaky.csv", FisherSelector(10).fit_transform(X, y), y)
    options = ("--folds", 2, "--method", "ga-bp", "--json")
    assert cli("evaluate", leaky, *options).json["accuracy"] > 0.8
    honest = cli("evaluate", write_table(tmp_path / "noise.csv", X, y), "--select", "fisher", *options)
    assert honest.json["accuracy"] < 0.66


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fischer", "not one of fisher,"),
        ("mrmr:0", "after the colon"),
        ("mrmr:x", "after the colon"),
        ("mrmr:7", "only 6"),
    ],
)
def test_a_bad_selection_is_refused(cli, tmp_path, text, message):
    done = cli(
        "train", write_table(tmp_path / "t.csv", *copies(20)), "--out", tmp_path / "m", "--select", text
    )
    assert done.status == 2 and message in done.err
