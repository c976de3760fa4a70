"""Section 4 of Qin et al. (2024), on selecting features for series arcs, and what it leaves untested."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from copy import copy
from dataclasses import replace
from typing import Any, get_args

import numpy as np
from sklearn.model_selection import train_test_split

from hifrelay.base.progress import track
from hifrelay.codegen.model import Model
from hifrelay.host.relay import Relay
from hifrelay.sim.appliances import ApplianceName
from hifrelay.sim.dataset import DataSet
from hifrelay.sim.study import load_study
from hifrelay.train.crossval import Fold, make_folds
from hifrelay.train.fitting import Recipe, Trainer
from hifrelay.train.reproduce import Plan, Row
from hifrelay.train.reproduce.arc_features import read_arc_features, recorded_rows
from hifrelay.train.reproduce.simulated import simulated
from hifrelay.train.scores.break_times import Trial, arc_trials, trip_scores

TEST_SHARE = 500 / 1700
FOLDS = 3  # where the paper has no say
EVERY_CYCLE = 1000
LOADS = get_args(ApplianceName)
BEST = Recipe("network", select="pruning:10")
# The paper's Table 4 is not to hand, so mRMR and ReliefF have its counts and no accuracy.
BENCH_CASES = {
    "Fisher, 1 feature": (Recipe("ga-bp", select="fisher:1"), 0.964218),
    "Fisher, 15 features": (Recipe("ga-bp", select="fisher:15"), 0.992467),
    "Fisher-MI, 10 features": (Recipe("ga-bp", select="fisher-mi:10"), 0.996234),
    "mRMR, 13 features": (Recipe("ga-bp", select="mrmr:13"), None),
    "ReliefF, 16 features": (Recipe("ga-bp", select="relieff:16"), None),
    "all features": (Recipe("ga-bp"), None),
    "all features, with no GA": (Recipe("ga-bp", params={"population": 1, "generations": 0}), None),
    "our best: pruning, 10 features, 24 units": (BEST, 0.996234),
}


def reproduce(plan: Plan) -> Iterator[Row]:
    recorded = read_arc_features(plan.data)
    with _simulated("series-arc-paper", plan) as data:
        yield from _bench_rows(data, plan)
    with _simulated("series-arc", plan) as data:
        trainer = Trainer(data, Recipe("network"))
        for name, recipe in (("all features", trainer.recipe), ("pruning, 10 features", BEST)):
            yield from _trip_rows(f"household, {name}", _cross_validated(trainer, data, recipe, plan))
        yield from _unseen_load_rows(trainer, data)
    with _simulated("series-arc-masked", plan) as data:
        trainer = Trainer(data, Recipe("network"))
        yield from _trip_rows("masked, all features", _cross_validated(trainer, data, trainer.recipe, plan))
    yield from recorded_rows(recorded)


def _simulated(name: str, plan: Plan) -> AbstractContextManager[DataSet]:
    return simulated(load_study(name, seed=plan.seed, per_class=plan.per_class))


def _fit(trainer: Trainer, recipe: Recipe, records: np.ndarray) -> Model:
    """Another recipe on the features that `trainer` has computed."""
    other = copy(trainer)
    other.recipe = recipe
    return other.fit(records)


def _bench_rows(data: DataSet, plan: Plan) -> Iterator[Row]:
    """Like the paper, these score single cycles. Unlike it, they keep each run on one side of the split."""
    labels = [truth.label for truth in data.truths]
    train, test = train_test_split(
        np.arange(len(data)), test_size=TEST_SHARE, stratify=labels, random_state=0
    )
    folds = make_folds(data.truths, plan.folds) if plan.folds else [(train, test)]
    recipe = Recipe(steps_per_record=EVERY_CYCLE)
    trainers = [Trainer(data, replace(recipe, features=name)) for name in ("series-arc", "series-arc-paper")]
    for name, (recipe, claim) in track(BENCH_CASES.items(), "Comparing the selectors", len(BENCH_CASES)):
        ours, theirs = (_right_cycles(trainer, recipe, folds) for trainer in trainers)
        note = f"{(~ours).sum():,} of {len(ours):,} cycles wrong"
        headline = claim is not None and "10 features" in name
        yield Row(
            f"bench, {name}", "accuracy", claim, float(ours.mean()), headline, float(theirs.mean()), note
        )


def _right_cycles(trainer: Trainer, recipe: Recipe, folds: Sequence[Fold]) -> np.ndarray:
    offered, right = trainer.steps.template.features, []
    for train, test in folds:
        model, rows = _fit(trainer, recipe, train), trainer.rows(test)
        votes = Relay(model).classify(rows.X[:, [offered.index(feature) for feature in model.features]])[0]
        right.append(votes.argmax(axis=1) == rows.y)
    return np.concatenate(right)


def _cross_validated(trainer: Trainer, data: DataSet, recipe: Recipe, plan: Plan) -> list[Trial]:
    folds = make_folds(data.truths, plan.folds or min(FOLDS, len(data) // 2))
    return [trial for train, test in folds for trial in arc_trials(_fit(trainer, recipe, train), data, test)]


def _unseen_load_rows(trainer: Trainer, data: DataSet) -> Iterator[Row]:
    """A load is left out wherever it runs, also beside another."""
    for load in track(LOADS, "Leaving out each load", len(LOADS)):
        unseen = np.array([load in (truth.kind or "") for truth in data.truths])
        if unseen.any():
            trials = arc_trials(trainer.fit(np.flatnonzero(~unseen)), data, np.flatnonzero(unseen))
            yield from _trip_rows(f"household, {load} left out", trials)


def _trip_rows(case: str, trials: Sequence[Trial]) -> Iterator[Row]:
    def counted(metric: str, share: dict[str, Any], what: str) -> Row:
        note = f"{round(share['rate'] * share['records']):,} of {share['records']:,} {what}"
        return Row(case, metric, None, share["rate"], note=note)

    right = float(np.mean([trial.verdict == trial.truth.label for trial in trials]))
    yield counted("accuracy", {"rate": right, "records": len(trials)}, "records")
    scores = trip_scores(trials)
    for metric, what in (("in_time", "arcs of 2.5 A or more"), ("false_trips", "healthy records")):
        if scores[metric]["records"]:
            yield counted(metric, scores[metric], what)
