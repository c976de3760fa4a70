"""The majority decision table: best-first search, scored by leave-one-out (Kohavi, ECML 1995)."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hifrelay.base.jit import compiled
from hifrelay.codegen.classifiers import sizes
from hifrelay.train.rules.base import Member, RuleClassifier
from hifrelay.train.rules.coding import Coded, Examples, Scale
from hifrelay.train.rules.counting import EPSILON
from hifrelay.train.rules.lookup import Table, cut_count

MAX_COARSE_DEPTH = 3


class DecisionTableClassifier(RuleClassifier):
    """Looks a row up by a few features, numbers in Fayyad-Irani bins. A row not found gets the class shares.

    Parameters
    ----------
    patience : the search ends after this many expansions with no better table.
    min_gain : a table is better only if its accuracy is higher by more than this.
    coarse_bins : let the search also use a number with only its first 1, 3 or 7 cuts. Much data gives many
        cuts, and then a table of limited size can afford more features this way.
    max_features : the most columns.
    max_rows, max_bytes : keep only the heaviest rows that fit. The search scores each table as cut down.
    nominal : see `PARTClassifier`.
    """

    def __init__(
        self,
        *,
        patience: int = 5,
        min_gain: float = 1e-5,
        coarse_bins: bool = False,
        max_features: int | None = None,
        max_rows: int | None = None,
        max_bytes: int | None = None,
        nominal: ArrayLike | None = None,
    ) -> None:
        self.patience = patience
        self.min_gain = min_gain
        self.coarse_bins = coarse_bins
        self.max_features = max_features
        self.max_rows = max_rows
        self.max_bytes = max_bytes
        self.nominal = nominal

    def _learn(self, examples: Examples, data: Coded) -> dict[str, Member]:
        self._check("patience", 1)
        self._check("min_gain", 0, whole=False)
        for name in ("max_features", "max_rows", "max_bytes"):
            self._check(name, 0, optional=True)
        columns = self._search(data)
        cells = _Cells(len(data.y), columns)
        counts = self._kept_counts(data, columns, cells.ids, cells.count)
        kept = counts.any(axis=1) & bool(columns)
        samples = cells.order[cells.starts[:-1]][kept]
        keys = np.array([column.codes[samples] for column in columns], np.int64).reshape(
            len(columns), len(samples)
        )
        order = np.lexsort(keys[::-1]) if columns else slice(None)
        features, scales = tuple(each.feature for each in columns), [each.scale for each in columns]
        return {
            "decision table": Table(features, scales, keys.T[order], counts[kept][order], data.class_weights)
        }

    def _candidates(self, data: Coded) -> Iterator["_Column"]:
        for feature, (scale, codes) in enumerate(zip(data.scales, data.codes, strict=True)):
            if self.coarse_bins and scale.depths is not None:
                for depth in range(1, min(MAX_COARSE_DEPTH + 1, scale.depths.max(initial=0))):
                    cuts = np.flatnonzero(scale.depths <= depth)
                    yield _Column(feature, *scale.keeping(cuts, scale.depths[cuts], codes))
            if codes.min() < codes.max():
                yield _Column(feature, scale, codes)

    def _search(self, data: Coded) -> list["_Column"]:
        def score(columns: list[_Column], ids: np.ndarray, count: int) -> float:
            counts = self._kept_counts(data, columns, ids, count)
            right = _held_out_right(
                ids, counts, data.class_weights, data.y, data.weights, data.units, data.copies
            )
            return round(right / total, 12)

        total, candidates = float(data.weights.sum()), list(self._candidates(data))
        best: tuple[int, ...] = ()
        best_score = score([], np.zeros(len(data.y), np.uint32), 1)
        queue, seen, stale = [(-best_score, 0, best)], {best}, 0
        while queue and stale < self.patience:
            parent = heapq.heappop(queue)[2]
            stale += 1
            cells = _Cells(len(data.y), [candidates[each] for each in parent])
            chosen = {candidates[each].feature: each for each in parent}
            for place, column in enumerate(candidates):
                # Finer bins come later among the candidates, and take the place of a feature's coarser ones.
                finest = max(place, chosen.get(column.feature, place))
                child = tuple(sorted((chosen | {column.feature: finest}).values()))
                if child in seen or (self.max_features is not None and len(child) > self.max_features):
                    continue
                seen.add(child)
                child_score = score([candidates[each] for each in child], *cells.divided(column))
                heapq.heappush(queue, (-child_score, len(seen), child))
                if child_score > best_score + self.min_gain:
                    best, best_score, stale = child, child_score, 0
        return [candidates[each] for each in best]

    def _kept_counts(self, data: Coded, columns: list["_Column"], ids: np.ndarray, count: int) -> np.ndarray:
        """The class weights of each cell; zeros for a cell that there is no room for."""
        counts, cell_weights = _count(ids, count, data.y, data.weights, data.class_count)
        room = count if self.max_rows is None else self.max_rows
        if self.max_bytes is not None:
            fixed, each = sizes.table_bytes(data.class_count, [cut_count(each.scale) for each in columns])
            room = min(room, max(0, self.max_bytes - fixed) // each)
        if room < count:
            # Cells of equal weight go together, so that the choice does not hang on their order.
            counts[cell_weights <= np.partition(cell_weights, count - room - 1)[count - room - 1]] = 0
        return counts


class _Column(NamedTuple):
    feature: int
    scale: Scale
    codes: np.ndarray


class _Cells:
    """The rows, sorted into cells by their codes in some columns."""

    def __init__(self, rows: int, columns: list[_Column]) -> None:
        self.ids, self.count = np.zeros(rows, np.uint32), 1
        self.order, self.starts = _sort(self.ids, self.count)
        for column in columns:
            self.ids, self.count = self.divided(column)
            self.order, self.starts = _sort(self.ids, self.count)

    def divided(self, column: _Column) -> tuple[np.ndarray, int]:
        """Each row's cell with one more column, and the number of cells."""
        return _divide(self.order, self.starts, column.codes, column.scale.levels)


@compiled
def _sort(ids: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    order, starts = np.empty(len(ids), np.uint32), np.zeros(count + 2, np.uint32)
    for cell in ids:
        starts[cell + 2] += 1
    for cell in range(count):
        starts[cell + 2] += starts[cell + 1]
    for row, cell in enumerate(ids):
        order[starts[cell + 1]] = row
        starts[cell + 1] += 1
    return order, starts[:-1]


@compiled
def _divide(order: np.ndarray, starts: np.ndarray, column: np.ndarray, levels: int) -> tuple[np.ndarray, int]:
    ids, latest = np.empty(len(order), np.uint32), np.zeros(levels + 1, np.uint32)
    count = 0
    for cell in range(len(starts) - 1):
        before = count
        for row in order[starts[cell] : starts[cell + 1]]:
            if latest[column[row]] <= before:
                count += 1
                latest[column[row]] = count
            ids[row] = latest[column[row]] - 1
    return ids, count


@compiled
def _count(
    ids: np.ndarray, count: int, y: np.ndarray, weights: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray]:
    counts, totals = np.zeros((count, classes)), np.zeros(count)
    for row in range(len(ids)):
        counts[ids[row], y[row]] += weights[row]
        totals[ids[row]] += weights[row]
    return counts, totals


@compiled
def _held_out_right(
    ids: np.ndarray,
    counts: np.ndarray,
    class_weights: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    units: np.ndarray,
    copies: np.ndarray,
) -> float:
    """The weight that the table gets right when each unit in turn is taken out of it. A tie is wrong."""
    default = 0
    for label in range(len(class_weights)):
        if class_weights[label] > class_weights[default]:
            default = label
    right, start = 0.0, 0
    while start < len(ids):
        stop = start
        while stop < len(ids) and units[stop] == units[start]:
            counts[ids[stop], y[stop]] -= weights[stop] / copies[stop]
            stop += 1
        wins = False
        for row in range(start, stop):
            if row == start or ids[row] != ids[row - 1] or y[row] != y[row - 1]:
                own, rival = counts[ids[row], y[row]], 0.0
                for label in range(len(class_weights)):
                    rival = max(rival, counts[ids[row], label] * (label != y[row]))
                empty = max(own, rival) < EPSILON
                wins = (own > rival + EPSILON) | (empty & (y[row] == default))
            right += weights[row] * wins
        for row in range(start, stop):
            counts[ids[row], y[row]] += weights[row] / copies[row]
        start = stop
    return right
