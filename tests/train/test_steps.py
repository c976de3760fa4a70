import numpy as np
import pytest

from hifrelay.codegen.features import feature_set
from hifrelay.host.recording import Truth
from hifrelay.train.methods import TrainingSet
from hifrelay.train.rules.evidence import weigh_steps
from hifrelay.train.steps import _sample, _sort_steps


def labels(activity, truth, features="default"):
    """Step n covers n to n + 1 seconds. `#` is active; `e` is labelled as the event, and `q` as quiet."""
    steps = np.zeros(len(activity), [("frame", "u4"), ("classified", "u1")])
    steps["frame"], steps["classified"] = 1 + np.arange(len(steps)), [1 + (c == "#") for c in activity]
    marks = np.full(len(steps), "-")
    event, quiet = _sort_steps(steps, truth, 1, feature_set(features))
    marks[event], marks[quiet] = "e", "q"
    return "".join(marks)


@pytest.mark.parametrize(
    ("activity", "truth", "expected"),
    [
        ("...####...", Truth("load_switching", onset_s=3), "qqqeeeeqqq"),
        ("...####...", Truth("hif", onset_s=3), "qqqeeee---"),
        ("." * 18, Truth("hif", onset_s=3), "qqq------eeeeeeeee"),
        ("." * 7, Truth("hif", onset_s=3), "qqq--ee"),
        (".#..######.", Truth("strike"), "------eeee-"),
        (".....#", Truth("strike"), "eeeeee"),
        ("..##..", Truth("normal"), "eeeeee"),
    ],
)
def test_which_steps_show_the_event(activity, truth, expected):
    assert labels(activity, truth) == expected


@pytest.mark.parametrize("label", ["series_arc", "loose terminal"])
def test_steps_that_stand_alone_are_split_at_the_onset_whatever_the_class_is_called(label):
    assert labels("." * 12, Truth(label, onset_s=3.5), "series-arc") == "qqq-eeeeeeee"


def test_sampling_keeps_the_first_steps():
    kept = _sample(np.arange(100, 200), 16, np.random.default_rng(0))
    assert kept[:4].tolist() == [100, 101, 102, 103]
    assert len(set(kept)) == 16


def rows(records, nominal=None):
    y = np.arange(4 * records) // 4 % 2
    X = np.random.default_rng(0).normal(1000 * y[:, None], [100, 0], (len(y), 2)).round().astype(np.int16)
    return TrainingSet(X, y, 2, None, np.arange(len(y)) // 4, 0, nominal)


def test_few_records_are_blurred_by_their_spread_within_classes():
    data = rows(300)
    blurred = weigh_steps(data, 0.25, None)
    noise = blurred.X - np.tile(data.X, (4, 1))
    assert noise.std(axis=0) == pytest.approx([50, 0], abs=3)
    assert np.array_equal(blurred.y, blurred.groups % 2)


def test_many_records_and_tables_are_not_blurred():
    many, table = rows(301), rows(10, nominal=[])
    weighed = weigh_steps(many, 0.25, None)
    assert weighed.X is many.X
    assert weighed.sample_weight.sum() == 301
    assert weigh_steps(table, 0.25, None) is table
