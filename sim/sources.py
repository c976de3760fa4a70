"""The grid, the diesel generator, the PV inverter and the wandering load: devices with a steady state."""

import cmath
import math
from collections.abc import Callable, Sequence

import numpy as np

from hifrelay.sim import signals, stepping
from hifrelay.sim.circuit import Array, Branch, Circuit, Device, Phasors, Port, Signal, Start, Terms
from hifrelay.sim.feeder import Infeed, Machine, Supply

ALPHA_BETA = np.array([[2, -1, -1], [0, math.sqrt(3), -math.sqrt(3)]]) / math.sqrt(6)
CURRENT_LIMIT = 1.2  # of an inverter's rating
STATOR_X_OVER_R = 20


def alpha_beta_ports(nodes: Sequence[str]) -> list[Port]:
    return [Port(dict(zip(nodes, weights, strict=True))) for weights in ALPHA_BETA]


def _sequences(phasors: Phasors) -> tuple[complex, complex]:
    """The forward and backward parts of an alpha-beta vector. A single phase has no beta."""
    alpha, beta = complex(phasors[0]), complex(phasors[1]) if len(phasors) > 1 else 0j
    return (alpha + 1j * beta) / 2, (alpha - 1j * beta).conjugate() / 2


def _forward(vector: complex, ports: int) -> Phasors:
    return np.array([vector, -1j * vector][:ports])


class Grid(Device):
    """An EMF behind the source impedance. `cycles` counts its turns; `taps` scale single phases."""

    def __init__(self, supply: Supply, cycles: Signal, harmonics: Phasors, distorting: Signal) -> None:
        ports = [Port(branch=supply.name, weights=list(row)) for row in np.eye(len(supply.emf_v))]
        super().__init__(stepping.PRESCRIBED, ports, {}, self._emf)
        self._peak_v, self._cycles, self._distorting = math.sqrt(2) * supply.emf_v, cycles, distorting
        self._distortion = signals.period(harmonics) if harmonics.any() else None
        self._cosine = signals.period(np.array([0, 1 + 0j]))
        self.taps: dict[int, Signal] = {}

    def _emf(self, time_s: Array) -> list[Array]:
        cycles, distorting, waves = self._cycles(time_s), self._distorting(time_s), []
        for phase, peak_v in enumerate(self._peak_v):
            shift = cmath.phase(peak_v) / (2 * math.pi)
            wave = signals.periodic(abs(peak_v) * self._cosine, cycles, shift)
            if self._distortion is not None:
                wave += distorting * signals.periodic(abs(peak_v) * self._distortion, cycles, shift)
            waves.append(wave * self.taps[phase](time_s) if phase in self.taps else wave)
        return waves

    def steady(self, sensed: Phasors, start: Start) -> Phasors:
        return self._peak_v * cmath.exp(2j * math.pi * self._cycles(np.array([start.time_s]))[0])


class Generator(Device):
    """A diesel set. Given an `angle`, it forms an island at rated voltage; else it follows its dispatch."""

    def __init__(self, circuit: Circuit, machine: Machine, rated_rad_s: float, angle: float | None) -> None:
        reactance = machine.subtransient_pu * machine.volts**2 / machine.rating_va
        self._ohm, self._henry = reactance / STATOR_X_OVER_R, reactance / rated_rad_s
        incidence = np.eye(3) if len(machine.nodes) == 3 else np.hstack([np.eye(3), -np.ones((3, 1))])
        if machine.delta:
            incidence = ALPHA_BETA
        paths = np.eye(len(incidence))
        circuit.branches[machine.name] = Branch(
            machine.nodes, incidence, self._ohm * paths, self._henry * paths
        )
        ports = [
            Port(branch=machine.name, weights=list(row)) for row in (paths if machine.delta else ALPHA_BETA)
        ]
        # What OpenDSS does not hold is typical of a salient-pole set of a few MVA.
        self._xq = max(0.6 * machine.synchronous_pu, machine.subtransient_pu)
        settings: dict[str, complex] = {
            "volts": machine.volts,
            "amps": machine.rating_va / machine.volts,
            "inertia": machine.inertia_s,
            "xd": machine.synchronous_pu,
            "xq": self._xq,
            "xd1": machine.transient_pu,
            "x2": machine.subtransient_pu,
            "td1_s": 3.5,
            "td2_s": 0.04,
            "tq2_s": 0.08,
            "droop": 0.04,
            "governor_s": 0.2,
            "exciter_s": 0.05,
            "exciter_gain": 50,
        }
        super().__init__(stepping.GENERATOR, ports, settings, lambda time_s: [])
        self._machine, self._angle, self._emf_v = machine, angle, cmath.rect(machine.volts, angle or 0)

    def steady(self, sensed: Phasors, start: Start) -> Phasors:
        impedance = complex(self._ohm, start.rad_s * self._henry)
        terminal_v = self._emf_v + impedance * _sequences(sensed)[0]
        if self._angle is None:
            self._emf_v = terminal_v + impedance * (self._machine.power_va / terminal_v).conjugate()
        elif sensed.any():
            self._emf_v *= self._machine.volts / abs(terminal_v)
        return _forward(self._emf_v, 2)

    def state(self, sensed: Phasors, applied: Phasors, start: Start) -> dict[str, complex]:
        machine, (positive, negative) = self._machine, _sequences(-sensed)
        current, emf = positive * machine.volts / machine.rating_va, self._emf_v / machine.volts
        rotor = cmath.exp(1j * cmath.phase(emf + 1j * (self._xq - machine.subtransient_pu) * current))
        direct = -(current / rotor).imag
        eq1 = (emf / rotor).real + (machine.transient_pu - machine.subtransient_pu) * direct
        field, power = eq1 + (machine.synchronous_pu - machine.transient_pu) * direct, (emf / current).real
        power *= abs(current) ** 2
        return {
            "positive": positive,
            "negative": negative,
            "vector": rotor,
            "rad_s": start.rad_s,
            "rated_rad_s": start.rad_s,
            "eq1": eq1,
            "eq2": (emf / rotor).real,
            "ed2": -(emf / rotor).imag,
            "field": field,
            "set_field": field,
            "power": power,
            "set_power": power,
            "set_volts": abs(emf - 1j * machine.subtransient_pu * current),
        }


class Inverter(Device):
    """A PV or storage inverter, `size` times the file's. It delivers its full power times `irradiance`."""

    def __init__(self, infeed: Infeed, size: float, irradiance: Signal) -> None:
        three_phase = len(infeed.terms) == 3
        ports = alpha_beta_ports(list(infeed.terms)) if three_phase else [Port(infeed.terms)]
        self._volts = infeed.volts if three_phase else infeed.volts / math.sqrt(2)
        self._limit_a = CURRENT_LIMIT * size * infeed.rating_va / self._volts
        self._power_va, self.solar, self.irradiance = size * infeed.power_va, infeed.solar, irradiance
        settings: dict[str, complex] = {
            "volts": self._volts,
            "amps": self._limit_a,
            "var": self._power_va.imag,
            "time_s": 0.002,
        }
        super().__init__(stepping.INVERTER, ports, settings, lambda time_s: [self._watts(time_s)])

    def _watts(self, time_s: Array) -> Array:
        return self._power_va.real * self.irradiance(time_s)

    def steady(self, sensed: Phasors, start: Start) -> Phasors:
        volts = _sequences(sensed)[0]
        power = complex(self._watts(np.array([start.time_s]))[0], -self._power_va.imag)
        square = max(abs(volts), 0.2 * self._volts) ** 2
        amps = -power * volts / max(square, abs(power) * math.sqrt(square) / self._limit_a)
        return _forward(amps, len(sensed))

    def state(self, sensed: Phasors, applied: Phasors, start: Start) -> dict[str, complex]:
        positive, negative = _sequences(sensed)
        return {
            "positive": positive,
            "negative": negative,
            "vector": applied[0],
            "rad_s": start.rad_s,
            "rated_rad_s": start.rad_s,
        }


class VaryingLoad(Device):
    """`siemens(t)` gives a conductance, and the DC conductance of an R-L path with time constant `lag_s`."""

    def __init__(self, terms: Terms, siemens: Callable[[Array], Sequence[Array]], lag_s: float) -> None:
        super().__init__(stepping.VARYING_LOAD, [Port(terms)], {"time_s": lag_s}, siemens)
        self._lag_s, self._initial = lag_s, list[float]()

    def _lag(self, start: Start) -> complex:
        return 1 / (1 + 2j * self._lag_s / start.step_s * math.tan(start.rad_s * start.step_s / 2))

    def steady(self, sensed: Phasors, start: Start) -> Phasors:
        self._initial = self._initial or [np.ravel(row)[0] for row in self.signals(np.array([start.time_s]))]
        return sensed * (self._initial[0] + self._initial[1] * self._lag(start))

    def state(self, sensed: Phasors, applied: Phasors, start: Start) -> dict[str, complex]:
        share = start.step_s / (2 * self._lag_s + start.step_s)
        return {"history": (sensed[0] * (self._lag(start) - share)).real}
