"""Classification scores with 95% confidence intervals."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hifrelay.host.recording import Truth
from hifrelay.train.prediction import Predictions

HIF = "hif"
CURRENT_EDGES_A = (0, 0.1, 0.3, 1, 2, 5, 10, 20, 50, math.inf)
BOOTSTRAP_SAMPLES = 2000
ROC_POINTS = 101
Z_95 = 1.959964


def wilson_interval(rate: float, count: float) -> list[float]:
    spread = Z_95 * math.sqrt(rate * (1 - rate) / count + (Z_95 / count) ** 2 / 4)
    centre, scale = rate + Z_95**2 / (2 * count), 1 + Z_95**2 / count
    return [max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)]


def share(hits: Sequence[bool] | NDArray[np.bool_], repeats: float = 1) -> dict[str, Any]:
    """A rate and its interval. Repeats of one record are not more evidence, so they do not narrow it."""
    if not len(hits):
        return {"records": 0, "rate": None, "interval": None}
    rate, count = float(np.mean(hits)), len(hits) / repeats
    return {"records": round(count), "rate": rate, "interval": wilson_interval(rate, count)}


def current_band(truth: Truth) -> str | None:
    for low, high in pairwise(CURRENT_EDGES_A):
        if truth.fault_current_a is not None and low <= truth.fault_current_a < high:
            return f"{low:g} A and over" if high == math.inf else f"{low:g} to {high:g} A"
    return None


def breakdown(
    truths: Sequence[Truth], hits: Sequence[bool], key: Callable[[Truth], str | None], repeats: float = 1
) -> dict[str, dict[str, Any]]:
    """`share` for each value of `key`, from the weakest faults to the strongest."""
    groups: dict[str, list[int]] = {}
    for index, truth in enumerate(truths):
        if name := key(truth):
            groups.setdefault(name, []).append(index)
    order = sorted(groups, key=lambda name: np.median([truths[i].fault_current_a or 0 for i in groups[name]]))
    return {name: share([hits[i] for i in groups[name]], repeats) for name in order}


def _confusion_scores(confusion: NDArray[Any]) -> dict[str, NDArray[np.float64]]:
    """For [..., true, predicted]. Per-class scores keep the last axis; a class never predicted scores 0."""
    total, right = confusion.sum(axis=(-2, -1)), np.diagonal(confusion, axis1=-2, axis2=-1)
    actual, predicted = confusion.sum(axis=-1), confusion.sum(axis=-2)
    chance = (actual * predicted).sum(axis=-1) / total**2
    return {
        "kappa": (right.sum(axis=-1) / total - chance) / np.maximum(1 - chance, 1e-12),
        "precision": right / np.maximum(predicted, 1),
        "recall": right / np.maximum(actual, 1),
        "f_measure": 2 * right / np.maximum(actual + predicted, 1),
        "weight": actual / total[..., None],
    }


def _summary(confusion: NDArray[Any]) -> dict[str, NDArray[np.float64]]:
    """Means weighted by class size, as the paper gives them."""
    scores = _confusion_scores(confusion)
    weighted = ("precision", "recall", "f_measure")
    return {"kappa": scores["kappa"]} | {name: (scores[name] * scores["weight"]).sum(-1) for name in weighted}


def _roc(scores: NDArray[np.float64], positive: NDArray[np.bool_], repeats: float) -> dict[str, Any] | None:
    """One class against the rest. The area's variance is DeLong's."""
    inside, outside = np.sort(scores[positive]), np.sort(scores[~positive])
    if not len(inside) or not len(outside):
        return None

    def below(values: NDArray[np.float64], among: NDArray[np.float64]) -> NDArray[np.float64]:
        return (np.searchsorted(among, values, "left") + np.searchsorted(among, values, "right")) / (
            2 * len(among)
        )

    wins, losses = below(inside, outside), below(outside, inside)
    cuts = np.unique(np.quantile(np.unique(scores), np.linspace(0, 1, ROC_POINTS)))[::-1]
    return {
        "area": float(wins.mean()),
        "error": math.sqrt(repeats * (wins.var() / len(inside) + losses.var() / len(outside))),
        "false_rate": [0.0, *(1 - np.searchsorted(outside, cuts) / len(outside)).tolist()],
        "true_rate": [0.0, *(1 - np.searchsorted(inside, cuts) / len(inside)).tolist()],
    }


def _normal_interval(value: float, error: float) -> list[float]:
    return [max(0.0, value - Z_95 * error), min(1.0, value + Z_95 * error)]


def classification_scores(predictions: Predictions, all_truths: Sequence[Truth]) -> dict[str, Any]:
    """`confusion[i][j]` counts records of `classes[i]` judged `classes[j]`, over all repeats."""
    truths = [all_truths[index] for index in predictions.records]
    repeats = len(truths) / len(set(predictions.records.tolist()))
    classes = [*predictions.classes, *sorted({truth.label for truth in truths} - set(predictions.classes))]
    actual = np.array([classes.index(truth.label) for truth in truths])
    hits = actual == predictions.verdicts
    confusion = np.zeros((len(classes), len(classes)), int)
    np.add.at(confusion, (actual, predictions.verdicts), 1)

    accuracy, by_class = share(hits, repeats), _confusion_scores(confusion)
    samples = min(BOOTSTRAP_SAMPLES, 10_000_000 // confusion.size)
    drawn = np.random.default_rng(0).multinomial(
        accuracy["records"], confusion.ravel() / len(truths), samples
    )
    resampled = _summary(drawn.reshape(-1, *confusion.shape))
    padded = np.pad(predictions.scores, ((0, 0), (0, len(classes) - len(predictions.classes))))
    curves = {name: _roc(padded[:, k], actual == k, repeats) for k, name in enumerate(classes)}
    weighted = [(by_class["weight"][k], curve) for k, curve in enumerate(curves.values()) if curve]
    area = float(sum(weight * curve["area"] for weight, curve in weighted)) if weighted else None
    area_error = sum(weight * curve["error"] for weight, curve in weighted)  # a bound: classes may correlate

    result: dict[str, Any] = {
        "records": accuracy["records"],
        "accuracy": accuracy["rate"],
        **{name: float(value) for name, value in _summary(confusion).items()},
        "roc_area": area,
        "intervals": {
            "accuracy": accuracy["interval"],
            **{name: np.quantile(values, [0.025, 0.975]).tolist() for name, values in resampled.items()},
            "roc_area": None if area is None else _normal_interval(area, area_error),
        },
        "classes": classes,
        "confusion": confusion.tolist(),
        "per_class": {
            name: {
                "records": round(confusion[k].sum() / repeats),
                **{score: float(by_class[score][k]) for score in ("precision", "recall", "f_measure")},
                "recall_interval": share(hits[actual == k], repeats)["interval"],
                "roc_area": curve["area"] if curve else None,
            }
            for k, (name, curve) in enumerate(curves.items())
        },
        "roc": {
            name: {key: curve[key] for key in ("false_rate", "true_rate")}
            for name, curve in curves.items()
            if curve
        },
    }
    hifs = [index for index, truth in enumerate(truths) if truth.label == HIF]
    if hifs:
        found, faults = hits[hifs].tolist(), [truths[index] for index in hifs]
        result["hif_success_rate"] = float(np.mean(found))
        result["intervals"]["hif_success_rate"] = share(found, repeats)["interval"]
        result["hif_by_surface"] = breakdown(faults, found, lambda truth: truth.surface, repeats)
        result["hif_by_current"] = breakdown(faults, found, current_band, repeats)
    return result
