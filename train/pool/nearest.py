"""Exact nearest neighbours for many queries at once."""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

_BLOCK_SCORES = 1 << 17  # so that a block of scores stays in the cache
_RUN = 64


class NearestRows:
    """Euclidean neighbours, nearest first. Of equally near rows the earlier comes first, as on the device.

    A single-precision matrix product rules most rows out, and the rest are measured in double precision.
    """

    def __init__(self, points: ArrayLike) -> None:
        self._points = np.array(points, np.float64, order="C")
        self._centre = self._points.mean(axis=0)
        centred = self._points - self._centre
        self._unit = float(np.linalg.norm(centred, axis=1).max()) or 1.0
        centred /= self._unit
        # With a 1 appended to a query, the product is its squared distance less its own squared length.
        self._screen = np.vstack([-2 * centred.T, (centred**2).sum(axis=1)]).astype(np.float32, order="C")

    def __call__(self, queries: ArrayLike, k: int) -> np.ndarray:
        exact = np.ascontiguousarray(queries, np.float64)
        centred = (exact - self._centre) / self._unit
        lengths = (centred**2).sum(axis=1)
        rounding = (len(self._screen) + 4) * 2.0**-23 * (1 + np.sqrt(lengths)) ** 2
        rough = np.column_stack([centred.clip(-1e30, 1e30), np.ones(len(exact))]).astype(np.float32)
        found, margins = np.zeros((len(exact), k), np.intp), rounding - lengths
        step = max(_BLOCK_SCORES // len(self._points), 32)
        for start in range(0, len(exact), step):
            block = slice(start, start + step)
            scores = rough[block] @ self._screen
            _measure(scores, margins[block], self._unit**-2, self._points, exact[block], found[block])
        return found


@njit(cache=True)
def _measure(
    scores: np.ndarray,
    margins: np.ndarray,
    scale: float,
    points: np.ndarray,
    queries: np.ndarray,
    found: np.ndarray,
) -> None:
    last = found.shape[1] - 1
    distances = np.empty(last + 1)
    for query in range(len(queries)):
        distances[:] = np.inf
        limit = np.float32(np.inf)
        for start in range(0, len(points), _RUN):
            run = scores[query, start : start + _RUN]
            candidates = np.int32(0)
            for place in range(len(run)):  # no branch, so this loop becomes vector instructions
                candidates |= np.int32(run[place] <= limit)
            if not candidates:
                continue
            for row in range(start, start + len(run)):
                if scores[query, row] > limit:
                    continue
                distance = 0.0
                for axis in range(points.shape[1]):
                    distance += (points[row, axis] - queries[query, axis]) ** 2
                if distance >= distances[last]:
                    continue
                place = last
                while place and distances[place - 1] > distance:
                    distances[place], found[query, place] = distances[place - 1], found[query, place - 1]
                    place -= 1
                distances[place], found[query, place] = distance, row
                limit = np.float32(distances[last] * scale + margins[query])
