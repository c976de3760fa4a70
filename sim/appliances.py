"""Household appliances as circuits between a plug and neutral. Each draws its own component values."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from hifrelay.sim import gaps, signals, stepping
from hifrelay.sim.circuit import EARTH, Array, Device, Phasors, Port, Signal, Start, across
from hifrelay.sim.conditions import LEAD_IN_S
from hifrelay.sim.scene import Scene
from hifrelay.sim.span import Span, span

ApplianceName = Literal["heater", "cooker", "hoover", "microwave", "computer", "dimmer", "drill"]
BLEEDER_OHM = 470e3


def _log(low: float, high: float) -> Span:
    return span(low, high, log=True)


class _EnergisedCore(Device):
    """A transformer core that starts on its steady flux, so that a running appliance shows no inrush."""

    def state(self, sensed: Phasors, applied: Phasors, start: Start) -> dict[str, complex]:
        flux = sensed[0] * cmath.exp(0.5j * start.rad_s * start.step_s) / (1j * start.rad_s)
        return {"flux_wb": flux.real + self.settings["flux_wb"]}


@dataclass(frozen=True)
class Appliance:
    """Builds behind the node `plug`. It is switched on at `on_s`, or has long been on if that is None."""

    scene: Scene
    rng: Generator
    plug: str
    watts: float
    on_s: float | None

    @property
    def _volts(self) -> float:
        return self.scene.site.phase_v

    @property
    def _ohm(self) -> float:
        return self._volts**2 / self.watts

    def _behind(self, start: str, ohm: float, henry: float) -> str:
        end = self.scene.circuit.new_name()
        self.scene.circuit.add_series(start, end, ohm, henry)
        return end

    def _resistor(self, node: str, ohm: float) -> None:
        self.scene.circuit.resistors.append((across(node), 1 / ohm))

    def _filter(self, farad: Span) -> None:
        """The capacitor that suppresses interference, or only the cord's own."""
        self.scene.circuit.add_capacitor(self.plug, EARTH, farad.draw(self.rng))
        self._resistor(self.plug, BLEEDER_OHM)

    def _device(self, law: int, node: str, settings: dict[str, complex], *rows: Signal) -> None:
        device = Device(law, [Port(across(node))], settings, lambda time_s: [row(time_s) for row in rows])
        self.scene.circuit.devices.append(device)

    def _random(self, every_s: float, memory_s: float) -> Signal:
        """Noise of unit size over the whole record."""
        count = int((self.scene.end_s + LEAD_IN_S) / every_s) + 2
        return signals.held(signals.drift(self.rng, count, memory_s / every_s), -LEAD_IN_S, every_s)

    def _starting(self, first: float, settle_s: Span) -> Signal:
        """A factor that is `first` at switch-on, and settles to 1."""
        if self.on_s is None:
            return signals.constant(1)
        progress = np.linspace(0, 6, 61)
        return signals.through(
            self.on_s + settle_s.draw(self.rng) * progress, 1 + (first - 1) * np.exp(-progress)
        )

    def _half_cycles(self, time_s: Array) -> Array:
        """Half cycles of the supply, which are whole at each voltage zero."""
        return 2 * self.scene.cycles(time_s) + 0.5

    def _firing(self) -> Signal:
        """The firing angle in half cycles. It jitters, and half of the time someone turns the knob."""
        rng, first = self.rng, self.rng.uniform(0.15, 0.7)
        last = rng.uniform(0.15, 0.7) if rng.random() < 0.5 else first
        from_s = rng.uniform(0, self.scene.end_s)
        knob = signals.through([from_s, from_s + rng.uniform(0.15, 1.5)], [first, last])
        jitter = _log(3e-4, 4e-3).draw(rng) * rng.standard_normal(256)
        jitter[::2] += rng.uniform(-0.015, 0.015)  # a diac is not symmetrical
        return lambda time_s: knob(time_s) + jitter[np.floor(self._half_cycles(time_s)).astype(int) % 256]

    def _triac(self, henry: float) -> str:
        """A leading-edge phase control behind a choke. Returns the node that it feeds."""
        firing, end = self._firing(), self.scene.circuit.new_name()
        branch = self.scene.circuit.add_series(self.plug, end, 0.2, henry)

        def gated(time_s: Array) -> Array:
            angle = self._half_cycles(time_s) % 1
            return 1.0 * ((angle >= firing(time_s)) & (angle < 0.9))

        self.scene.circuit.devices.append(gaps.triac(branch, gated))
        return end

    def _universal_motor(self, supply: str) -> None:
        """Back EMF acts as a resistance that grows with speed. The iron saturates, and the brushes spark."""
        rng, ohm = self.rng, self._ohm
        rotor = self._behind(supply, 0.05 * ohm, rng.uniform(0.08, 0.3) * ohm / self.scene.rad_s)
        self._resistor(rotor, 2.5 * ohm)
        eddies = across(supply, rotor)  # these let the brushes' noise past the winding
        self.scene.circuit.resistors.append((eddies, _log(0.3, 1.5).draw(rng) / ohm))
        starting = self._starting(rng.uniform(2.5, 5), span(0.05, 0.25))
        bars_hz, ripple = rng.uniform(3e3, 14e3), rng.uniform(0.03, 0.25)
        sparking, sparks = _log(0.03, 0.25).draw(rng), self._random(2e-5, 6e-5)
        suction, wander = self._random(1e-3, 0.2), _log(0.005, 0.05).draw(rng)

        def siemens(time_s: Array) -> Array:
            brushes = ripple * np.sin(2 * math.pi * bars_hz * time_s) + sparking * sparks(time_s)
            return 0.7 / ohm * starting(time_s) * np.exp(brushes + wander * suction(time_s))

        settings: dict[str, complex] = {
            "volts": math.sqrt(2) * self._volts,
            "exponent": rng.uniform(1.3, 2.6),
        }
        self._device(stepping.POWER_LAW, rotor, settings, signals.constant(1), siemens)

    def _rectifier(self, ohm: float, henry: float, farad: float, load_siemens: Signal) -> None:
        link_v = 0.93 * math.sqrt(2) * self._volts if self.on_s is None else 0
        settings: dict[str, complex] = {"ohm": ohm, "henry": henry, "farad": farad, "link_v": link_v}
        self._device(stepping.RECTIFIER, self.plug, settings, signals.constant(1), load_siemens)

    def heater(self) -> None:
        self._filter(_log(3e-10, 1e-7))
        self._resistor(self._behind(self.plug, 0.1, _log(1e-5, 3e-4).draw(self.rng)), self._ohm)

    def cooker(self) -> None:
        """An induction hob: a bridge, a choke and a small link capacitor, feeding a resonant inverter."""
        rng = self.rng
        self._filter(_log(4.7e-7, 4e-6))
        inverter_hz, starting = rng.uniform(20e3, 35e3), self._starting(0, span(0.02, 0.15))
        pan, wander = self._random(1e-3, 0.1), _log(0.002, 0.03).draw(rng)

        def siemens(time_s: Array) -> Array:
            pulsing = 1 + 1.5 * np.sin(2 * math.pi * inverter_hz * time_s)
            return starting(time_s) * pulsing * (1 + wander * pan(time_s)) / self._ohm

        self._rectifier(0.3, rng.uniform(2e-4, 6e-4), rng.uniform(4e-6, 8e-6), siemens)

    def hoover(self) -> None:
        self._filter(_log(1e-7, 4.7e-7))
        self._universal_motor(self.plug)

    def microwave(self) -> None:
        """A saturating transformer and a half-wave doubler into the magnetron, referred to the primary."""
        rng, circuit, rad_s = self.rng, self.scene.circuit, self.scene.rad_s
        self._filter(_log(1e-7, 4.7e-7))
        ohm, peak_v = self._ohm, math.sqrt(2) * self._volts
        core = self._behind(self.plug, 0.04 * ohm, 0.06 * ohm / rad_s)
        self._resistor(core, 20 * ohm)
        rated_wb = peak_v / rad_s
        winding: dict[str, complex] = {
            "ohm": 0.02 * ohm,
            "henry": rng.uniform(0.2, 0.4) * ohm / rad_s,
            "knee_wb": rng.uniform(0.8, 0.95) * rated_wb,
            "flux_wb": 0 if self.on_s is None else rng.uniform(-0.5, 0.5) * rated_wb,
        }
        circuit.devices.append(_EnergisedCore(stepping.CORE, [Port(across(core))], winding, lambda _: [1.0]))
        secondary = self._behind(core, 0.04 * ohm, rng.uniform(0.3, 0.45) * ohm / rad_s)
        cathode = circuit.new_name()
        circuit.add_capacitor(secondary, cathode, rng.uniform(0.8, 1) / (ohm * rad_s))
        self._resistor(cathode, 300 * ohm)
        emitting = self._starting(0, span(0.05, 0.4))  # the filament warms up
        rows = [1, 20 / ohm, 0, rng.uniform(1.2, 1.4) * peak_v]
        burning, diode, diode_v, magnetron_v = map(signals.constant, rows)
        self._device(
            stepping.DIODE_ARC,
            cathode,
            {},
            burning,
            diode,
            lambda time_s: 20 / ohm * emitting(time_s) ** 4,
            diode_v,
            magnetron_v,
        )

    def computer(self) -> None:
        """A bridge into a bulk capacitor, with no power-factor correction, under a fitful load."""
        rng = self.rng
        self._filter(_log(1e-7, 1e-6))
        starting = self._starting(0, span(0.02, 0.1))
        work, bursts = self._random(rng.uniform(0.01, 0.1), 0.1), _log(0.01, 0.2).draw(rng)
        self._rectifier(
            rng.uniform(1.5, 6),
            _log(3e-4, 1e-2).draw(rng),
            self.watts * rng.uniform(0.7e-6, 2e-6),
            lambda time_s: starting(time_s) * np.exp(bursts * work(time_s)) / (1.8 * self._ohm),
        )

    def dimmer(self) -> None:
        """Filament lamps behind a triac, or behind a transistor that cuts the trailing edge."""
        self._filter(_log(4.7e-8, 2.2e-7))
        cold = self._starting(self.rng.uniform(3, 8), span(0.01, 0.04))
        if self.rng.random() < 0.7:
            lamps, passing = self._triac(_log(2e-4, 3e-3).draw(self.rng)), signals.constant(1)
        else:
            firing, edge = self._firing(), self.rng.uniform(0.003, 0.02)
            lamps = self.plug

            def passing(time_s: Array) -> Array:
                return np.clip((1 - firing(time_s) - self._half_cycles(time_s) % 1) / edge, 0, 1)

        fixed = 0.9 * (lamps != self.plug)  # a resistor behind the triac keeps the two devices apart
        if fixed:
            self._resistor(lamps, self._ohm / fixed)
        self._device(
            stepping.VARYING_LOAD,
            lamps,
            {"time_s": 1.0},
            lambda time_s: (cold(time_s) - fixed) * passing(time_s) / self._ohm,
            signals.constant(0),
        )

    def drill(self) -> None:
        """A universal motor behind a triac: shoulders, steep edges and sparking, and all of them healthy."""
        self._filter(_log(1e-7, 3.3e-7))
        self._universal_motor(self._triac(1e-3))


@dataclass(frozen=True)
class Design:
    build: Callable[[Appliance], None]
    watts: Span


# The first five are the series-arc paper's, each from 70% to 130% of the rating that it gives.
APPLIANCES: dict[ApplianceName, Design] = {
    "heater": Design(Appliance.heater, span(560, 1040)),
    "cooker": Design(Appliance.cooker, span(1260, 2340)),
    "hoover": Design(Appliance.hoover, span(910, 1690)),
    "microwave": Design(Appliance.microwave, span(1050, 1950)),
    "computer": Design(Appliance.computer, span(126, 234)),
    "dimmer": Design(Appliance.dimmer, span(300, 1000)),
    "drill": Design(Appliance.drill, span(500, 1200)),
}
