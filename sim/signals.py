"""Functions of time that drive devices. Each is drawn once, so it does not depend on how a run is chunked."""

import math
from functools import partial

import numpy as np
from numpy.random import Generator

from hifrelay.base.jit import compiled
from hifrelay.sim.circuit import Array, Phasors, Signal

PERIOD_POINTS = 2048


def constant(value: float) -> Signal:
    return lambda time_s: np.full(len(time_s), value)


def through(times_s: Array | list[float], values: Array | list[float]) -> Signal:
    """Straight lines through these points, and level beyond them."""
    return lambda time_s: np.interp(time_s, times_s, values)


def after(start_s: float) -> Signal:
    return lambda time_s: (time_s >= start_s).astype(float)


def held(values: Array, start_s: float, every_s: float) -> Signal:
    """Each value in turn, for `every_s`."""
    return lambda time_s: values.take(((time_s - start_s) / every_s).astype(np.intp), mode="clip")


@compiled
def _correlate(white: Array, keep: float) -> Array:
    for k in range(1, len(white)):
        white[k] = keep * white[k - 1] + math.sqrt(1 - keep * keep) * white[k]
    return white


def drift(rng: Generator, count: int, memory: float) -> Array:
    """A stationary Gaussian walk of unit variance, which forgets its past over `memory` values."""
    return _correlate(rng.standard_normal(count), math.exp(-1 / memory))


def flutter(rng: Generator, hertz: float, start_s: float, end_s: float) -> Signal:
    """Noise of unit variance in a band about `hertz`, anywhere from broad to nearly a tone."""
    times_s = np.arange(start_s, end_s + 1 / hertz, 1 / (8 * hertz))
    memory, angle = 2 * 20 ** rng.random(), 2 * math.pi * hertz * times_s
    along, athwart = (drift(rng, len(times_s), memory) for _ in range(2))
    return through(times_s, along * np.cos(angle) + athwart * np.sin(angle))


def bursts(rng: Generator, start_s: float, end_s: float) -> Signal:
    """An envelope that moves between a lull and 1, about every 0.1 to 2 s."""
    every_s, lull, bias = 0.03 * 15 ** rng.random(), rng.uniform(0, 0.5), rng.uniform(-0.7, 1.5)
    times_s = np.arange(start_s, end_s + every_s, every_s)
    active = 0.5 + 0.5 * np.tanh(3 * (drift(rng, len(times_s), 4) + bias))
    return through(times_s, lull + (1 - lull) * active)


def period(harmonics: Phasors) -> Array:
    """One period, end point included, of the wave whose harmonic k has peak phasor `harmonics[k]`."""
    wave = np.fft.irfft(harmonics, PERIOD_POINTS) * (PERIOD_POINTS / 2)
    return np.append(wave, wave[0])


@partial(compiled, fastmath=True)
def periodic(table: Array, cycles: Array, shift: float) -> Array:
    """The wave from `period`, at `cycles + shift`."""
    wave = np.empty(len(cycles))
    for n in range(len(cycles)):
        position = (cycles[n] + shift) * PERIOD_POINTS
        whole = math.floor(position)
        k = whole & (PERIOD_POINTS - 1)
        wave[n] = table[k] + (position - whole) * (table[k + 1] - table[k])
    return wave
