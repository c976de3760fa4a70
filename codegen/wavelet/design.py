"""Chooses the bank's integer taps, shifts and gains, and bounds every value for any input."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from math import ceil, comb, floor, log2

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError

BLOCK = 64
MAX_SAMPLES = 4096
FRACTION_BITS = 8
GAIN_BITS = 12
FULL_SCALE = 32768
# Coefficients under this limit have squares that a 32-bit multiplier can sum exactly, a block at a time.
COEFFICIENT_LIMIT = 2**25
# The largest relative error of one filter's complex response, at any frequency.
RESPONSE_TOLERANCE = 1 / 300
# Longer filters need taps so large that 32 bits leave too few for a small signal.
WAVELETS = ("db1", "db2", "db3", "db4", "db5", "db6", "sym4", "sym5", "sym6")


@dataclass(frozen=True)
class Signal:
    """A stream of integers in the bank: a filter's sums, less `shift` bits."""

    name: str
    stride: int  # samples for each value
    shift: int
    sum_limit: int  # of the filter's sum and of every partial sum
    limit: int  # of a value
    scale: float  # of a value, for one count of the orthonormal transform

    @property
    def count(self) -> int:
        """Values in one block."""
        return BLOCK // self.stride

    @property
    def half(self) -> int:
        """What rounds a sum to the nearest value."""
        return (1 << self.shift) >> 1

    @property
    def squares_limit(self) -> int:
        return self.limit**2 * MAX_SAMPLES // self.stride

    @property
    def energy_shift(self) -> int:
        return floor(log2(self.scale**2)) - FRACTION_BITS

    @property
    def energy_gain(self) -> int:
        """With `energy_shift` and GAIN_BITS, takes summed squares to the unit that all bands share."""
        return round(2 ** (self.energy_shift + FRACTION_BITS + GAIN_BITS) / self.scale**2)

    @property
    def product_limit(self) -> int:
        return (self.squares_limit >> self.energy_shift) * self.energy_gain


@dataclass(frozen=True)
class Bank:
    """Tap k of either filter meets the sample k steps before the newest."""

    wavelet: str
    factor: tuple[int, ...]  # the low-pass filter is this times a power of (1 + z)
    details: tuple[Signal, ...]
    approximations: tuple[Signal, ...]

    block = BLOCK
    max_samples = MAX_SAMPLES
    fraction_bits = FRACTION_BITS
    gain_bits = GAIN_BITS

    @property
    def low(self) -> tuple[int, ...]:
        return _low_pass(self.factor)

    @property
    def high(self) -> tuple[int, ...]:
        return mirrored(self.low)

    @property
    def high_factor(self) -> tuple[int, ...]:
        """The high-pass filter is this times a power of (1 - z)."""
        return mirrored(self.factor)

    @property
    def has_assembly(self) -> bool:
        """Whether the Cortex-M kernels apply: their registers hold eight taps, with one-byte factors."""
        fits = len(self.factor) == 4 and max(map(abs, self.factor)) < 256
        return fits and self.factor[3] > 0 and self.high_factor[3] > 0 and len(self.details) > 1

    @property
    def carried_words(self) -> int:
        return len(self.low) + 2

    @property
    def bands(self) -> tuple[Signal, ...]:
        return (*self.details, self.approximations[-1])

    @property
    def energy_bits(self) -> int:
        return max(band.product_limit >> GAIN_BITS for band in self.bands).bit_length()


def mirrored(taps: tuple[int, ...]) -> tuple[int, ...]:
    """The high-pass partner of a low-pass filter."""
    return tuple(tap * (-1) ** k for k, tap in enumerate(reversed(taps)))


def _binomial(order: int) -> list[int]:
    return [comb(order, k) for k in range(order + 1)]


def _low_pass(factor: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(np.convolve(factor, _binomial(len(factor))).tolist())


def _integer_factor(wavelet: str) -> tuple[tuple[int, ...], float]:
    """The smallest integers that stand for the filter once its zeros at the Nyquist frequency are out.

    Rounding the taps themselves would move those zeros, and let load current into the detail bands.
    Also gives how much larger the integer filter is than the exact one, averaged over frequency.
    """
    import pywt

    taps = pywt.Wavelet(wavelet).dec_lo
    exact = np.polydiv(taps, _binomial(len(taps) // 2))[0]
    candidates = np.rint(np.outer(np.arange(64, 4096, 0.5), exact))
    ratios = np.fft.fft(candidates, 32) / np.fft.fft(exact, 32)
    errors = np.abs(ratios - ratios[:, :1]).max(axis=1)
    first = np.flatnonzero(errors < RESPONSE_TOLERANCE * ratios[:, 0].real)[0]
    # This weight splits the error between broadband signals and tones far down the stop bands.
    gain = np.average(np.abs(ratios[first]), weights=np.abs(np.fft.fft(taps, 32)) ** 0.5)
    return tuple(map(int, candidates[first])), float(gain)


@dataclass(frozen=True)
class _Path:
    """How a stream depends on the samples: a linear response, give or take the rounding on the way."""

    response: NDArray[np.float64]
    filter_gain: float
    scale: float = 1.0
    rounding: float = 0.0
    stride: int = 1

    @property
    def limit(self) -> int:
        return ceil(FULL_SCALE * np.abs(self.response).sum() + self.rounding)

    def summed(self, taps: tuple[int, ...]) -> "_Path":
        """The filter's sums, at half the rate."""
        spread = np.zeros((len(taps) - 1) * self.stride + 1)
        spread[:: self.stride] = taps
        return replace(
            self,
            response=np.convolve(self.response, spread),
            scale=self.scale * self.filter_gain,
            rounding=self.rounding * sum(map(abs, taps)),
            stride=2 * self.stride,
        )

    def shifted(self, bits: int) -> "_Path":
        step = 2**bits
        rounding = self.rounding / step + (bits > 0)
        return replace(self, response=self.response / step, scale=self.scale / step, rounding=rounding)

    def sum_limit(self, taps: tuple[int, ...]) -> int:
        """Of each product, and of the sum after each tap."""
        partial_sums = (self.summed(taps[: k + 1]).limit for k in range(len(taps)))
        return max(self.limit * max(map(abs, taps)), *partial_sums)

    def filtered(
        self, name: str, taps: tuple[int, ...], fits: Callable[["_Path"], bool]
    ) -> tuple[Signal, "_Path"]:
        """Filter, and drop the fewest bits that make the result fit."""
        sums = self.summed(taps)
        shift = next(bits for bits in range(32) if fits(sums.shifted(bits)))
        path = sums.shifted(shift)
        return Signal(name, path.stride, shift, self.sum_limit(taps) + 2**shift, path.limit, path.scale), path


@cache
def design_bank(wavelet: str, levels: int) -> Bank:
    if wavelet not in WAVELETS:
        raise InputError(f"wavelet: {wavelet!r} is not one of {', '.join(WAVELETS)}")
    if not 1 <= levels <= log2(BLOCK):
        raise InputError(f"levels: {levels} is not from 1 to {log2(BLOCK):.0f}")
    factor, filter_gain = _integer_factor(wavelet)
    low = _low_pass(factor)
    high = mirrored(low)

    def can_square(path: _Path) -> bool:
        return path.limit < COEFFICIENT_LIMIT

    def can_filter(path: _Path) -> bool:
        return max(path.sum_limit(low), path.sum_limit(high)) < 2**31 - 2**16  # with room for rounding

    path = _Path(np.ones(1), filter_gain)
    details, approximations = [], []
    for level in range(1, levels + 1):
        details.append(path.filtered(f"d{level}", high, can_square)[0])
        signal, path = path.filtered(f"a{level}", low, can_filter if level < levels else can_square)
        approximations.append(signal)
    bank = Bank(wavelet, factor, tuple(details), tuple(approximations))
    assert all(signal.sum_limit < 2**31 for signal in details + approximations)
    assert all(max(band.squares_limit, band.product_limit) < 2**64 for band in bank.bands)
    return bank
