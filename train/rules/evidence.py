"""Prepares the steps of waveform records for learners that count each row as independent evidence."""

from dataclasses import replace

import numpy as np

from hifrelay.train.methods import TrainingSet

# Successive steps share their averages. At full weight, one odd record would earn a rule of its own.
STEP_WEIGHT = 0.25
FEW_RECORDS = 300
BLUR = 0.5  # Silverman's bandwidth for some forty records a class, in standard deviations
COPIES = 4


def weigh_steps(data: TrainingSet, step_weight: float, blur: float | None) -> TrainingSet:
    """`blur` defaults to none when there are many records. Rows of a table are returned as they are."""
    if data.nominal is not None or data.groups is None:
        return data
    weights = step_weight * np.asarray(
        np.ones(len(data.y)) if data.sample_weight is None else data.sample_weight
    )
    if blur is None:
        blur = BLUR if len(np.unique(data.groups)) <= FEW_RECORDS else 0
    if not blur:
        return replace(data, sample_weight=weights)
    return replace(
        data,
        X=_blurred(data, blur),
        y=np.tile(data.y, COPIES),
        sample_weight=np.tile(weights, COPIES),
        groups=np.tile(data.groups, COPIES),
    )


def _blurred(data: TrainingSet, blur: float) -> np.ndarray:
    """Many features part a few records by chance. Noisy copies leave those that part them by a wide gap."""
    _, labels = np.unique(data.y, return_inverse=True)
    means = np.array([data.X[labels == label].mean(axis=0) for label in range(labels.max() + 1)])
    spread = np.sqrt(np.pi / 2) * np.abs(data.X - means[labels]).mean(axis=0)  # resists outliers
    copies = np.tile(data.X, (COPIES, 1))
    noise = blur * spread * np.random.default_rng(data.seed).standard_normal(copies.shape)
    return np.clip(np.rint(copies + noise), data.X.min(axis=0), data.X.max(axis=0))
