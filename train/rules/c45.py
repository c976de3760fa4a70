"""C4.5's choice of a split and its estimate of error (Quinlan, 1993, and JAIR 4, 1996)."""

from math import log2, sqrt

import numpy as np
from numba.extending import register_jitable

from hifrelay.base.jit import compiled
from hifrelay.train.rules.counting import EPSILON, Scratch, best_cut, summed, tally, weight_and_bits, x_log_x


@register_jitable
def _extra_errors(weight: float, errors: float, confidence: float, z: float) -> float:
    """How far the upper confidence limit of a binomial lies above the errors seen."""
    whole = max(errors, 1.0)
    if whole + 0.5 >= weight:
        extra = max(weight - whole, 0.0)
    else:
        rate = (whole + 0.5) / weight
        spread = z * sqrt(rate * (1 - rate) / weight + (z / weight) ** 2 / 4)
        extra = weight * (rate + z * z / (2 * weight) + spread) / (1 + z * z / weight) - whole
    if errors >= 1:
        return extra
    flawless = weight * (1 - confidence ** (1 / weight))
    return flawless + errors * (extra - flawless)


@compiled
def leaf_errors(class_weights: np.ndarray, confidence: float, z: float) -> tuple[float, float, float]:
    """A leaf's weight, its errors, and a pessimistic estimate of them. `z` is the normal deviate."""
    weight = most = 0.0
    for class_weight in class_weights:
        weight += class_weight
        most = max(most, class_weight)
    return weight, weight - most, weight - most + _extra_errors(weight, weight - most, confidence, z)


@register_jitable
def _worth(
    counts: np.ndarray, found: int, unordered: bool, total: float, min_weight: float
) -> tuple[float, float, int]:
    """Gain in bits (negative when there is no fit split), gain ratio, and the cut of an ordered feature."""
    known, before = weight_and_bits(summed(counts, 0, found))
    spread = x_log_x(total) - x_log_x(total - known)
    cut, after = 0, 0.0
    if unordered:
        large = 0
        for slot in range(found):
            weight, bits = weight_and_bits(counts[slot])
            after += bits
            spread -= x_log_x(weight)
            large += weight >= min_weight - EPSILON
        if large < 2:
            return -1.0, 0.0, 0
    else:
        min_side = max(min_weight, min(25.0, 0.1 * known / counts.shape[1]))
        cut, after, below, tried = best_cut(counts, 0, found, min_side)
        if not cut or before - after - log2(tried) <= EPSILON:
            return -1.0, 0.0, 0
        after += log2(tried)  # the cost of naming one threshold among those tried
        spread -= x_log_x(below) + x_log_x(known - below)
    gain = max(before - after, 0.0)
    return gain, gain / spread if spread > EPSILON else 0.0, cut


@compiled
def best_split(
    codes: np.ndarray,
    levels: np.ndarray,
    unordered: np.ndarray,
    in_average: np.ndarray,
    rows: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    min_weight: float,
    scratch: Scratch,
) -> tuple[int, int]:
    """Of the features with at least average gain, that of best gain ratio (or -1), and its cut."""
    total = 0.0
    for weight in weights:
        total += weight
    worth = np.zeros((len(codes), 3))
    average, averaged = 0.0, 0
    for feature in range(len(codes)):
        found = tally(codes[feature], levels[feature], rows, y, weights, scratch)
        if found > 1:
            gain, ratio, cut = _worth(scratch.counts, found, unordered[feature], total, min_weight)
            worth[feature, 0], worth[feature, 1], worth[feature, 2] = gain, ratio, cut
            if gain >= 0 and in_average[feature]:
                average += gain
                averaged += 1
    best, best_ratio = -1, 1e-6
    for feature in range(len(codes) if averaged else 0):
        if (
            worth[feature, 0] >= average / averaged - 1e-3 * total
            and worth[feature, 1] > best_ratio + EPSILON
        ):
            best, best_ratio = feature, worth[feature, 1]
    return best, int(worth[best, 2])


@compiled
def branches(found: int, levels: int, cut: int, confidence: float, z: float, scratch: Scratch) -> np.ndarray:
    """From the tally of the chosen feature, a line a branch.

    A line holds: entropy, first code, last code, share of the rows that have a value, then `leaf_errors`.
    Rows without a value go down every branch by those shares.
    """
    counts, present = scratch.counts, scratch.present
    known = weight_and_bits(summed(counts, 0, found))[0]
    lines = np.zeros((2 if cut else found, 7))
    for branch in range(len(lines)):
        start, stop, first, last = branch, branch + 1, present[branch], present[branch]
        if cut:
            middle = (present[cut - 1] + present[cut] - 1) // 2
            start, stop = (cut, found) if branch else (0, cut)
            first, last = (middle + 1, levels - 1) if branch else (0, middle)
        class_weights = summed(counts, start, stop)
        share = weight_and_bits(class_weights)[0] / known
        for label in range(len(class_weights)):
            class_weights[label] += share * counts[found, label]
        weight, errors, estimate = leaf_errors(class_weights, confidence, z)
        line = lines[branch]
        line[0], line[1], line[2], line[3] = weight_and_bits(class_weights)[1] / weight, first, last, share
        line[4], line[5], line[6] = weight, errors, estimate
    return lines


@compiled
def passing(
    column: np.ndarray,
    levels: int,
    first: int,
    last: int,
    share: float,
    rows: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that go down a branch, and their weights there."""
    kept, kept_weights = np.empty(len(rows), np.uint32), np.empty(len(rows))
    count = 0
    for at in range(len(rows)):
        code = column[rows[at]]
        kept[count] = rows[at]
        kept_weights[count] = weights[at] * (share if code == levels else 1.0)
        count += ((first <= code) & (code <= last)) | ((code == levels) & (kept_weights[count] > 0))
    return kept[:count], kept_weights[:count]
