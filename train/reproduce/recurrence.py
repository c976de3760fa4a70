"""Tables II and III of the recurrence-plot paper, its feature ranking, and the trips that it omits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from sklearn.model_selection import train_test_split

from hifrelay.base.errors import ToolError
from hifrelay.base.progress import track
from hifrelay.codegen.features.recurrence import EXTERNAL_CLASS, SCALE, SHIFT
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Differential, Settings
from hifrelay.host.recording import Truth
from hifrelay.sim.dataset import DataSet
from hifrelay.sim.study import load_study
from hifrelay.train.crossval import Fold, make_folds
from hifrelay.train.fitting import Recipe, Trainer
from hifrelay.train.prediction import Predictions, predict
from hifrelay.train.reproduce import Plan, Row
from hifrelay.train.reproduce.simulated import simulated
from hifrelay.train.reproduce.tsfresh_pool import rank_pool
from hifrelay.train.scores.differential_trips import INSIDE, trip_scores
from hifrelay.train.scores.metrics import HIF, classification_scores

TEST_SHARE = 0.3  # unstated, but the paper's accuracies are whole counts of 657 and 345 records
RANKED_RECORDS = 120
RANKS_SHOWN = 5
SLOPE_STEP_PERCENT = 5
EQUAL_CYCLES = 1.5  # as long as the classifier takes
METRICS = ("accuracy", "precision", "recall", "f_measure", "roc_area")
HEADLINES = (0.9924, 0.9826)
# Each of our learners, with the paper's name for it and its METRICS in each stage.
LEARNERS = {
    "forest": ("RF", (0.9924, 0.9924, 0.9924, 0.9924, 0.9994), (0.9797, 0.9803, 0.9797, 0.9794, 0.9997)),
    "knn": ("k-NN", (0.9848, 0.9850, 0.9848, 0.9848, 0.9968), (0.9652, 0.9661, 0.9652, 0.9645, 0.9703)),
    "tree": ("DT", (0.9924, 0.9924, 0.9924, 0.9924, 0.9924), (0.9826, 0.9830, 0.9826, 0.9824, 0.9667)),
    "boosted-trees": (
        "GB",
        (0.9924, 0.9924, 0.9924, 0.9924, 0.9989),
        (0.9681, 0.9694, 0.9681, 0.9674, 0.9992),
    ),
    "adaboost": ("AB", (0.9833, 0.9833, 0.9833, 0.9833, 0.9944), (0.9826, 0.9830, 0.9826, 0.9824, 0.9798)),
    "network": ("MLP", (0.9513, 0.9513, 0.9513, 0.9513, 0.9524), (0.7188, 0.6867, 0.7188, 0.6958, 0.8017)),
}


def reproduce(plan: Plan) -> Iterator[Row]:
    study = load_study("differential", seed=plan.seed, per_class=plan.per_class)
    with simulated(study) as data:
        folds = make_folds(data.truths, plan.folds) if plan.folds else [_split(data.truths)]
        trainers = [Trainer(data, Recipe("two-stage", name)) for name in ("recurrence", "recurrence-paper")]
        models = {}
        for learner in track(LEARNERS, "Comparing the classifiers", len(LEARNERS)):
            (models[learner], ours), (_, theirs) = (_tested(each, learner, folds) for each in trainers)
            yield from _stage_rows(learner, data.truths, ours, theirs)
        yield from _baseline_rows(models["forest"], data, *folds[0])
        yield from _ranking_rows(data, folds[0][0])

    another = {"seed": study.seed + 1, "per_class": plan.per_class}
    with simulated(load_study("differential", only=[EXTERNAL_CLASS], **another)) as data:
        for learner, model in models.items():
            found = trip_scores(model, data, Settings())["classifier"]
            yield from _trip_rows(f"another seed, {LEARNERS[learner][0]}", found)
    with simulated(load_study("differential-wide", **another)) as data:
        found_by = trip_scores(models["forest"], data, Settings())
        yield from _trip_rows("differential-wide, RF", found_by["classifier"])
        yield from _trip_rows("differential-wide, restraint", found_by["restraint"])


def _split(truths: Sequence[Truth]) -> Fold:
    labels = [truth.label for truth in truths]
    size = max(round(TEST_SHARE * len(labels)), len(set(labels)))
    train, test = train_test_split(np.arange(len(labels)), test_size=size, stratify=labels, random_state=0)
    return train, test


def _tested(trainer: Trainer, learner: str, folds: Sequence[Fold]) -> tuple[Model, Predictions]:
    """The first fold's model, and every fold's verdicts on the records that it has not seen."""
    trainer.recipe = replace(trainer.recipe, params={"learner": learner})
    models = [trainer.fit(train) for train, _ in folds]
    parts = [predict(model, trainer.data, test) for model, (_, test) in zip(models, folds, strict=True)]
    return models[0], Predictions.joined(parts)


def stage_scores(predictions: Predictions, truths: Sequence[Truth], stage: int) -> dict[str, Any]:
    """Stage 2 is scored on every fault inside the line. One that stage 1 missed is wrong here too."""
    sides = {name: str(name in INSIDE) if stage == 1 else name for name in predictions.classes}
    names = sorted(set(sides.values()))
    merge = np.array([[sides[each] == name for name in names] for each in predictions.classes])
    kept = np.array([stage == 1 or truths[record].label in INSIDE for record in predictions.records])
    merged = Predictions(
        tuple(names),
        predictions.records[kept],
        merge.argmax(axis=1)[predictions.verdicts[kept]],
        predictions.scores[kept] @ merge,
    )
    return classification_scores(merged, [Truth(sides[truth.label]) for truth in truths])


def _stage_rows(
    learner: str, truths: Sequence[Truth], ours: Predictions, theirs: Predictions
) -> Iterator[Row]:
    name, *claims = LEARNERS[learner]
    for stage, claimed, best in zip(count(1), claims, HEADLINES):
        scores, on_theirs = (stage_scores(each, truths, stage) for each in (ours, theirs))
        wrong = f"{round((1 - scores['accuracy']) * scores['records'])} of {scores['records']:,} wrong"
        for metric, claim in zip(METRICS, claimed, strict=True):
            headline, note = (claim == best, wrong) if metric == "accuracy" else (False, "")
            case = f"stage {stage}, {name}"
            yield Row(case, metric, claim, scores[metric], headline, on_theirs[metric], note)


def _baseline_rows(model: Model, data: DataSet, train: np.ndarray, test: np.ndarray) -> Iterator[Row]:
    """The restraint element as set, and at the lowest slope that holds on the training records."""
    found = trip_scores(model, data, Settings(), test)
    yield from _trip_rows("held out, RF", found["classifier"])
    yield from _trip_rows("held out, restraint", found["restraint"])

    truths = data.truths
    outside = [index for index in train if truths[index].label == EXTERNAL_CLASS]
    for slope in range(round(Differential().high_slope_percent), 101, SLOPE_STEP_PERCENT):
        raised = Differential(slope_percent=slope, high_slope_percent=slope, restraint_cycles=EQUAL_CYCLES)
        settings = Settings(differential=raised)
        if not trip_scores(model, data, settings, outside)["restraint"][EXTERNAL_CLASS]["tripped"]:
            break
    found = trip_scores(model, data, settings, test)
    yield from _trip_rows(f"held out, restraint at {slope}% for {EQUAL_CYCLES} cycles", found["restraint"])


def _trip_rows(case: str, by_class: dict[str, dict[str, Any]]) -> Iterator[Row]:
    for label, trips in sorted(
        by_class.items(), key=lambda item: (item[0] in INSIDE, item[0] == HIF, item[0])
    ):
        note = f"{trips['tripped']:,} of {trips['records']:,}"
        if label in INSIDE and trips["tripped"]:
            note += f"; median {1000 * trips['median_s']:.0f} ms, worst {1000 * trips['worst_s']:.0f} ms"
        yield Row(case, f"{label} tripped", None, trips["rate"], note=note)


def _ranking_rows(data: DataSet, train: np.ndarray) -> Iterator[Row]:
    try:
        shares = rank_pool([data[index] for index in np.sort(train)[:RANKED_RECORDS]])
    except ToolError as error:
        yield Row("tsfresh pool", "importance", None, None, note=str(error))
        return
    yield Row("tsfresh pool", "features", 783, len(shares))
    for rank, (name, share) in enumerate(shares.items(), 1):
        chosen = str(name).startswith(f"cwt_coefficients__coeff_{SHIFT}__w_{SCALE}_")
        if chosen or rank <= RANKS_SHOWN:
            note = f"{name}{', which the paper chose' * chosen}"
            yield Row(f"tsfresh pool, rank {rank}", "importance", None, share, note=note)
