"""Tables 3 to 12 of "Discrimination of High Impedance Fault in Microgrids" (a rule-based ensemble)."""

from collections.abc import Iterator
from contextvars import Context
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from hifrelay.base.progress import track
from hifrelay.codegen.classifiers import Rules
from hifrelay.codegen.model import Model
from hifrelay.sim.dataset import DataSet
from hifrelay.sim.study import load_study
from hifrelay.train.crossval import fit_folds, predict_folds
from hifrelay.train.fitting import Recipe, Trainer
from hifrelay.train.prediction import Predictions
from hifrelay.train.reproduce import Plan, Row
from hifrelay.train.reproduce.float_baselines import BASELINES, cross_validate_baseline
from hifrelay.train.reproduce.simulated import simulated
from hifrelay.train.scores.metrics import HIF, classification_scores

CLAIM_MARGIN = 0.02
FOLDS = 10
SEED = 3  # the features and defaults were developed on seeds 1 and 2
WORTH_WORKERS = 20  # records a class
MEMBERS = ("decision-table", "jrip", "part")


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
    # The cases with most classifiers start first, so that the cores finish together.
    cases = sorted(CASES, key=lambda case: -len(case.paper))
    # A quick look is over before further processes would have compiled their own code.
    workers = -1 if plan.per_class is None or plan.per_class >= WORTH_WORKERS else 1
    done = Parallel(workers, return_as="generator")(delayed(_quiet_rows)(case, plan) for case in cases)
    by_name = {c.name: rows for c, rows in zip(cases, track(done, "Reproducing", len(cases)), strict=True)}
    for case in CASES:
        yield from by_name[case.name]
    yield _discretisation_gain(by_name[CASES[0].name])


def _quiet_rows(case: Case, plan: Plan) -> list[Row]:
    """An empty context has no progress bars."""
    return Context().run(lambda: list(_case_rows(case, plan)))


def _case_rows(case: Case, plan: Plan) -> Iterator[Row]:
    seed = SEED if plan.seed is None else plan.seed
    study = load_study(case.study, seed=seed, per_class=plan.per_class, snr_db=case.snr_db)
    with simulated(study, workers=1) as data:
        folds = plan.folds or min(FOLDS, study.per_class)
        ours, theirs = (
            {key: _scores(found, data) for key, found in _predictions(case, data, features, folds)}
            for features in ("default", "paper")
        )
    for method, figures in case.paper.items():
        for discretised, paper in zip((False, True), figures, strict=True):
            if paper:
                key = method, discretised
                yield from _rows(case, *key, paper, ours[key], theirs[key])


def _predictions(
    case: Case, data: DataSet, features: str, folds: int
) -> Iterator[tuple[tuple[str, bool], Predictions]]:
    """As in the paper, the single rule learners are the ensemble's own members."""
    trainer = Trainer(data, Recipe(features=features))
    for discretised in (False, True) if case.paper["vote"][0] else (True,):
        fitted = fit_folds(trainer, folds, method="vote" if discretised else "vote-raw")
        for method in case.paper:
            if method in BASELINES:
                found = cross_validate_baseline(trainer, method, discretised, folds)
            else:
                found = predict_folds(data, [(_part_of(model, method), test) for model, test in fitted])
            yield (method, discretised), found


def _part_of(model: Model, method: str) -> Model:
    assert isinstance(model.classifier, Rules)
    return (
        model if method == "vote" else model.replace(classifier=model.classifier.alone(MEMBERS.index(method)))
    )


def _rows(
    case: Case,
    method: str,
    discretised: bool,
    paper: tuple[float, float],
    ours: dict[str, Any],
    theirs: dict[str, Any],
) -> Iterator[Row]:
    claims = {"accuracy": paper[0] / 100, "hif_success_rate": paper[1] / 100}
    if case == CASES[0] and method == "vote":
        claims |= INDICES[discretised]
    name = f"{case.name}, {method}, {'discretised' if discretised else 'raw'}"
    for metric, claim in claims.items():
        notes = ["float, on each record's last step"] * (method in BASELINES)
        notes += ["does not hold with its features"] * (theirs[metric] < claim - CLAIM_MARGIN)
        notes += ["not reached with ours"] * (round(ours[metric], 3) < round(claim, 3))
        headline = method == "vote" and case.snr_db is None and metric not in INDICES[True]
        headline &= discretised or case.study != "microgrid-weather"
        yield Row(name, metric, claim, ours[metric], headline, theirs[metric], "; ".join(notes))
    if case.snr_db is not None:
        metric = "hif_success_rate_from_1_a"
        yield Row(name, metric, None, ours[metric], False, theirs[metric], "faults of 1 A or more")


def _scores(predictions: Predictions, data: DataSet) -> dict[str, Any]:
    truths = data.truths
    strong = np.array([truth.label == HIF and (truth.fault_current_a or 0) >= 1 for truth in truths])
    found = predictions.verdicts[strong[predictions.records]] == predictions.classes.index(HIF)
    rate = float(found.mean()) if len(found) else None
    return classification_scores(predictions, truths) | {"hif_success_rate_from_1_a": rate}


def _discretisation_gain(rows: list[Row]) -> Row:
    """The paper's central claim is that discretising first adds 3.75 points."""
    raw, binned = (row for row in rows if row.metric == "accuracy" and f"{CASES[0].name}, vote" in row.case)
    gains = {
        key: getattr(binned, key) - getattr(raw, key) for key in ("paper", "ours", "ours_paper_features")
    }
    holds = max(gains["ours"], gains["ours_paper_features"]) > gains["paper"] - CLAIM_MARGIN
    note = "" if holds else "does not hold with either feature set"
    return replace(binned, metric="accuracy_gain_from_discretisation", headline=False, note=note, **gains)
