"""RIPPER's inner loops (Cohen, ICML 1995).

A rule is an array with a line a test: feature, first code, last code. A missing value fails every test.
`positive` is 1 for each row of the class being learned, and 0 for the rest.
"""

from math import log2

import numpy as np
from numba.extending import register_jitable

from hifrelay.base.jit import compiled
from hifrelay.train.rules.counting import EPSILON, Scratch, tally

MAX_TESTS = 128


@compiled
def covered(codes: np.ndarray, rule: np.ndarray, rows: np.ndarray) -> np.ndarray:
    kept = np.empty(len(rows), np.uint32)
    count = len(rows)
    for test in range(len(rule)):
        column, first, last = codes[rule[test, 0]], rule[test, 1], rule[test, 2]
        source, before, count = kept if test else rows, count, 0
        for at in range(before):
            row = source[at]
            kept[count] = row
            count += (first <= column[row]) & (column[row] <= last)
    return kept[:count].copy() if len(rule) else rows


@compiled
def hold_out(
    rows: np.ndarray,
    positive: np.ndarray,
    weights: np.ndarray,
    units: np.ndarray,
    copies: np.ndarray,
    folds: int,
    draws: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Every row's weight for growing and for pruning: of each class, one unit in `folds` is held out.

    Units are dealt `folds` at a time, in an order shuffled by `draws`, uniform numbers from 0 to 1.
    """
    firsts = np.empty(len(rows), np.uint32)
    count = 0
    for at in range(len(rows)):
        if at == 0 or units[rows[at]] != units[rows[at - 1]]:
            other = int(draws[count] * (count + 1))
            firsts[count] = firsts[other]
            firsts[other] = at
            count += 1
    growing, pruning, dealt = np.zeros(len(weights)), np.zeros(len(weights)), np.zeros(2)
    for first in firsts[:count]:
        row = rows[first]
        before = dealt[positive[row]]
        dealt[positive[row]] += copies[row]
        share = (np.floor((before + copies[row]) / folds) - np.floor(before / folds)) / copies[row]
        for member in rows[first:]:
            if units[member] != units[row]:
                break
            growing[member], pruning[member] = weights[member] * (1 - share), weights[member] * share
    return growing, pruning


@register_jitable
def _gain(hits: float, weight: float, log_before: float, min_weight: float) -> float:
    """FOIL's information gain, from Laplace-like accuracies."""
    if hits < min_weight - EPSILON:
        return 0.0
    return hits * (log2((hits + 1) / (weight + 1)) - log_before)


@compiled
def grow(
    codes: np.ndarray,
    levels: np.ndarray,
    unordered: np.ndarray,
    start: np.ndarray,
    rows: np.ndarray,
    positive: np.ndarray,
    growing: np.ndarray,
    min_weight: float,
    scratch: Scratch,
) -> np.ndarray:
    """Add the test of greatest gain to `start`, until the rule makes no error or no test helps."""
    rule = np.empty((MAX_TESTS, 3), np.int64)
    size = len(start)
    for test in range(size):
        rule[test, 0], rule[test, 1], rule[test, 2] = start[test, 0], start[test, 1], start[test, 2]
    rows = covered(codes, start, rows)
    kept, y, weights = np.empty(len(rows), np.uint32), np.empty(len(rows), np.uint32), np.empty(len(rows))
    counts, present = scratch.counts, scratch.present
    while size < MAX_TESTS:
        count, hits, total = 0, 0.0, 0.0
        for row in rows:
            kept[count], y[count], weights[count] = row, positive[row], growing[row]
            hits += growing[row] * positive[row]
            total += growing[row]
            count += growing[row] > 0
        if total - hits < EPSILON:
            break
        log_before, best = log2((hits + 1) / (total + 1)), EPSILON
        for feature in range(len(codes)):
            found = tally(codes[feature], levels[feature], kept[:count], y[:count], weights[:count], scratch)
            known_hits = known = low_hits = low = 0.0
            for slot in range(found):
                known_hits += counts[slot, 1]
                known += counts[slot, 0] + counts[slot, 1]
            for slot in range(found):
                first = last = present[slot]
                gain = 0.0
                if unordered[feature]:
                    gain = _gain(counts[slot, 1], counts[slot, 0] + counts[slot, 1], log_before, min_weight)
                elif slot + 1 < found:
                    low_hits += counts[slot, 1]
                    low += counts[slot, 0] + counts[slot, 1]
                    middle = (present[slot] + present[slot + 1] - 1) // 2
                    # The best threshold has a positive row just inside it.
                    if counts[slot, 1] > 0:
                        gain, first, last = _gain(low_hits, low, log_before, min_weight), 0, middle
                    if counts[slot + 1, 1] > 0:
                        above = _gain(known_hits - low_hits, known - low, log_before, min_weight)
                        if above > gain:
                            gain, first, last = above, middle + 1, levels[feature] - 1
                if gain > best + EPSILON:
                    best, rule[size, 0], rule[size, 1], rule[size, 2] = gain, feature, first, last
        if best == EPSILON:
            break
        rows = covered(codes, rule[size : size + 1], kept[:count])
        size += 1
    return rule[:size].copy()


@compiled
def pruned_size(
    codes: np.ndarray,
    rule: np.ndarray,
    rows: np.ndarray,
    positive: np.ndarray,
    pruning: np.ndarray,
    whole_set: bool,
) -> int:
    """How many leading tests to keep: by the rule's own accuracy, or by the errors of the whole rule set.

    The shortest wins a tie. If none beats having no test at all, the held-out rows say nothing: keep all.
    """
    best, best_worth = len(rule), 0.0
    for size in range(len(rule) + 1):
        if size:
            rows = covered(codes, rule[size - 1 : size], rows)
        hits = total = 0.0
        for row in rows:
            hits += pruning[row] * positive[row]
            total += pruning[row]
        worth = 2 * hits - total if whole_set else (hits + 1) / (total + 2)
        if size == 0 or worth > best_worth + EPSILON:
            best, best_worth = size or len(rule), worth
    return best


@compiled
def subset_bits(total: float, chosen: float, rate: float) -> float:
    """The cost of naming `chosen` things of `total`, when each is expected to be chosen at `rate`."""
    rate = min(max(rate, EPSILON), 1 - EPSILON)
    return -chosen * log2(rate) - (total - chosen) * log2(1 - rate)


@register_jitable
def _exception_bits(hits: float, cover: float, positives: float, total: float) -> float:
    """The cost of listing a rule set's errors (Quinlan, ICML 1995).

    The larger of the covered and uncovered parts is coded with the share of the errors that it should hold.
    """
    rest, false_alarms, misses = max(total - cover, EPSILON), cover - hits, positives - hits
    cover = max(cover, EPSILON)
    if cover > rest:
        rates = (false_alarms + misses) * positives / total / cover, misses / rest
    else:
        rates = false_alarms / cover, (false_alarms + misses) * (1 - positives / total) / rest
    return log2(total + 1) + subset_bits(cover, false_alarms, rates[0]) + subset_bits(rest, misses, rates[1])


@compiled
def description_length(
    covers: np.ndarray,
    sizes: np.ndarray,
    rule_bits: np.ndarray,
    positive: np.ndarray,
    weights: np.ndarray,
    positives: float,
    total: float,
    trim: bool,
) -> tuple[float, np.ndarray]:
    """The bits of a rule set and its errors, and which rules it keeps.

    `covers` lists the rows of each rule in turn, `sizes` of them. With `trim`, from the last rule to the
    first, a rule is dropped if that shortens the description or if it is wrong at least half of the time.
    """
    times, kept = np.zeros(len(weights), np.uint32), np.empty(len(sizes), np.bool_)
    hits = cover = theory = 0.0
    for row in covers:
        if not times[row]:
            hits += weights[row] * positive[row]
            cover += weights[row]
        times[row] += 1
    stop = len(covers)
    for rule in range(len(sizes) - 1, -1, -1):
        rows = covers[stop - sizes[rule] : stop]
        stop -= sizes[rule]
        kept[rule] = True
        if trim:
            own_hits = own = 0.0
            for row in rows:
                if times[row] == 1:
                    own_hits += weights[row] * positive[row]
                    own += weights[row]
            without = _exception_bits(hits - own_hits, cover - own, positives, total)
            if (
                2 * own_hits <= own
                or without <= _exception_bits(hits, cover, positives, total) + rule_bits[rule]
            ):
                kept[rule], hits, cover = False, hits - own_hits, cover - own
                for row in rows:
                    times[row] -= 1
        theory += rule_bits[rule] * kept[rule]
    return theory + _exception_bits(hits, cover, positives, total), kept
