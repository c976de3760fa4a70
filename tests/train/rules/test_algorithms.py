"""Each algorithm against a slow, literal reading of its paper, or against a worked example."""

from collections import Counter
from itertools import pairwise
from math import log2
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hifrelay.train import DecisionTableClassifier, JRipClassifier, MDLDiscretiser, PARTClassifier
from hifrelay.train.rules import c45, ripper, table
from hifrelay.train.rules.counting import Scratch, tally

seeds = st.integers(0, 10**6)


def unsigned(values):
    return np.array(values, dtype=np.uint32)


def entropy(labels):
    return -sum(n / len(labels) * log2(n / len(labels)) for n in Counter(labels).values())


def literal_cuts(pairs):
    labels, size = [label for _, label in pairs], len(pairs)
    places = [at + 1 for at, (low, high) in enumerate(pairwise(pairs)) if low[0] < high[0]]
    if not places:
        return []

    def remaining(at):
        return round((at * entropy(labels[:at]) + (size - at) * entropy(labels[at:])) / size, 11)

    at = min(places, key=remaining)
    whole, low, high = (len(set(part)) * entropy(part) for part in (labels, labels[:at], labels[at:]))
    delta = log2(3 ** len(set(labels)) - 2) - (whole - low - high)
    if entropy(labels) - remaining(at) <= (log2(size - 1) + delta) / size or len(set(labels)) == 1:
        return []
    return [*literal_cuts(pairs[:at]), (pairs[at - 1][0] + pairs[at][0]) / 2, *literal_cuts(pairs[at:])]


@given(seeds)
def test_cuts_follow_fayyad_and_irani(seed):
    random = np.random.default_rng(seed)
    y = random.integers(0, 4, 120)
    x = np.rint(4 * y + random.normal(0, random.uniform(0.5, 6), 120))
    x[:5] = np.nan
    expected = literal_cuts(sorted(zip(x[5:], y[5:], strict=True)))
    assert MDLDiscretiser().fit(x[:, None], y).cuts_[0].tolist() == expected


def test_a_value_on_a_cut_falls_below_it():
    fitted = MDLDiscretiser().fit([[1]] * 9 + [[3]] * 9, [0] * 9 + [1] * 9)
    np.testing.assert_array_equal(fitted.transform([[2], [2.001], [np.nan]]), [[0], [1], [np.nan]])


@pytest.mark.parametrize(
    "pair", [(1.0, np.nextafter(1.0, 2)), (np.nextafter(1.0, 0), 1.0), (1.6e308, 1.7e308)]
)
@pytest.mark.filterwarnings("ignore:overflow")
def test_neighbouring_and_huge_values_are_told_apart(pair):
    X = np.repeat(pair, 9)[:, None]
    assert PARTClassifier().fit(X, [0] * 9 + [1] * 9).predict(X).tolist() == [0] * 9 + [1] * 9


@given(seeds, st.integers(1, 300), st.integers(1, 200))
def test_tally_counts_dense_and_sparse_columns(seed, levels, size):
    random = np.random.default_rng(seed)
    column, y = unsigned(random.integers(0, levels + 1, 200)), unsigned(random.integers(0, 3, size))
    weights, scratch = random.uniform(0.1, 2, size), Scratch.sized(levels, 3)
    for _ in range(2):  # the second pass finds whatever the first left behind
        rows = unsigned(np.sort(random.permutation(200)[:size]))
        expected = np.zeros((levels + 1, 3))
        np.add.at(expected, (column[rows], y), weights)
        present = np.flatnonzero(expected[:-1].any(axis=1))
        assert tally(column, levels, rows, y, weights, scratch) == len(present)
        assert scratch.present[: len(present)].tolist() == present.tolist()
        np.testing.assert_allclose(scratch.counts[: len(present) + 1], expected[[*present, levels]])


@pytest.mark.parametrize(("rows", "errors"), [(1, 0), (6, 0), (9, 0), (16, 1), (100, 20)])
def test_pessimistic_errors_are_near_the_binomial_limit(rows, errors):
    from scipy.stats import beta

    estimate = c45.leaf_errors(np.array([rows - errors, errors], float), 0.25, NormalDist().inv_cdf(0.75))[2]
    assert estimate / rows == pytest.approx(beta.ppf(0.75, errors + 1, rows - errors), abs=0.006)


def test_part_shares_a_row_that_lacks_a_value():
    X, y = [[0]] * 30 + [[1]] * 10, [0] * 30 + [1] * 10
    np.testing.assert_allclose(PARTClassifier().fit(X, y).predict_proba([[np.nan]]), [[0.75, 0.25]])
    np.testing.assert_allclose(
        PARTClassifier(split_missing=False).fit(X, y).predict_proba([[np.nan]]), [[0, 1]]
    )


def test_part_prunes_a_split_that_explains_nothing():
    X, y = [[0]] * 6 + [[1]] * 9 + [[2]] * 2, [0] * 15 + [0, 1]
    assert len(PARTClassifier(nominal=[0]).fit(X, y).members_["PART"]) == 1


@given(seeds)
def test_table_score_equals_refitting_without_each_group(seed):
    random = np.random.default_rng(seed)
    ids, y = unsigned(random.integers(0, 12, 40)), unsigned(random.integers(0, 3, 40))
    units, weights = unsigned(np.sort(random.integers(0, 20, 40))), random.integers(1, 4, 40) / 2
    default, expected = np.bincount(y, weights).argmax(), 0.0
    for row in range(40):
        others = (ids == ids[row]) & (units != units[row])
        votes = np.bincount(y[others], weights[others], 3)
        winners = np.flatnonzero(votes == votes.max()).tolist() if others.any() else [default]
        expected += weights[row] * (winners == [y[row]])
    counts = table._count(ids, 12, y, weights, 3)[0]
    score = table._held_out_right(ids, counts, np.bincount(y, weights, 3), y, weights, units, np.ones(40))
    assert score == pytest.approx(expected)


def test_best_first_search_crosses_a_plateau():
    X = np.random.default_rng(0).integers(0, 2, (400, 4))
    fitted = DecisionTableClassifier(nominal=range(4)).fit(X, X[:, 1] ^ X[:, 3])
    assert fitted.members_["decision table"].features == (1, 3)


@given(seeds)
def test_ripper_holds_out_a_third_of_each_class_in_whole_groups(seed):
    units = unsigned(np.repeat(np.arange(30), 3))
    positive, ones = unsigned(units < 12), np.ones(90)
    draws = np.random.default_rng(seed).random(90)
    growing, pruning = ripper.hold_out(unsigned(range(90)), positive, ones, units, ones, 3, draws)
    assert (growing + pruning == 1).all()
    assert set(pruning.reshape(30, 3).sum(axis=1)) == {0, 3}
    assert (pruning[:36].sum(), pruning[36:].sum()) == (12, 18)


def test_description_length_by_hand():
    """Of 16 rows 4 are positive. One rule covers three of them and one other row; a second adds nothing."""
    positive, ones = unsigned([1] * 4 + [0] * 12), np.ones(16)
    covers, sizes = unsigned([0, 1, 2, 4, 1]), np.array([4, 1])
    length, kept = ripper.description_length(
        covers, sizes, np.array([1.0, 7.0]), positive, ones, 4.0, 16.0, True
    )
    miss_rate = 2 * 0.75 / 12
    errors = -log2(1 / 4) - 3 * log2(3 / 4) - log2(miss_rate) - 11 * log2(1 - miss_rate)
    assert kept.tolist() == [True, False]
    assert length == pytest.approx(1 + log2(17) + errors)


def test_jrip_finds_a_planted_concept_in_noise_and_nothing_in_pure_noise():
    random = np.random.default_rng(0)
    X = random.integers(0, 3, (2000, 8))
    truth = (X[:, 0] == 1) & (X[:, 1] == 2) | (X[:, 2] == 0) & (X[:, 3] == 0) & (X[:, 4] == 1)
    fitted = JRipClassifier(nominal=range(8)).fit(X, truth ^ (random.random(2000) < 0.05))
    found = [{(test.feature, test.low) for test in rule} for rule in fitted.members_["JRip"].rules]
    assert found[:2] == [{(0, 1), (1, 2)}, {(2, 0), (3, 0), (4, 1)}]
    assert (fitted.predict(X) == truth).mean() > 0.995
    assert len(JRipClassifier().fit(X, random.random(2000) < 0.2).members_["JRip"]) == 1
