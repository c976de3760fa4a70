"""The inner loops that the learners share: class weights by code, and the cut of least entropy.

A column holds codes from 0 to `levels - 1`, and `levels` for a missing value. Codes and row numbers are
unsigned, which spares each look-up a test for a negative index.
"""

from math import log2
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from hifrelay.base.jit import compiled

EPSILON = 1e-9
# The 64 powers of two leave different remainders by 67.
_BIT_BY_REMAINDER = np.zeros(67, np.int64)
_BIT_BY_REMAINDER[[pow(2, bit, 67) for bit in range(64)]] = range(64)


class Scratch(NamedTuple):
    """What `tally` fills, and its working space."""

    counts: np.ndarray
    present: np.ndarray
    slots: np.ndarray
    seen: np.ndarray

    @classmethod
    def sized(cls, levels: int, classes: int) -> "Scratch":
        return cls(
            np.zeros((levels + 1, classes)),
            np.zeros(levels + 1, np.int64),
            np.zeros(levels + 1, np.uint32),
            np.zeros(levels // 64 + 1, np.uint64),
        )


@compiled
def tally(
    column: np.ndarray, levels: int, rows: np.ndarray, y: np.ndarray, weights: np.ndarray, scratch: Scratch
) -> int:
    """Return how many codes occur in `rows`; `y` and `weights` run beside `rows`.

    `scratch.present` gets those codes in order, and `scratch.counts` their weight in each class, followed by
    that of the missing values.
    """
    counts, present, slots, seen = scratch
    classes = counts.shape[1]
    found = 0
    if levels <= len(rows):
        for code in range(levels + 1):
            for label in range(classes):
                counts[code, label] = 0.0
        for at in range(len(rows)):
            counts[column[rows[at]], y[at]] += weights[at]
        for code in range(levels + 1):
            total = 0.0
            for label in range(classes):
                total += counts[code, label]
                counts[found, label] = counts[code, label]
            present[found] = code
            if total > 0 and code < levels:
                found += 1
        return found

    # Few rows and many codes: a bitmap sorts the codes that occur.
    for row in rows:
        seen[column[row] >> 6] |= np.uint64(1) << np.uint64(column[row] & 63)
    for word in range(levels // 64 + 1):
        while seen[word]:
            rest = seen[word] & (seen[word] - np.uint64(1))
            code = 64 * word + _BIT_BY_REMAINDER[(seen[word] ^ rest) % np.uint64(67)]
            seen[word] = rest
            if code < levels:
                present[found] = code
                slots[code] = found
                found += 1
    slots[levels] = found
    for slot in range(found + 1):
        for label in range(classes):
            counts[slot, label] = 0.0
    for at in range(len(rows)):
        counts[slots[column[rows[at]]], y[at]] += weights[at]
    return found


@register_jitable
def x_log_x(weight: float) -> float:
    return weight * log2(weight) if weight > EPSILON else 0.0


@register_jitable
def weight_and_bits(class_weights: np.ndarray) -> tuple[float, float]:
    """The total weight, and that weight times the entropy of the class."""
    total = bits = 0.0
    for weight in class_weights:
        total += weight
        bits -= x_log_x(weight)
    return total, bits + x_log_x(total)


@register_jitable
def summed(counts: np.ndarray, start: int, stop: int) -> np.ndarray:
    totals = np.zeros(counts.shape[1])
    for slot in range(start, stop):
        for label in range(len(totals)):
            totals[label] += counts[slot, label]
    return totals


@register_jitable
def best_cut(counts: np.ndarray, start: int, stop: int, min_side: float) -> tuple[int, float, float, int]:
    """Cut `counts[start:stop]` in two with the least entropy; the lowest cut wins a tie.

    Returns the first slot above the cut (0 if no cut leaves `min_side` on each side), the bits that remain,
    the weight below the cut, and the number of cuts tried.
    """
    classes = counts.shape[1]
    totals = summed(counts, start, stop)
    below, terms = np.zeros(classes), np.zeros(classes)
    total = left = 0.0
    for label in range(classes):
        total += totals[label]
        terms[label] = x_log_x(totals[label])
    best, best_bits, best_left, tried = 0, np.inf, 0.0, 0
    for slot in range(start, stop - 1):
        bits = 0.0
        for label in range(classes):
            if counts[slot, label] > 0:
                left += counts[slot, label]
                below[label] += counts[slot, label]
                terms[label] = x_log_x(below[label]) + x_log_x(totals[label] - below[label])
            bits -= terms[label]
        if min(left, total - left) >= min_side - EPSILON:
            tried += 1
            bits += x_log_x(left) + x_log_x(total - left)
            if bits < best_bits - EPSILON * 1e-3 * total:
                best, best_bits, best_left = slot + 1, bits, left
    return best, best_bits, best_left, tried
