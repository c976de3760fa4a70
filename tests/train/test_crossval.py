import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.host.recording import Truth
from hifrelay.train.crossval import cross_validate, make_folds
from hifrelay.train.fitting import Recipe, Trainer
from hifrelay.train.prediction import accuracy, predict
from hifrelay.train.tables import read_table


def test_folds_are_stratified_and_each_repeat_tests_every_record_once():
    folds = make_folds([Truth("a")] * 20 + [Truth("b")] * 10, 5, repeats=2)
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(30))
        assert ((test < 20).sum(), (test >= 20).sum()) == (4, 2)
    first, second = (np.concatenate([test for _, test in part]) for part in (folds[:5], folds[5:]))
    assert sorted(first) == sorted(second) == list(range(30))
    assert first.tolist() != second.tolist()


def test_a_group_stays_in_one_fold():
    truths = [Truth("ab"[n % 2], str(n // 3) if n < 24 else None) for n in range(30)]
    for train, test in make_folds(truths, 4):
        assert {truths[n].group for n in train} & {truths[n].group for n in test} <= {None}


@pytest.mark.parametrize("folds", [1, 4])
def test_impossible_fold_counts_are_refused(folds):
    with pytest.raises(InputError, match="at most 3"):
        make_folds([Truth("a"), Truth("b")] * 3, folds)


def test_nothing_of_a_test_fold_reaches_training(tmp_path):
    random = np.random.default_rng(0)
    lines = [",".join(map(str, row)) + f",{random.choice(['x', 'y'])}" for row in random.random((300, 4))]
    (tmp_path / "noise.csv").write_text("\n".join(["a,b,c,d,label", *lines]))
    table = read_table(tmp_path / "noise.csv")
    trainer = Trainer(table, Recipe("knn", params={"n_neighbors": 1}))
    assert accuracy(predict(trainer.fit(), table), table) > 0.9
    assert accuracy(cross_validate(trainer, 2), table) < 0.6
