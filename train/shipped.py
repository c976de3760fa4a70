"""Trains the model that ships in the package: `make model`. It uses the field study's training feeders."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

import numpy as np

from hifrelay.codegen.features import FrontEnd, feature_set
from hifrelay.codegen.model import SHIPPED_MODEL, Model, save_model
from hifrelay.host.recording import Record, Truth
from hifrelay.sim.parallel import simulate
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train.feature_use import without_unused_features
from hifrelay.train.methods import fit_classifier
from hifrelay.train.steps import KNOWN_ORDER, Steps, class_order, label_steps

METHOD = "screened-vote"
FIRST_SEED = 100
STEPS_PER_RECORD = 40
# The study, its events, and the records for each class. Most go to arcs and the loads that are like them.
BATCHES = (
    ("field", ("hif",), 6000),
    ("field", ("load_switching",), 4600),
    ("field", ("mixed_load", "rectifier", "fluctuating_load"), 5000),
    ("field", ("normal",), 1800),
    ("field", ("inrush", "capacitor_switching"), 500),
    ("field", ("intermittent_arc",), 300),
    ("field", ("lg", "llg", "lllg", "ll"), 120),
    ("microgrid", (*(name for name in KNOWN_ORDER if name != "hif"), "wet_soil", "grass"), 120),
)
FRONT_END = FrontEnd(channels=("ia", "ib", "ic", "in"), residual_full_scale_a=100)
# The rest add little on the field study, and would cost flash and cycles.
FEATURES = """
    age onset_change onset_over_load onset_second onset_third onset_ground onset_angle onset_offset onset_d1
    onset_d4 change change_over_wander change_second change_ground change_angle growth over_peak offset even
    third fifth peakiness distortion_second jitter jitter_over_wander residual_peakiness residual_even
    residual_flicker rise_d3 rise_d5
"""

Batch = tuple[Steps, list[Truth]]


def template() -> Model:
    offered = feature_set("default").offered
    assert offered is not None
    wanted = FEATURES.split()
    return Model(
        front_end=FRONT_END,
        feature_set="default",
        features=tuple(f for f in offered(FRONT_END) if f.name in wanted or f.name.startswith("earth_")),
        classes=class_order({*KNOWN_ORDER, "inrush", "intermittent_arc"}),
    )


def simulate_batch(number: int, workers: int | None = None) -> Batch:
    """Waveforms are not kept: all of them would fill 5 GB."""
    study, only, per_class = BATCHES[number]
    simulation = Simulation(load_study(study, seed=FIRST_SEED + number, per_class=per_class, only=only))
    truths = []

    def records() -> Iterator[Record]:
        for record in simulate(simulation, workers):
            truths.append(record.truth)
            yield record

    return label_steps(records(), template(), STEPS_PER_RECORD, number), truths


def fit_shipped(batches: Sequence[Batch], without_arcs: Sequence[str] = ()) -> Model:
    """`without_arcs` names arc models to leave out, to see how it does on one that it never saw."""
    model, truths = template(), [truth for _, truths in batches for truth in truths]
    firsts = np.cumsum([0, *(len(truths) for _, truths in batches)])
    X, y = (np.concatenate([getattr(steps, name) for steps, _ in batches]) for name in "Xy")
    record = np.concatenate(
        [steps.record + first for (steps, _), first in zip(batches, firsts, strict=False)]
    )
    used = np.array([truth.arc_model not in without_arcs for truth in truths])
    rows = used[record]
    classifier = fit_classifier(
        METHOD, X[rows], y[rows], len(model.classes), groups=record[rows], classes=model.classes
    )
    provenance = {
        "hifrelay": version("hifrelay"),
        "data": {"study": "field and microgrid", "seed": FIRST_SEED, "origin": "simulated"},
        "records": int(used.sum()),
        "method": METHOD,
        "seed": 0,
    }
    return without_unused_features(model.replace(classifier=classifier, provenance=provenance))


if __name__ == "__main__":
    save_model(fit_shipped([simulate_batch(number) for number in range(len(BATCHES))]), SHIPPED_MODEL)
