"""A linear system split into its natural modes, each stepped exactly for piecewise-linear inputs.

Unlike the trapezoidal rule this neither warps a resonance nor rings after a switching, and a passive network
stays passive. For a mode z with input u, w = z - ahead * u obeys w[n+1] = decay * w[n] + gain * u[n].
"""

import numpy as np
from numpy.typing import NDArray

from hifrelay.sim.circuit import Array, Phasors

FORGOTTEN = 1e-6  # a mode that decays to this in one step needs no state: it follows the last input
LANES = 8  # vectors are padded so that the stepping loops have no remainder


def _inverse(shapes: Phasors, pairs: NDArray[np.intp]) -> Phasors:
    """The inverse in real arithmetic, given that each column in `pairs` is followed by its conjugate."""
    real = shapes.real.copy()
    real[:, pairs + 1] = shapes.imag[:, pairs]
    inverse = np.linalg.inv(real).astype(complex)
    inverse[pairs] = (inverse[pairs] - 1j * inverse[pairs + 1]) / 2
    inverse[pairs + 1] = inverse[pairs].conj()
    return inverse


class Modes:
    """`turn`, `drive` and `read` are the real matrices that `stepping.advance` takes.

    Its state vector holds the lasting modes in two halves (real and imaginary parts, or two real modes),
    then the last inputs, then the present ones.
    """

    def __init__(self, a: Array, b: Array, c: Array, d: Array, step_s: float) -> None:
        poles, shapes = np.linalg.eig(a)
        exponent, self._shapes = poles.astype(complex) * step_s, shapes.astype(complex)
        self._unmix = _inverse(self._shapes, np.flatnonzero(exponent.imag > 0))
        self._decay = np.exp(exponent)
        tiny = np.abs(exponent) < 1e-4
        safe = np.where(tiny, 1, exponent)
        held = np.where(tiny, 1 + exponent / 2 + exponent**2 / 6, np.expm1(safe) / safe)
        ramp = np.where(tiny, 1 / 2 + exponent / 6 + exponent**2 / 24, (held - 1) / safe)
        inputs = self._unmix @ (step_s * b)
        self._ahead = ramp[:, None] * inputs
        self._gain = (self._decay * ramp + held - ramp)[:, None] * inputs
        self._outputs = c @ self._shapes
        self._direct = d + (self._outputs @ self._ahead).real

        self._fast = np.abs(self._decay) < FORGOTTEN
        self._pairs = np.flatnonzero(~self._fast & (exponent.imag > 0))
        self._reals = np.flatnonzero(~self._fast & (exponent.imag == 0))
        self._half = -(-(len(self._pairs) + (len(self._reals) + 1) // 2) // LANES) * LANES
        spare = np.arange(len(self._pairs), self._half)
        self._real_slots = np.concatenate([spare, spare + self._half])[: len(self._reals)]

        ports, decay = b.shape[1], self._decay
        self.turn = np.stack([self._pack(decay.real * (1 + 1j)), self._pack(decay.imag * (-1 + 1j))])
        self.drive = np.ascontiguousarray(self._pack(self._gain).T)
        doubled = np.where(exponent.imag > 0, 2, 1) * self._outputs.conj()
        recent = (self._outputs[:, self._fast] @ self._gain[self._fast]).real
        padding = np.zeros((len(c), -2 * ports % (2 * LANES)))
        self.read = np.ascontiguousarray(np.hstack([self._pack(doubled.T).T, recent, self._direct, padding]))

    def _pack(self, modal: Phasors) -> Array:
        packed = np.zeros((2 * self._half, *modal.shape[1:]))
        packed[: len(self._pairs)] = modal[self._pairs].real
        packed[self._half : self._half + len(self._pairs)] = modal[self._pairs].imag
        packed[self._real_slots] = modal[self._reals].real
        return packed

    def enter(self, physical: Array, applied: Array) -> Array:
        """The stepping vector for these inductor currents, capacitor voltages and inputs."""
        vector = np.zeros(self.read.shape[1])
        vector[: 2 * self._half] = self._pack(self._unmix @ physical - self._ahead @ applied)
        vector[2 * self._half :][: 2 * len(applied)] = np.tile(applied, 2)
        return vector

    def leave(self, vector: Array) -> tuple[Array, Array]:
        """The physical state and the inputs, after at least one step."""
        ports, pairs = self._gain.shape[1], len(self._pairs)
        before, applied = vector[2 * self._half :][: 2 * ports].reshape(2, ports)
        modal = self._ahead @ applied + np.where(self._fast, self._gain @ before, 0)
        modal[self._pairs] += 2 * (vector[:pairs] + 1j * vector[self._half : self._half + pairs])
        modal[self._reals] += vector[self._real_slots]
        return (self._shapes @ modal).real, applied

    def response(self, radians_per_step: float) -> tuple[Phasors, Phasors]:
        """Phasors of the physical state and of the outputs, for a unit phasor on each input."""
        lagging = self._gain / (np.exp(1j * radians_per_step) - self._decay)[:, None]
        return self._shapes @ (lagging + self._ahead), self._outputs @ lagging + self._direct
