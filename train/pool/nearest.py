"""Exact nearest neighbours for many queries at once."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from hifrelay.base.jit import compiled

_BLOCK_SCORES = 1 << 17  # so that a block of scores stays in the cache
_LANES = 32


class NearestRows:
    """Euclidean neighbours, nearest first. Of equally near rows the earlier comes first, as on the device.

    A single-precision matrix product rules most rows out, and the rest are measured in double precision.
    """

    def __init__(self, points: ArrayLike) -> None:
        self._points = np.array(points, np.float64, order="C")
        count, width = self._points.shape
        self._centre = self._points.mean(axis=0)
        centred = self._points - self._centre
        self._unit = float(np.linalg.norm(centred, axis=1).max()) or 1.0
        centred /= self._unit
        # With a 1 appended to a query, the product is its squared distance less its own squared length.
        self._screen = np.zeros((width + 1, count + -count % _LANES), np.float32)
        self._screen[-1] = np.finfo(np.float32).max
        self._screen[:, :count] = np.vstack([-2 * centred.T, (centred**2).sum(axis=1)])

    def __call__(self, queries: ArrayLike, k: int) -> np.ndarray:
        exact = np.ascontiguousarray(queries, np.float64)
        rough = np.ones((len(exact), len(self._screen)), np.float32)
        rough[:, :-1] = ((exact - self._centre) / self._unit).clip(-1e15, 1e15)
        lengths = np.sqrt(np.einsum("ij,ij->i", rough, rough))
        slack = (
            (len(self._screen) + 4) * 2.0**-21 * (1 + lengths)
        )  # twice the most that rounding does to a score
        found = np.zeros((len(exact), k), np.intp)
        step = max(_BLOCK_SCORES // len(self._points), 32)
        for start in range(0, len(exact), step):
            block = slice(start, start + step)
            scores = (rough[block] @ self._screen).reshape(len(found[block]), -1, _LANES)
            _measure(scores, slack[block], self._points, exact[block], found[block])
        return found


@partial(compiled, inline="always")
def _bound(scores: np.ndarray, k: int, lowest: np.ndarray) -> np.float32:
    """A score that `k` rows are known to reach: the k-th of the lanes' `lowest`. No loop here branches."""
    lowest[:] = np.inf
    for run in range(len(scores)):
        for lane in range(len(lowest)):
            lowest[lane] = scores[run, lane] if scores[run, lane] < lowest[lane] else lowest[lane]
    bound = np.float32(np.inf)
    for lane in range(_LANES):
        reached = np.int32(0)
        for other in range(_LANES):
            reached = np.int32(reached + np.int32(lowest[other] <= lowest[lane]))
        bound = min(bound, lowest[lane] if reached >= k else np.float32(np.inf))
    return bound


@partial(compiled, fastmath={"reassoc"})
def _measure(
    scores: np.ndarray, slack: np.ndarray, points: np.ndarray, queries: np.ndarray, found: np.ndarray
) -> None:
    k = found.shape[1]
    distances, lowest = np.empty(k), np.empty(scores.shape[2], np.float32)
    lanes, rows = np.empty(_LANES + 1, np.intp), np.empty(scores[0].size + 1, np.intp)
    for query in range(len(queries)):
        limit = _bound(scores[query], k, lowest) + slack[query]
        lane_count = row_count = 0
        for lane in range(_LANES):
            lanes[lane_count] = lane
            lane_count += lowest[lane] <= limit
        for run in range(scores.shape[1]):
            for index in range(lane_count):
                rows[row_count] = run * _LANES + lanes[index]
                row_count += scores[query, run, lanes[index]] <= limit
        distances[:] = np.inf
        for index in range(row_count):
            row, distance, place = rows[index], 0.0, k - 1
            if row >= len(points) or distances[place] == 0:
                break
            for axis in range(points.shape[1]):
                distance += (points[row, axis] - queries[query, axis]) ** 2
            if distance < distances[place]:
                while place and distances[place - 1] > distance:
                    distances[place], found[query, place] = distances[place - 1], found[query, place - 1]
                    place -= 1
                distances[place], found[query, place] = distance, row
