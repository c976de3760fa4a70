"""Tables 3 to 12 of "Discrimination of High Impedance Fault in Microgrids" (a rule-based ensemble)."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hifrelay.base.progress import track
from hifrelay.sim.dataset import DataSet, write_dataset
from hifrelay.sim.parallel import simulate
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train.crossval import cross_validate
from hifrelay.train.fitting import Recipe, Trainer
from hifrelay.train.float_baselines import BASELINES, cross_validate_baseline
from hifrelay.train.metrics import HIF, classification_scores
from hifrelay.train.prediction import Predictions
from hifrelay.train.reproduce import Plan, Row

CLAIM_MARGIN = 0.02


@dataclass(frozen=True)
class Case:
    """`paper` maps a classifier to its accuracy and HIF success rate, without and with discretisation."""

    name: str
    study: str
    snr_db: float | None
    paper: dict[str, tuple[tuple[float, float] | None, tuple[float, float]]]


CASES = (
    Case(
        "microgrid (Tables 3-7)",
        "microgrid",
        None,
        {
            "decision-table": ((87.5, 83.3), (91.25, 85.8)),
            "jrip": ((88.75, 85), (92.5, 87.5)),
            "part": ((91.25, 90), (93.75, 91.6)),
            "svm": ((87.9, 85), (91.5, 86.6)),
            "mlp": ((90, 86.6), (92.7, 88.3)),
            "vote": ((95, 93.3), (98.75, 95)),
        },
    ),
    Case("IEEE 13 (Tables 8-10)", "ieee13", None, {"vote": ((93.4, 94.2), (95.8, 96.6))}),
    Case(
        "varying irradiance (Table 11)",
        "microgrid-weather",
        None,
        {
            "decision-table": ((85.2, 80), (89, 84.2)),
            "jrip": ((86.25, 82.5), (90, 86.6)),
            "part": ((90, 87.5), (92, 90.8)),
            "vote": ((92.7, 90), (96.3, 94.2)),
        },
    ),
    Case("50 dB (Table 12)", "microgrid", 50, {"vote": (None, (95.5, 92))}),
    Case("40 dB (Table 12)", "microgrid", 40, {"vote": (None, (93.75, 91))}),
    Case("20 dB (Table 12)", "microgrid", 20, {"vote": (None, (92.5, 88))}),
)
# The microgrid ensemble's other indices, from section 7.2.3.
INDICES = {
    False: {"kappa": 0.9429, "f_measure": 0.952, "roc_area": 0.996},
    True: {"kappa": 0.9857, "f_measure": 0.987, "roc_area": 1.0},
}


def reproduce(plan: Plan) -> Iterator[Row]:
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as folder:
        for case in track(CASES, "Reproducing the tables", len(CASES)):
            study = load_study(case.study, seed=plan.seed, per_class=plan.per_class, snr_db=case.snr_db)
            path = Path(folder) / "study.hifdata"
            write_dataset(path, study, simulate(Simulation(study)))
            rows += _case_rows(case, DataSet(path), plan.folds or 10)
    yield from rows
    yield from _discretisation_gain(rows)


def _case_rows(case: Case, data: DataSet, folds: int) -> Iterator[Row]:
    trainers = [Trainer(data, Recipe(features=name)) for name in ("default", "paper")]
    for method, figures in case.paper.items():
        for discretised, paper in zip((False, True), figures, strict=True):
            if paper is None:
                continue
            predictions = [_predict(trainer, method, discretised, folds) for trainer in trainers]
            ours, theirs = (_scores(each, data) for each in predictions)
            claims = {"accuracy": paper[0] / 100, "hif_success_rate": paper[1] / 100}
            if case is CASES[0] and method == "vote":
                claims |= INDICES[discretised]
            name = f"{case.name}, {method}, {'discretised' if discretised else 'raw'}"
            for metric, claim in claims.items():
                notes = ["float, on each record's last step"] * (method in BASELINES)
                notes += ["does not hold with its features"] * (theirs[metric] < claim - CLAIM_MARGIN)
                notes += ["not reached with ours"] * (ours[metric] < claim - 1e-9)
                headline = method == "vote" and case.snr_db is None and metric not in INDICES[True]
                headline &= discretised or case.study != "microgrid-weather"
                yield Row(name, metric, claim, ours[metric], headline, theirs[metric], "; ".join(notes))
            if case.snr_db is not None:
                metric = "hif_success_rate_from_1_a"
                yield Row(name, metric, None, ours[metric], False, theirs[metric], "faults of 1 A or more")


def _predict(trainer: Trainer, method: str, discretised: bool, folds: int) -> Predictions:
    if method in BASELINES:
        return cross_validate_baseline(trainer, method, discretised, folds)
    return cross_validate(trainer, folds, method=method if discretised else f"{method}-raw")


def _scores(predictions: Predictions, data: DataSet) -> dict[str, Any]:
    truths = data.truths
    strong = np.array([truth.label == HIF and (truth.fault_current_a or 0) >= 1 for truth in truths])
    found = predictions.verdicts[strong[predictions.records]] == predictions.classes.index(HIF)
    rate = float(found.mean()) if len(found) else None
    return classification_scores(predictions, truths) | {"hif_success_rate_from_1_a": rate}


def _discretisation_gain(rows: list[Row]) -> Iterator[Row]:
    """The paper's central claim is that discretising first adds 3.75 points."""
    raw, binned = (row for row in rows if row.metric == "accuracy" and f"{CASES[0].name}, vote" in row.case)
    gains = {
        key: getattr(binned, key) - getattr(raw, key) for key in ("paper", "ours", "ours_paper_features")
    }
    holds = max(gains["ours"], gains["ours_paper_features"]) > gains["paper"] - CLAIM_MARGIN
    note = "" if holds else "does not hold with either feature set"
    yield replace(binned, metric="accuracy_gain_from_discretisation", headline=False, note=note, **gains)
