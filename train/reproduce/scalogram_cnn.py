"""Section 5 of the scalogram paper: fault type in both modes under noise, and here the zone too."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.base.progress import track
from hifrelay.codegen.model import QUIET_CLASS, Model
from hifrelay.host.recording import Record, Truth
from hifrelay.host.relay import Relay
from hifrelay.sim.events.zones import ZONE_MARK
from hifrelay.sim.study import load_study
from hifrelay.train.data import truths_of
from hifrelay.train.networks.cnn import Design, fit_cnn, require_torch
from hifrelay.train.networks.quantising import FloatNetwork, quantise
from hifrelay.train.noise import with_noise
from hifrelay.train.prediction import predict
from hifrelay.train.reproduce import Plan, Row, scalogram_images
from hifrelay.train.reproduce.simulated import simulated
from hifrelay.train.steps import extract_steps

CLAIMS = {"islanded": 0.989, "connected": 0.971}
MODE_NAMES = {"islanded": "islanded", "connected": "grid-connected"}
HEADLINE_DB = 30
TRAINING_DB = (20, 30, 40)
SWEEP_DB = (20, 25, 40)
NOISELESS_DB = 200
OWN_STEPS = 3  # too few for a fault's record to lend its quiet image to the healthy class
THREE_PHASE = ("abc", "abcg")

Names = NDArray[np.str_]


@dataclass(frozen=True)
class Marks:
    """Which of some faults were named rightly, in each sense. A fault called healthy is wrong in all."""

    exact_type: NDArray[np.bool_]
    type: NDArray[np.bool_]  # with the three-phase pair as one
    zone: NDArray[np.bool_]
    three_phase: NDArray[np.bool_]  # which of the faults are of that pair

    @classmethod
    def of(cls, labels: Names, named: Names) -> "Marks":
        (types, _, zones), (named_types, _, named_zones) = (
            np.char.partition(names, ZONE_MARK).T for names in (labels, named)
        )
        exact, pair = types == named_types, np.isin(types, THREE_PHASE)
        return cls(exact, exact | (pair & np.isin(named_types, THREE_PHASE)), zones == named_zones, pair)


def reproduce(plan: Plan) -> Iterator[Row]:
    """The test records are simulated apart from the training ones, so no noisy copy crosses the split."""
    if plan.folds:
        raise InputError("--folds: this paper has one split, and no folds")
    require_torch()
    study = load_study("zones", NOISELESS_DB, seed=plan.seed, per_class=plan.per_class)
    batches = max(Design.batches * study.per_class // load_study("zones").per_class, 50)
    with simulated(study) as training, simulated(study.model_copy(update={"seed": study.seed + 1})) as test:
        copies = [_noisy(training, snr_db, 2 * study.seed) for snr_db in TRAINING_DB]
        network, model = _train(copies, batches, study.seed)
        noisy = _noisy(test, HEADLINE_DB, 2 * study.seed + 1)
        named = _named(model, noisy)
        baseline = _named_by_voltages(copies, noisy, model.classes, batches, study.seed)
        yield from _headline_rows(test.truths, named, baseline)
        yield from _rounding_rows(network, model, noisy)
        for snr_db in SWEEP_DB:
            yield from _sweep_rows(
                test.truths, _named(model, _noisy(test, snr_db, 2 * study.seed + 1)), snr_db
            )


def _noisy(records: Sequence[Record], snr_db: int, seed: int) -> Sequence[Record]:
    copy = with_noise(records, snr_db, 1000 * seed + snr_db)
    assert isinstance(copy, Sequence)
    return copy


def _train(copies: Sequence[Sequence[Record]], batches: int, seed: int) -> tuple[FloatNetwork, Model]:
    steps = [extract_steps(copy, "scalogram", (), OWN_STEPS, seed) for copy in copies]
    X, y = np.concatenate([each.X for each in steps]), np.concatenate([each.y for each in steps])
    template = steps[0].template
    network = fit_cnn(X, y, len(template.classes), Design(batches=batches), seed)
    return network, template.replace(classifier=quantise(network, X))


def _named(model: Model, records: Sequence[Record]) -> Names:
    return np.array(model.classes)[predict(model, records).verdicts]


def _named_by_voltages(
    copies: Sequence[Sequence[Record]],
    test: Sequence[Record],
    classes: Sequence[str],
    batches: int,
    seed: int,
) -> Names:
    def images(records: Sequence[Record]) -> NDArray[np.float32]:
        return np.array(
            [scalogram_images.scalogram(each) for each in track(records, "Drawing", len(records))]
        )

    y = np.array([classes.index(truth.label) for copy in copies for truth in truths_of(copy)])
    design = Design(scalogram_images.ROWS, scalogram_images.COLUMNS, batches=batches)
    network = fit_cnn(np.concatenate([images(copy) for copy in copies]), y, len(classes), design, seed)
    return np.array(classes)[network.logits(images(test)).argmax(axis=1)]


def _marks(truths: Sequence[Truth], named: Names, mode: str = "") -> Marks:
    chosen = np.array([each.label != QUIET_CLASS and (each.feeder or "").endswith(mode) for each in truths])
    return Marks.of(np.array([truth.label for truth in truths])[chosen], named[chosen])


def _row(
    case: str,
    metric: str,
    right: NDArray[np.bool_],
    baseline: NDArray[np.bool_] | None = None,
    claim: float | None = None,
    headline: bool = False,
) -> Row:
    def share(marks: NDArray[np.bool_] | None) -> float | None:
        return float(marks.mean()) if marks is not None and len(marks) else None

    note = f"{(~right).sum():,} of {len(right):,} wrong"
    return Row(case, metric, claim, share(right), headline, share(baseline), note)


def _headline_rows(truths: Sequence[Truth], named: Names, baseline: Names) -> Iterator[Row]:
    for mode, claim in CLAIMS.items():
        ours, theirs = _marks(truths, named, mode), _marks(truths, baseline, mode)
        case, pair = f"{MODE_NAMES[mode]}, {HEADLINE_DB} dB", ours.three_phase
        yield _row(f"{case}, abc and abcg as one type", "accuracy", ours.type, theirs.type, claim, True)
        yield _row(f"{case}, abc or abcg", "accuracy", ours.exact_type[pair], theirs.exact_type[pair])
        yield _row(f"{case}, all eleven types", "accuracy", ours.exact_type, theirs.exact_type, claim)
        yield _row(case, "zone_accuracy", ours.zone, theirs.zone)
    healthy = np.array([truth.label == QUIET_CLASS for truth in truths])
    quiet = (names[healthy] == QUIET_CLASS for names in (named, baseline))
    yield _row(f"healthy and switching, {HEADLINE_DB} dB", "accuracy", next(quiet), next(quiet))


def _rounding_rows(network: FloatNetwork, model: Model, records: Sequence[Record]) -> Iterator[Row]:
    images = extract_steps(records, "scalogram", (), OWN_STEPS, 0).last
    for form, scores in (("float", network.logits(images)), ("int8", Relay(model).classify(images)[0])):
        marks = _marks(truths_of(records), np.array(model.classes)[scores.argmax(axis=1)])
        case = f"both modes, {HEADLINE_DB} dB, {form} network"
        yield _row(f"{case}, type and zone", "accuracy", marks.type & marks.zone)
        yield _row(f"{case}, all eleven types", "accuracy", marks.exact_type)


def _sweep_rows(truths: Sequence[Truth], named: Names, snr_db: int) -> Iterator[Row]:
    for mode, name in MODE_NAMES.items():
        marks = _marks(truths, named, mode)
        yield _row(f"{name}, {snr_db} dB, abc and abcg as one type", "accuracy", marks.type)
        yield _row(f"{name}, {snr_db} dB", "zone_accuracy", marks.zone)
