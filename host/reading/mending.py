"""Makes rows into an even, unbroken signal without adding anything that looks like an arc."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from hifrelay.host.reading.source import Block, Times
from hifrelay.host.reading.timeline import Run
from hifrelay.host.resample import CHUNK_SAMPLES, Samples

LONGEST_FILL_CYCLES = 0.26
FILL_HARMONICS = 13
FILL_POINTS = 400
RIDGE = 1e-8  # keeps the fit tame where the known samples cannot tell two terms apart
SPLINE_MARGIN = 64  # rows; a spline has long forgotten an end that is this far away
SMOOTHING = np.hanning(67)[1:-1] / np.hanning(67).sum()
LOST_ROWS = 3.5  # an isolated step of this many usual ones is too long for a spline


def _overlapping(chunks: Iterable[NDArray], margin: int) -> Iterator[tuple[NDArray, int, int]]:
    """Windows, each with the span that is its own and up to `margin` columns of context on both sides."""
    window, start = None, 0
    for chunk in chunks:
        if window is not None and window.shape[1] > start + 2 * margin:
            stop = window.shape[1] - margin
            yield window, start, stop
            window, start = window[:, stop - margin :], margin
        window = chunk if window is None else np.concatenate([window, chunk], axis=1)
    if window is not None:
        yield window, start, window.shape[1]


def onto_grid(blocks: Iterable[Block], run: Run) -> Iterator[Samples]:
    """Bring uneven rows to the run's even grid. Where rows or values are lost, the result is NaN."""
    done = 0
    stacked = (np.vstack([np.asarray(block.times), block.values]) for block in blocks)
    for window, _, stop in _overlapping(stacked, SPLINE_MARGIN):
        places = (window[0] - run.start_s) * run.grid_hz
        end = run.samples if stop == len(places) else min(max(round(places[stop]), done), run.samples)
        if _lie_on_grid(places, run.tick_s * run.grid_hz):
            chunk = np.full((len(window) - 1, end - done), np.nan, np.float32)
            indexes = np.round(places).astype(np.int64) - done
            own = slice(*np.searchsorted(indexes, (0, end - done)))
            chunk[:, indexes[own]] = window[1:, own]
            yield chunk
        else:
            places = (_unrounded(window[0], run.tick_s) - run.start_s) * run.grid_hz
            yield from _interpolated(places, window[1:], done, end)
        done = end


def _lie_on_grid(places: Times, tick: float) -> bool:
    """Whether these are the grid's own rows, bar rounding and a few lost ones. Both count grid steps."""
    nearest = np.round(places)
    steps = np.diff(nearest)
    exact = np.abs(places - nearest).max() <= (max(tick, 1e-4) if tick < 0.45 else 1e-4)
    return bool(exact and steps.min() == 1 and np.count_nonzero(steps > 1) < len(steps) / 100)


def _interpolated(places: Times, rows: NDArray[np.float64], start: int, stop: int) -> Iterator[Samples]:
    from scipy.interpolate import make_interp_spline

    # Solvers crowd points around a switching instant, and a spline through them all would ring.
    spaced = np.diff(np.floor(2 * places + 0.5), prepend=-np.inf) > 0
    spaced[spaced] = np.diff(places[spaced], prepend=-np.inf) > 0.25
    places = places[spaced]
    splines = []
    for row in rows[:, spaced]:
        known = np.isfinite(row)
        steps = np.diff(places[known])
        # A quintic is far closer at low rates, but magnifies noise where the step changes sharply.
        degree = min(5 if len(steps) and steps.max() < 3.1 * steps.min() else 3, len(steps))
        spline = make_interp_spline(places[known], row[known], degree) if degree else None
        splines.append((spline, _lost_spans(places, known)))
    for first in range(start, stop, CHUNK_SAMPLES):
        grid = np.arange(first, min(first + CHUNK_SAMPLES, stop), dtype=np.float64)
        chunk = np.full((len(splines), len(grid)), np.nan, np.float32)
        for row, (spline, lost) in zip(chunk, splines, strict=True):
            if spline:
                row[:] = np.where(np.searchsorted(lost, grid) % 2, np.nan, spline(grid))
        yield chunk


def _unrounded(times: Times, tick_s: float) -> Times:
    """Smooth the times, wherever rounding explains the difference. Left in, it would become noise."""
    steps = np.diff(times)
    step_s = steps[steps <= 1.6 * np.median(steps)].mean()
    if not 0 < tick_s < 0.6 * step_s:
        return times
    # Count the lost rows too, so that the times lie near one straight line.
    counts = np.concatenate([[0], np.cumsum(np.maximum(np.round(steps / step_s), 1))])
    errors = times - np.polyval(np.polyfit(counts, times, 1), counts)
    reach = len(SMOOTHING) // 2
    noise = errors - np.convolve(np.pad(errors, reach, "symmetric"), SMOOTHING, "valid")
    rough = np.convolve(np.abs(noise) > 0.75 * tick_s, np.ones(len(SMOOTHING)))[reach:-reach] > 0
    return np.where(rough, times, times - noise)


def _lost_spans(times: Times, valid: NDArray[np.bool_]) -> Times:
    """Start, end, start, end... of the spans that have no values to interpolate between."""
    rows = np.concatenate([[-1], np.flatnonzero(valid), [len(times)]])
    known = np.concatenate([[-np.inf], times[valid], [np.inf]])
    steps = np.diff(known)
    beside = np.max([np.roll(steps, shift) for shift in (-3, -2, -1, 1, 2, 3)], axis=0)
    lost = np.flatnonzero((np.diff(rows) > 1) | (np.isfinite(steps) & (steps > LOST_ROWS * beside)))
    return np.column_stack([known[lost] + 0.01, known[lost + 1] - 0.01]).ravel()


def filled(chunks: Iterable[Samples], cycle: float) -> Iterator[Samples]:
    """Replace NaN from the wave around it. `cycle` is in samples."""
    tile = int(np.ceil(cycle))
    for window, start, stop in _overlapping(chunks, 3 * tile):
        result = window[:, start:stop].copy()
        for row, out in zip(window, result, strict=True):
            missing = np.flatnonzero(np.isnan(out))
            for here in (
                np.split(missing, np.flatnonzero(np.diff(missing // tile)) + 1) if len(missing) else ()
            ):
                first = max(min(start + (here[0] + here[-1] - 3 * tile) // 2, len(row) - 3 * tile), 0)
                out[here] = _estimate(row[first : first + 3 * tile], start + here - first, cycle)
        yield result


def _estimate(row: NDArray[np.float32], wanted: NDArray[np.int64], cycle: float) -> NDArray[np.float64]:
    """Fit slowly changing harmonics to the known samples, and join what they miss with straight lines."""
    known = np.flatnonzero(np.isfinite(row))
    if not len(known):
        return np.zeros(len(wanted))
    orders = np.arange(1, max(min(FILL_HARMONICS, int(cycle / 3), len(known) // 12), 1) + 1)

    def basis(places: NDArray[np.int64]) -> NDArray[np.float64]:
        drift = (2 * places / len(row) - 1)[:, None]
        angles = 2 * np.pi / cycle * places[:, None] * orders
        waves = np.hstack([np.ones_like(drift), np.cos(angles), np.sin(angles)])
        fundamental = waves[:, [1, 1 + len(orders)]]
        return np.hstack([waves, drift * waves, *(drift**power * fundamental for power in (2, 3, 4))])

    fitted = known[:: len(known) // FILL_POINTS + 1]
    design = basis(fitted)
    normal = np.einsum("ij,ik->jk", design, design) + RIDGE * len(fitted) * np.eye(design.shape[1])
    weights = np.linalg.solve(normal, row[fitted] @ design)
    after = np.searchsorted(known, wanted)
    beside = known[np.unique(np.clip(np.concatenate([after - 1, after]), 0, len(known) - 1))]
    return basis(wanted) @ weights + np.interp(wanted, beside, row[beside] - basis(beside) @ weights)
