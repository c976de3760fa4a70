"""The time axis of a file: its unit, its rate, and the runs of rows between its pauses."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.host.reading.line import measure_line_hz, nearest_nominal_hz
from hifrelay.host.reading.source import Block, Source, Times

LOWEST_RATE_HZ = 390.0  # under eight samples a cycle, a section holds no waveform worth the name
FINEST_GRID = 16  # times the mean rate of an uneven run
MAX_RUNS = 10_000


@dataclass
class Run:
    """Rows `start` to `stop` with no pause among them. Times count from the file's first sample."""

    start: int
    stop: int
    start_s: float
    end_s: float  # of its last row
    rate_hz: float = 0.0
    even: bool = True
    grid_hz: float = 0.0  # the even rate that it is delivered at
    tick_s: float = 0.0  # what its times are rounded to
    pieces: list["_Piece"] = field(default_factory=list, repr=False)

    @property
    def samples(self) -> int:
        return self.stop - self.start if self.even else round((self.end_s - self.start_s) * self.grid_hz) + 1


@dataclass(frozen=True)
class _Piece:
    """A run's rows in one block, reduced to the straight line through their times."""

    middle: float
    count: int
    time_s: float  # at `middle`
    step_s: float
    spread_s: float  # of the times about the line
    tolerance_s: float
    usual_step_s: float
    short_step_s: float


def find_time_unit(head: Sequence[Block]) -> float:
    """Of seconds, ms, µs and ns, the unit that puts the signal at a line frequency; seconds if none does."""
    if not all(np.isfinite(np.asarray(block.times)).all() for block in head):
        return 1.0  # the timeline names the row
    units = (1.0, 1e-3, 1e-6, 1e-9)
    return next((unit for unit in units if nearest_nominal_hz(measure_line_hz(head, None, unit))), 1.0)


class Timeline:
    """Takes a file's times block by block, in bounded memory."""

    def __init__(self, source: Source, unit_s: float) -> None:
        self._source, self._unit_s = source, unit_s
        self._runs: list[Run] = []
        self._seen = 0
        self._last_s = -math.inf
        self._origin = 0.0
        self.duration_s = 0.0

    def seconds(self, times: Times) -> Times:
        return (times - self._origin) * self._unit_s

    def add(self, raw: Times) -> None:
        if self._seen == 0:
            self._origin = float(raw[0])
        times = self.seconds(raw)
        steps = np.diff(times, prepend=self._last_s if self._seen else times[0])
        if not (steps.min() >= 0 and math.isfinite(times[-1])):
            row = int(np.argmin((steps >= 0) & np.isfinite(times)))
            reason = "goes backwards" if math.isfinite(times[row]) else "is missing"
            raise InputError(
                f"{self._source.locate(self._seen + row)}: time: {reason}; "
                "mend it, or give --rate to ignore the times"
            )
        # Times printed with too few digits stand still and then jump by one tick, which is no pause.
        coarse = 0 < np.count_nonzero(steps) < 0.6 * (len(steps) - 1)
        least_tick_s = float(np.median(steps[steps > 0][-9:])) if coarse else self._source.tick_s
        pauses = np.flatnonzero(steps > max(1 / LOWEST_RATE_HZ, 1.5 * least_tick_s))
        edges = np.concatenate([[0], pauses, [len(times)]])
        lengths = np.diff(edges)
        # A lone row is no run, unless the next block or the last one continues it.
        for index in np.flatnonzero(
            (lengths > 1) | ((lengths > 0) & ((edges[1:] == len(times)) | (edges[:-1] == 0)))
        ):
            start, stop = int(edges[index]), int(edges[index + 1])
            if index > 0 or not self._runs:
                self._runs.append(Run(self._seen + start, 0, float(times[start]), 0))
            run = self._runs[-1]
            run.stop, run.end_s = self._seen + stop, float(times[stop - 1])
            tick_s = max(_tick(raw[start:stop]) * self._unit_s, least_tick_s)
            run.tick_s = max(run.tick_s, tick_s)
            float_s = abs(raw[stop - 1]) * self._unit_s * 2**-23
            run.pieces.append(_piece(self._seen + start, times[start:stop], tick_s, float_s))
        if len(self._runs) > MAX_RUNS:
            raise InputError(
                f"{self._source.path}: time: more than {MAX_RUNS} pauses; give --rate to ignore the times"
            )
        self._seen += len(times)
        self._last_s = self.duration_s = float(times[-1])

    def runs(self) -> Iterator[Run]:
        if self._seen > 1 and self.duration_s == 0:
            raise InputError(f"{self._source.path}: time: never advances; give the sample rate with --rate")
        for run in self._runs:
            if run.end_s > run.start_s:
                _set_rate(run)
                yield run


def _tick(times: Times) -> float:
    """The power of ten that the times are rounded to. With significant digits, the last are the coarsest."""
    last = times[-64:]
    noise = 1e-11 * float(np.abs(last).max()) if abs(last[-1]) < 1e6 else 4 * float(np.spacing(abs(last[-1])))
    for exponent in range(6, -13, -1):
        tick = 10.0**exponent
        if np.abs(last - np.round(last / tick) * tick).max() <= noise and tick <= 10 * (last[-1] - last[0]):
            return tick
    return 0.0


def _piece(start: int, times: Times, tick_s: float, float_s: float) -> _Piece:
    count = len(times)
    ramp = np.arange(count) - (count - 1) / 2
    time_s = float(times.mean())
    errors = times - time_s
    step_s = float(np.einsum("i,i", ramp, errors) / max(count * (count**2 - 1) / 12, 1e-9))
    ramp *= step_s
    errors -= ramp
    # When the step is itself one tick, rounding explains nothing: a longer step is a lost row.
    rounding_s = 0.0 if abs(step_s - tick_s) < 0.02 * step_s else 1.1 * tick_s
    tolerance_s = max(rounding_s, min(float_s, step_s / 4), 1e-4 * step_s)
    spread_s = float(errors.max() - errors.min())
    usual_s = short_s = step_s
    if spread_s > tolerance_s:
        steps = np.diff(times)
        short_s, usual_s = np.quantile(steps[steps > 0], (0.1, 0.5), method="lower")
        usual_s = steps[np.abs(steps - usual_s) <= min(1.5 * tick_s, usual_s / 2)].mean()  # less rounded
    return _Piece(start + (count - 1) / 2, count, time_s, step_s, spread_s, tolerance_s, usual_s, short_s)


def _set_rate(run: Run) -> None:
    pieces, count = run.pieces, run.stop - run.start
    weights = np.array([piece.count for piece in pieces], np.float64)
    middles = np.array([piece.middle for piece in pieces])
    times = np.array([piece.time_s for piece in pieces])
    steps = np.array([piece.step_s for piece in pieces])
    middles -= np.average(middles, weights=weights)
    times -= np.average(times, weights=weights)
    spreads = weights * (weights**2 - 1) / 12
    step_s = float((weights * middles @ times + spreads @ steps) / (weights @ middles**2 + spreads.sum()))
    tolerance_s = max(piece.tolerance_s for piece in pieces)
    errors = np.abs(times - step_s * middles) + np.abs(steps - step_s) * (weights - 1) / 2
    # A fitted line tilts a little towards the rounding errors, which widens their spread.
    straight = max(piece.spread_s for piece in pieces) <= tolerance_s + min(tolerance_s, step_s / 2) / 2
    run.even = straight and bool(errors.max() <= tolerance_s)
    if run.even:
        run.rate_hz = run.grid_hz = _roundest(1 / step_s, min(tolerance_s / step_s, 1) / count / 2)
        return
    mean_s = (run.end_s - run.start_s) / (count - 1)
    usual_s = float(
        np.median(np.repeat([piece.usual_step_s for piece in pieces], (weights // 64 + 1).astype(int)))
    )
    short_s = min(piece.short_step_s for piece in pieces if piece.count == weights.max() or piece.count > 64)
    error = min(max(run.tick_s / (usual_s * weights.max()), 1e-6), 1e-4)
    run.rate_hz = _roundest(1 / max(usual_s, mean_s / FINEST_GRID), error)
    finer = short_s < 0.8 * usual_s - run.tick_s
    run.grid_hz = _roundest(1 / max(short_s, mean_s / FINEST_GRID), 1e-6) if finer else run.rate_hz


def _roundest(value: float, relative_error: float) -> float:
    """The number with the fewest digits that the measurement allows."""
    candidates = (float(f"{value:.{digits}g}") for digits in range(1, 13))
    return next((near for near in candidates if abs(near - value) <= relative_error * value), value)
