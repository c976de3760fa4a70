"""How far the bank's energies stray from PyWavelets', on the signals that are hardest for it."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from bench.bank import errors, in_pywavelets, on_host
from bench.row import Row

SAMPLES = 12_288
RATE_HZ = 24_000
DRAWS = 300
Signal = NDArray[np.float64]


def _tone(rng: Generator, most_peak: float, hz: float) -> Signal:
    return rng.uniform(0, most_peak) * np.sin(2 * np.pi * (hz * np.arange(SAMPLES) / RATE_HZ + rng.random()))


def _load(rng: Generator) -> Signal:
    return _tone(rng, 31_000, rng.uniform(48, 62))


def _any_hz(rng: Generator) -> float:
    return 20 * 600 ** rng.random()


FAMILIES: dict[str, Callable[[Generator], Signal]] = {
    "noise on load": lambda rng: _load(rng) + rng.normal(0, rng.uniform(0, 8), SAMPLES),
    "small tone on load": lambda rng: _load(rng) + _tone(rng, 12, _any_hz(rng)),
    "spikes on load": lambda rng: _load(rng) + (rng.random(SAMPLES) < 0.003) * rng.normal(0, 200, SAMPLES),
    "large tone": lambda rng: _tone(rng, 32_767, _any_hz(rng)),
    "tone on a band edge": lambda rng: _load(rng) + _tone(rng, 12, RATE_HZ / 2 ** rng.integers(1, 7)),
}


def accuracy_rows(host: Path) -> Iterator[Row]:
    for name, draw in FAMILIES.items():
        rng = np.random.default_rng(0)
        signals = [np.rint(draw(rng)).astype(np.int16) for _ in range(DRAWS)]
        for run in (4096, 384, 192):
            runs = [run] * (SAMPLES // run)
            found = np.concatenate(
                [errors(on_host(host, x, runs), in_pywavelets(x, runs), runs) for x in signals]
            )
            note = f"simulated; {np.mean(found > 0.02):.2%} of {len(found)} readings are beyond 2%"
            yield Row(f"largest error: {name}, {run} samples", 100 * found.max(), None, "%", note)
