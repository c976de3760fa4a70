"""Entropy cuts with the minimum-description-length stop (Fayyad and Irani, IJCAI 1993)."""

from math import log2

import numpy as np
from numba.extending import register_jitable

from hifrelay.base.jit import compiled
from hifrelay.train.rules.counting import best_cut, summed, weight_and_bits


@register_jitable
def _part(counts: np.ndarray, start: int, stop: int) -> tuple[float, float, int]:
    """Weight, entropy and number of classes."""
    class_weights = summed(counts, start, stop)
    weight, bits = weight_and_bits(class_weights)
    classes = 0
    for class_weight in class_weights:
        classes += class_weight > 0
    return weight, bits / weight, classes


@compiled
def _accepted_cut(counts: np.ndarray, start: int, stop: int) -> int:
    weight, entropy, classes = _part(counts, start, stop)
    if classes < 2:
        return 0
    cut, bits, _, _ = best_cut(counts, start, stop, 0.0)
    if not cut:
        return 0
    _, low_entropy, low_classes = _part(counts, start, cut)
    _, high_entropy, high_classes = _part(counts, cut, stop)
    labels = log2(3.0**classes - 2) if classes < 40 else classes * log2(3.0)
    delta = labels - classes * entropy + low_classes * low_entropy + high_classes * high_entropy
    return cut if weight * entropy - bits > log2(max(weight - 1, 1.0)) + delta else 0


def mdl_cuts(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut distinct values, given in order as their class weights.

    Returns the values that a cut lies just above, and how deep in the recursion each cut was found.
    """
    cuts = []
    spans = [(0, len(counts), 1)] if len(counts) else []
    while spans:
        start, stop, depth = spans.pop()
        if cut := _accepted_cut(counts, start, stop):
            cuts.append((cut - 1, depth))
            spans += [(start, cut, depth + 1), (cut, stop, depth + 1)]
    places, depths = np.array(sorted(cuts), dtype=np.intp).reshape(-1, 2).T
    return places, depths
