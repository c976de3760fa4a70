"""Tables 5 to 10 of "Improving Electrical Fault Detection Using Multiple Classifier Systems"."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from hifrelay.base.progress import track
from hifrelay.codegen.classifiers.ensemble import Ensemble
from hifrelay.host.recording import PHASE_CURRENTS, PHASE_VOLTAGES, Record
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train.crossval import cross_validate, make_folds
from hifrelay.train.data import Data, truths_of
from hifrelay.train.fitting import Recipe, Trainer
from hifrelay.train.noise import NoisyRecords, noisy_table
from hifrelay.train.pool.ensembles import POOLS
from hifrelay.train.prediction import Predictions, accuracy, predict
from hifrelay.train.reproduce import Plan, Row
from hifrelay.train.tables import Column, FeatureTable, read_table

# The paper's accuracy in percent at each level of noise.
SUBSTATION_NOISE = (0, 10_000, 20_000, 30_000, 40_000, 50_000, 60_000)
SUBSTATION = {
    "catboost": (99.80, 99.67, 99.55, 99.50, 99.58, 99.42, 99.22),
    "tree": (74.58, 71.58, 69.10, 66.07, 69.15, 67.42, 67.22),
    "knn": (99.90, 94.40, 88.72, 84.52, 78.75, 75.25, 70.17),
    "lightgbm": (99.85, 99.75, 99.65, 99.55, 99.48, 99.50, 99.20),
    "forest": (99.90, 99.80, 99.58, 99.08, 98.50, 98.02, 97.70),
    "xgboost": (99.83, 99.62, 99.62, 99.62, 99.35, 99.48, 99.17),
    "majority": (99.90, 99.65, 99.50, 99.17, 98.80, 98.40, 97.92),
    "stacked-tree": (99.90, 99.72, 99.78, 99.55, 99.78, 99.55, 99.45),
    "stacked-logistic": (99.90, 99.85, 99.85, 99.72, 99.78, 99.70, 99.60),
    "desp": (99.85, 99.65, 99.52, 99.12, 98.67, 98.78, 98.60),
    "knora-e": (99.85, 99.70, 99.67, 99.48, 99.48, 99.40, 99.33),
    "knora-u": (99.93, 99.80, 99.70, 99.50, 99.58, 99.48, 99.42),
    "mcb": (99.88, 99.98, 98.52, 98.32, 97.15, 97.82, 96.95),
    "meta-des": (99.85, 99.75, 99.75, 99.70, 99.70, 99.65, 99.62),
    "ola": (99.90, 98.72, 97.20, 96.83, 95.55, 95.60, 94.97),
}
FADBF_NOISE = (0, 0.1, 0.3, 0.5, 0.7, 1, 1.3, 1.5)
FADBF = {
    "catboost": (99.40, 97.79, 95.45, 92.16, 89.52, 84.91, 80.53, 77.65),
    "tree": (53.87, 53.79, 53.10, 52.56, 51.67, 48.75, 48.74, 47.46),
    "knn": (72.00, 71.44, 69.91, 68.32, 66.35, 63.96, 61.69, 59.92),
    "lightgbm": (99.83, 99.21, 97.14, 94.16, 90.53, 85.76, 81.63, 78.71),
    "forest": (99.77, 98.45, 95.89, 92.42, 89.19, 84.02, 79.99, 76.85),
    "xgboost": (99.79, 99.10, 97.14, 92.43, 90.83, 86.35, 81.70, 78.87),
    "majority": (99.66, 98.92, 96.65, 93.64, 90.45, 85.80, 81.27, 78.58),
    "stacked-tree": (99.77, 98.75, 95.62, 91.21, 86.52, 80.25, 74.15, 70.55),
    "stacked-logistic": (99.80, 99.23, 97.05, 93.84, 90.76, 85.61, 81.27, 78.34),
    "desp": (98.36, 98.86, 94.27, 90.84, 87.86, 84.77, 80.47, 77.67),
    "knora-e": (99.64, 98.79, 95.69, 91.34, 87.72, 82.41, 77.70, 74.86),
    "knora-u": (99.64, 98.74, 96.28, 92.83, 89.53, 84.95, 80.62, 77.97),
    "mcb": (97.19, 96.24, 93.60, 90.14, 86.10, 80.90, 76.01, 74.15),
    "meta-des": (99.74, 99.02, 96.76, 92.97, 89.54, 83.99, 79.16, 75.90),
    "ola": (96.79, 95.43, 93.02, 89.06, 85.57, 80.08, 75.51, 72.92),
}
BOOSTERS = ("lightgbm", "xgboost", "catboost")
COMBINERS = [method for method in SUBSTATION if method not in POOLS["paper"]]
BEST = "meta-des"
FOLDS = 5  # the first of them is the paper's split of 80 to 20
SAMPLES_PER_RUN, SAMPLE_EVERY_S = 8, 0.01


def reproduce(plan: Plan) -> Iterator[Row]:
    fadbf = read_table(plan.data) if plan.data else None
    yield from _substation_rows(plan)
    for level, noise in enumerate(FADBF_NOISE):
        ours = _accuracies(_trainer(noisy_table(fadbf, noise), plan), plan) if fadbf else {}
        for method, paper in FADBF.items():
            note = _note(method, "on your table") if fadbf else "not run: give the table with --data"
            case = f"FADbF, noise {noise:g}, {method}"
            yield Row(case, "accuracy", round(paper[level] / 100, 4), ours.get(method), note=note)


def _substation_rows(plan: Plan) -> Iterator[Row]:
    study = load_study("substation", seed=plan.seed, per_class=plan.per_class)
    runs = Simulation(study)
    records, samples = _observe(track(runs, "Simulating", len(runs)), runs.classes)
    for level, noise in enumerate(track(SUBSTATION_NOISE, "Sweeping the noise", len(SUBSTATION_NOISE))):
        noisy = NoisyRecords(records, noise, study.seed)
        trainer = _trainer(noisy, plan, study.features)
        ours = _accuracies(trainer, plan)
        theirs = _accuracies(_trainer(noisy_table(samples, noise, study.seed), plan), plan)
        for method, paper in SUBSTATION.items():
            case, note = f"substation, noise {noise:,}, {method}", _note(method)
            headline = noise == SUBSTATION_NOISE[-1] and method in (BEST, "stacked-logistic")
            claim = round(paper[level] / 100, 4)
            row = Row(case, "accuracy", claim, ours.get(method), headline, theirs.get(method), note)
            yield row
            if headline and method == BEST:
                # A fifth of the runs is too few to show an error as small as the paper's.
                error = 1 - accuracy(cross_validate(trainer, plan.folds or FOLDS, method=BEST), noisy)
                note = f"cross-validated over all {len(records):,} runs"
                yield Row(case, "error", round(1 - claim, 4), error, True, note=note)


def _observe(runs: Iterable[Record], classes: Sequence[str]) -> tuple[list[Record], FeatureTable]:
    """What our relay sees of each run, and the paper's table: single samples of 15 channels."""
    records, rows = [], []
    for run in runs:
        channels, every = run.recording.channels, round(SAMPLE_EVERY_S * run.recording.rate_hz)
        roles = [role for role in channels if role not in PHASE_VOLTAGES]
        rows.append(np.array([channels[role][::-every][:SAMPLES_PER_RUN] for role in roles], float))
        # With no range stated, training picks one that holds the noise as well.
        seen = {role: channels[role].copy() for role in (*PHASE_CURRENTS, *PHASE_VOLTAGES)}
        records.append(replace(run, recording=replace(run.recording, channels=seen, full_scale={})))
    labels = np.repeat([float(classes.index(record.truth.label)) for record in records], SAMPLES_PER_RUN)
    group = Column("run", np.repeat(np.arange(len(records), dtype=float), SAMPLES_PER_RUN))
    columns = tuple(map(Column, roles, np.hstack(rows)))
    return records, FeatureTable(Path("substation"), columns, Column("class", labels, tuple(classes)), group)


def _pool() -> tuple[str, ...]:
    if all(map(find_spec, BOOSTERS)):
        return POOLS["paper"]
    return ("boosted-trees", *(method for method in POOLS["paper"] if method not in BOOSTERS))


def _note(method: str, source: str = "") -> str:
    if _pool() == POOLS["paper"] or method in _pool():
        return source
    if method in BOOSTERS:
        return "not run: needs hifrelay[boosters]"
    return "; ".join(filter(None, [source, "boosted-trees stands in for the three boosters"]))


def _trainer(data: Data, plan: Plan, features: str = "default") -> Trainer:
    return Trainer(data, Recipe("majority", features, params={"pool": _pool(), "search": plan.search}))


def _accuracies(trainer: Trainer, plan: Plan) -> dict[str, float]:
    """Of every combiner, and of each member of the pool by itself."""
    folds = make_folds(truths_of(trainer.data), plan.folds or FOLDS)[: plan.folds or 1]
    parts: dict[str, list[Predictions]] = {}
    for train, test in folds:
        models = {method: trainer.fit(train, method) for method in COMBINERS}
        pooled = models["majority"]
        assert isinstance(pooled.classifier, Ensemble)
        models |= {each.name: pooled.replace(classifier=each.classifier) for each in pooled.classifier.pool}
        for method, model in models.items():
            parts.setdefault(method, []).append(predict(model, trainer.data, test))
    return {method: accuracy(Predictions.joined(each), trainer.data) for method, each in parts.items()}
