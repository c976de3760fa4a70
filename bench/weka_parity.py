"""`python -m bench.weka_parity FOLDER`: our learners beside WEKA's on the same folds of each ARFF table."""

import argparse
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from sklearn.model_selection import RepeatedStratifiedKFold

from bench.weka import Weka, running_weka
from hifrelay.cli.output import note, print_json, print_table
from hifrelay.train.rules.discretiser import MDLDiscretiser
from hifrelay.train.rules.jrip import JRipClassifier
from hifrelay.train.rules.part import PARTClassifier
from hifrelay.train.rules.table import DecisionTableClassifier
from hifrelay.train.rules.vote import RuleVoteClassifier
from hifrelay.train.tables import read_table

if TYPE_CHECKING:
    from hifrelay.train.rules.base import RuleClassifier

METHODS = ("decision-table", "jrip-raw", "jrip-nominal", "part-raw", "part-nominal", "vote-nominal")


@dataclass(frozen=True)
class Score:
    """Accuracies are in percent of all test rows; rule counts are means over the folds."""

    method: str
    table: str
    rows: int
    ours: float
    weka: float
    our_rules: float
    weka_rules: float


@dataclass(frozen=True)
class Parity:
    cuts: int
    columns_cut_differently: int
    scores: list[Score]


def our_learner(method: str, nominal: list[bool], seed: int) -> "RuleClassifier":
    family, _, bins = method.partition("-")
    discretise = "nominal" if bins == "nominal" else None
    if family == "jrip":
        return JRipClassifier(discretise=discretise, nominal=nominal, random_state=seed)
    if family == "vote":
        return RuleVoteClassifier(discretise=discretise, nominal=nominal, random_state=seed)
    if family == "part":
        return PARTClassifier(discretise=discretise, nominal=nominal)
    return DecisionTableClassifier(nominal=nominal)


def compare(paths: Sequence[Path], repeats: int, methods: Sequence[str] = METHODS) -> Parity:
    cuts, different, scores = 0, 0, []
    with running_weka() as weka:
        for path in paths:
            note(f"{path.name}...")
            table = read_table(path)
            X, y = np.column_stack([column.values for column in table.columns]), table.y
            nominal = [bool(column.levels) for column in table.columns]
            folds = list(_training_masks(y, repeats))
            weka.load(path)
            for train in folds:
                ours, theirs = MDLDiscretiser(nominal=nominal).fit(X[train], y[train]).cuts_, weka.cuts(train)
                cuts += sum(map(len, theirs))
                different += sum(mine.tolist() != other for mine, other in zip(ours, theirs, strict=True))
            scores += [_score(weka, method, path.stem, X, y, nominal, folds) for method in methods]
    return Parity(cuts, different, scores)


def _training_masks(y: np.ndarray, repeats: int) -> Iterator[np.ndarray]:
    splits = min(10, int(np.bincount(y).max()))
    with warnings.catch_warnings(action="ignore"):  # some classes have fewer rows than there are folds
        pairs = list(RepeatedStratifiedKFold(n_splits=splits, n_repeats=repeats, random_state=1).split(y, y))
    return (np.isin(np.arange(len(y)), train) for train, _ in pairs)


def _score(
    weka: Weka,
    method: str,
    name: str,
    X: np.ndarray,
    y: np.ndarray,
    nominal: list[bool],
    folds: list[np.ndarray],
) -> Score:
    right, rules = np.zeros(2), np.zeros(2)
    for seed, train in enumerate(folds):
        ours, theirs = (
            our_learner(method, nominal, seed).fit(X[train], y[train]),
            weka.fit(method, train, seed),
        )
        right += (np.array([ours.predict(X[~train]), theirs.probabilities.argmax(axis=1)]) == y[~train]).sum(
            axis=1
        )
        rules += [sum(map(len, ours.members_.values())), theirs.rules]
    tested = sum((~train).sum() for train in folds)
    return Score(method, name, len(y), *(100 * right / tested).tolist(), *(rules / len(folds)).tolist())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.weka_parity", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the .arff tables")
    parser.add_argument("--repeats", type=int, default=10, help="of stratified 10-fold cross-validation")
    parser.add_argument("--json", action="store_true", help="print one JSON value")
    arguments = parser.parse_args()
    if not (paths := sorted(arguments.folder.glob("*.arff"))):
        parser.error(f"{arguments.folder}: has no .arff file")
    parity = compare(paths, arguments.repeats)
    if arguments.json:
        print_json(asdict(parity))
        return
    for method in METHODS:
        scores = [score for score in parity.scores if score.method == method]
        figures = np.array([[s.ours, s.weka, s.ours - s.weka, s.our_rules, s.weka_rules] for s in scores])
        names = [*((score.table, score.rows) for score in scores), ("mean", "")]
        lines = zip(names, [*figures, figures.mean(axis=0)], strict=True)
        print_table(
            ("table", "rows", "ours %", "WEKA %", "lead", "our rules", "WEKA rules"),
            ((*name, *(f"{figure:.1f}" for figure in line)) for name, line in lines),
            method,
        )
    print(f"\n{parity.cuts} cut points; {parity.columns_cut_differently} columns are cut differently")


if __name__ == "__main__":
    main()
