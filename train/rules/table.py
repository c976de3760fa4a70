"""The majority decision table: best-first search, scored by leave-one-out (Kohavi, ECML 1995)."""

import heapq

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from hifrelay.codegen.classifiers import sizes
from hifrelay.train.rules.base import Member, RuleClassifier
from hifrelay.train.rules.coding import Coded, Examples
from hifrelay.train.rules.counting import EPSILON
from hifrelay.train.rules.lookup import Table, cut_count

MIN_GAIN = 1e-5  # in accuracy; a smaller rise is no progress


class DecisionTableClassifier(RuleClassifier):
    """Looks a row up by a few features, numbers in Fayyad-Irani bins. A row not found gets the class shares.

    Parameters
    ----------
    patience : the search ends after this many expansions with no better table.
    max_features : the most columns.
    max_rows, max_bytes : keep only the heaviest rows that fit. The search scores each table as cut down.
    nominal : see `PARTClassifier`.
    """

    def __init__(
        self,
        *,
        patience: int = 5,
        max_features: int | None = None,
        max_rows: int | None = None,
        max_bytes: int | None = None,
        nominal: ArrayLike | None = None,
    ) -> None:
        self.patience = patience
        self.max_features = max_features
        self.max_rows = max_rows
        self.max_bytes = max_bytes
        self.nominal = nominal

    def _learn(self, examples: Examples, data: Coded) -> dict[str, Member]:
        self._check("patience", 1)
        for name in ("max_features", "max_rows", "max_bytes"):
            self._check(name, 0, optional=True)
        features = self._search(data)
        cells = _Cells(data, features)
        counts = self._kept_counts(data, features, cells.ids, cells.count)
        kept = counts.any(axis=1) & bool(features)
        keys = data.codes[list(features)][:, cells.order[cells.starts[:-1]][kept]].T.astype(np.int64)
        order = np.lexsort(keys.T[::-1]) if features else slice(None)
        scales = [data.scales[feature] for feature in features]
        table = Table(features, scales, keys[order], counts[kept][order], data.class_weights)
        return {"decision table": table}

    def _search(self, data: Coded) -> tuple[int, ...]:
        def score(features: tuple[int, ...], ids: np.ndarray, count: int) -> float:
            counts = self._kept_counts(data, features, ids, count)
            right = _held_out_right(
                ids, counts, data.class_weights, data.y, data.weights, data.units, data.copies
            )
            return round(right / total, 12)

        total = float(data.weights.sum())
        useful = np.flatnonzero(data.codes.min(axis=1) < data.codes.max(axis=1)).tolist()
        best: tuple[int, ...] = ()
        best_score = score(best, np.zeros(len(data.y), np.uint32), 1)
        queue, seen, stale = [(-best_score, 0, best)], {best}, 0
        while queue and stale < self.patience:
            parent = heapq.heappop(queue)[2]
            stale += 1
            if len(parent) == self.max_features:
                continue
            cells = _Cells(data, parent)
            for feature in useful:
                child = tuple(sorted({*parent, feature}))
                if child not in seen:
                    seen.add(child)
                    child_score = score(child, *cells.divided(feature))
                    heapq.heappush(queue, (-child_score, len(seen), child))
                    if child_score > best_score + MIN_GAIN:
                        best, best_score, stale = child, child_score, 0
        return best

    def _kept_counts(self, data: Coded, features: tuple[int, ...], ids: np.ndarray, count: int) -> np.ndarray:
        """The class weights of each cell; zeros for a cell that there is no room for."""
        counts, cell_weights = _count(ids, count, data.y, data.weights, data.class_count)
        room = count if self.max_rows is None else self.max_rows
        if self.max_bytes is not None:
            cuts = [cut_count(data.scales[feature]) for feature in features]
            fixed, each = sizes.table_bytes(data.class_count, cuts)
            room = min(room, max(0, self.max_bytes - fixed) // each)
        if room < count:
            # Cells of equal weight go together, so that the choice does not hang on their order.
            counts[cell_weights <= np.partition(cell_weights, count - room - 1)[count - room - 1]] = 0
        return counts


class _Cells:
    """The rows, sorted into cells by their codes for some features."""

    def __init__(self, data: Coded, features: tuple[int, ...]) -> None:
        self.data = data
        self.ids, self.count = np.zeros(len(data.y), np.uint32), 1
        self.order, self.starts = _sort(self.ids, self.count)
        for feature in features:
            self.ids, self.count = self.divided(feature)
            self.order, self.starts = _sort(self.ids, self.count)

    def divided(self, feature: int) -> tuple[np.ndarray, int]:
        """Each row's cell with one more feature, and the number of cells."""
        return _divide(self.order, self.starts, self.data.codes[feature], self.data.levels[feature])


@njit(cache=True)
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


@njit(cache=True)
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


@njit(cache=True)
def _count(
    ids: np.ndarray, count: int, y: np.ndarray, weights: np.ndarray, classes: int
) -> tuple[np.ndarray, np.ndarray]:
    counts, totals = np.zeros((count, classes)), np.zeros(count)
    for row in range(len(ids)):
        counts[ids[row], y[row]] += weights[row]
        totals[ids[row]] += weights[row]
    return counts, totals


@njit(cache=True)
def _held_out_right(
    ids: np.ndarray,
    counts: np.ndarray,
    class_weights: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    units: np.ndarray,
    copies: np.ndarray,
) -> float:
    """The weight that the table gets right when each unit in turn is taken out of it."""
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
        for row in range(start, stop):
            winner, most = default, 0.0
            for label in range(len(class_weights)):
                weight = counts[ids[row], label]
                winner = label if weight > most + EPSILON else winner
                most = max(most, weight)
            right += weights[row] * (winner == y[row])
        for row in range(start, stop):
            counts[ids[row], y[row]] += weights[row] / copies[row]
        start = stop
    return right
