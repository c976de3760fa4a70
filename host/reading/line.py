"""The line frequency that a signal shows, against the one that its file states."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.host.reading.options import ReadOptions
from hifrelay.host.reading.source import Block, Source, Times

NOMINAL_HZ = (50.0, 60.0)
TOLERANCE_HZ = 4.0
LINE_TRIALS_HZ = np.arange(40, 70.5, 0.5)
TONE_TRIALS_HZ = np.arange(22, 450, 1.0)
WINDOW_S = 0.05
WINDOW_SAMPLES = 1 << 20
PROBE_HZ = 1000
# Shares of a channel's variance that lie in the one sine.
FAINT_SHARE = 0.2
CLEAR_SHARE = 0.8
PURE_SHARE = 0.9


def measure_line_hz(blocks: Iterable[Block], rate_hz: float | None, unit_s: float = 1.0) -> float | None:
    """The first clear frequency near 50 or 60 Hz, else a faint one that lasts, else any other pure tone.

    The first, because after a trip the motors on a feeder run down through other frequencies.
    """
    first = None
    faint = []
    for window in _windows(blocks, rate_hz, unit_s):
        times, values = _thinned(*window)
        if not len(values):
            continue
        first = first or (times, values)
        shares = _shares(times, values, LINE_TRIALS_HZ)
        best = np.argmax((shares**4).sum(axis=1))  # the clearest channels decide
        if nearest_nominal_hz(LINE_TRIALS_HZ[best]) and shares[best].max() > CLEAR_SHARE:
            return float(LINE_TRIALS_HZ[best])
        faint.append(shares.mean(axis=1))
    if first is None:
        return None
    lasting = np.mean(faint, axis=0)
    if (
        len(faint) > 1
        and lasting.max() > FAINT_SHARE
        and nearest_nominal_hz(LINE_TRIALS_HZ[lasting.argmax()])
    ):
        return float(LINE_TRIALS_HZ[lasting.argmax()])
    shares = np.median(_shares(*first, TONE_TRIALS_HZ), axis=1)
    # A drifting offset fits the lowest trial best.
    return float(TONE_TRIALS_HZ[shares.argmax()]) if shares.max() > PURE_SHARE and shares.argmax() else None


def choose_line_hz(source: Source, options: ReadOptions, measured_hz: float | None) -> float:
    if options.line_hz:
        if measured_hz and abs(measured_hz - options.line_hz) > TOLERANCE_HZ:
            source.note(f"--line-hz is {options.line_hz:g}, but the signal is at {measured_hz:g} Hz")
        return options.line_hz
    nominal_hz = nearest_nominal_hz(measured_hz)
    if source.line_hz and measured_hz and abs(measured_hz - source.line_hz) > TOLERANCE_HZ:
        remedy = (
            f"give --line-hz {nominal_hz:g}"
            if nominal_hz
            else "check the sample rate (--rate), or give --line-hz"
        )
        raise InputError(
            f"{source.path}: line frequency: the file says {source.line_hz:g} Hz, "
            f"but the signal is at {measured_hz:g} Hz; {remedy}"
        )
    # Some recorders state the frequency that they measured.
    if line_hz := nearest_nominal_hz(source.line_hz) or source.line_hz or nominal_hz:
        return line_hz
    raise InputError(
        f"{source.path}: line frequency: the file states none, and the signal shows neither 50 nor 60 Hz; "
        "check the sample rate (--rate), or give --line-hz"
    )


def nearest_nominal_hz(frequency_hz: float | None) -> float | None:
    return next((hz for hz in NOMINAL_HZ if frequency_hz and abs(frequency_hz - hz) <= TOLERANCE_HZ), None)


def _windows(
    blocks: Iterable[Block], rate_hz: float | None, unit_s: float
) -> Iterator[tuple[Times, NDArray]]:
    """A few windows from each block, so that a record that starts dead still gives an answer."""
    times, values, seen = np.empty(0), None, 0
    for block in blocks:
        count = block.values.shape[1]
        own = (seen + np.arange(count)) / rate_hz if rate_hz else np.asarray(block.times) * unit_s
        seen += count
        times = np.concatenate([times, own])
        values = block.values if values is None else np.concatenate([values, block.values], axis=1)
        if times[-1] - times[0] >= WINDOW_S or len(times) > WINDOW_SAMPLES:
            yield from _cut(times, values)
            times, values = np.empty(0), None
    if values is not None:
        yield from _cut(times, values)


def _cut(times: Times, values: NDArray) -> Iterator[tuple[Times, NDArray]]:
    count = int(np.clip((times[-1] - times[0]) / WINDOW_S, 1, 8))
    for start_s in np.linspace(times[0], max(times[-1] - WINDOW_S, times[0]), count):
        start, stop = np.searchsorted(times, (start_s, start_s + WINDOW_S))
        yield times[start:stop] - start_s, values[:, start:stop]


def _thinned(times: Times, values: NDArray) -> tuple[Times, NDArray]:
    """The channels that vary, less their means, averaged by the millisecond. No channel if too short."""
    if len(times) < 8 or times[-1] - times[0] < 0.02:
        return times, values[:0]
    starts = np.flatnonzero(np.diff(np.floor(times * PROBE_HZ), prepend=-1))
    times = np.add.reduceat(times, starts) / np.diff(starts, append=len(times))
    finite = np.isfinite(values)
    counts = np.add.reduceat(finite, starts, axis=1, dtype=np.int64)
    sums = np.add.reduceat(np.where(finite, values, 0), starts, axis=1, dtype=np.float64)
    mean = sums.sum(axis=1, keepdims=True) / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    values = (sums - mean * counts) / np.maximum(counts, 1)
    return times, values[(values**2).mean(axis=1) > 1e-9 * mean[:, 0] ** 2]


def _shares(times: Times, values: NDArray, trials_hz: NDArray) -> NDArray:
    """[trial, channel]: the share of variance in one fitted sine. Two cycles tell 50 from 60 this way."""
    angles = 2 * np.pi * trials_hz[:, None] * times
    sines = np.stack([np.cos(angles), np.sin(angles)], axis=2)
    basis, _ = np.linalg.qr(sines - sines.mean(axis=1, keepdims=True))
    return ((values @ basis) ** 2).sum(axis=2) / (values**2).sum(axis=1)
