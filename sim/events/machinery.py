"""Loads that are not linear: motors, drives, rectifiers, transformers, and a cold feeder section."""

import math
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator

from hifrelay.sim import signals, stepping
from hifrelay.sim.circuit import Array, Device, Port, Signal, across
from hifrelay.sim.conditions import LAG_RADIANS, split_siemens
from hifrelay.sim.events import Outcome
from hifrelay.sim.events.switching import Plant
from hifrelay.sim.feeder import node_of
from hifrelay.sim.scene import Scene, lagging, leg_amps
from hifrelay.sim.sources import VaryingLoad, alpha_beta_ports
from hifrelay.sim.span import Positive, Share, Span, span, within

Reactance = Annotated[Span, within(0.005, 1)]  # per unit on the plant's own rating


class MotorStart(Plant):
    """An induction motor started direct on line. `current_a` is its starting current."""

    kind: str = "motor_start"
    run_up_s: Positive = span(0.15, 2, log=True)

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        bus, phases, _, amps = self._place(scene, rng)
        if len(phases) < 3:
            self._start_single_phase(scene, rng, scene.legs(bus, phases, earthed=False)[0], amps)
            return Outcome(bus, phases, truth={"kind": f"motor_start_{self.connection}"})
        phase_v, rad_s = scene.site.feeder.phase_volts(bus), scene.rad_s
        leakage, rotor = rng.uniform(0.14, 0.22), rng.uniform(0.02, 0.045)  # per unit
        base_ohm = phase_v / (amps * leakage)
        base_torque = 3 * phase_v**2 / base_ohm / rad_s
        mean_torque = 1.6 * rotor / leakage**2
        settings: dict[str, complex] = {
            "ohm": rng.uniform(0.015, 0.04) * base_ohm,
            "henry": leakage * base_ohm / rad_s,
            "rotor_ohm": rotor * base_ohm,
            "mutual_henry": rng.uniform(2, 4) * base_ohm / rad_s,
            "inertia": mean_torque * base_torque * self.run_up_s.draw(rng) / rad_s,
            "drag": rng.uniform(0.2, 0.85) * base_torque / rad_s**2,
        }
        ports = alpha_beta_ports([node_of(bus, phase) for phase in phases])
        live = signals.after(scene.onset_s)
        scene.circuit.devices.append(Device(stepping.MOTOR, ports, settings, lambda time_s: [live(time_s)]))
        return Outcome(bus, phases)

    def _start_single_phase(self, scene: Scene, rng: Generator, leg: tuple[str, str], amps: float) -> None:
        """An admittance that falls from its locked-rotor value to its running one as the motor speeds up."""
        locked = amps / scene.volts(*leg) * lagging(rng.uniform(0.55, 0.85))
        running = abs(locked) / rng.uniform(3.5, 7) * lagging(rng.uniform(0.75, 0.97))
        progress = np.linspace(0, 3, 121)
        path = running + (locked - running) / (1 + progress ** rng.uniform(4, 12))
        times_s = np.append(scene.onset_s, scene.onset_s + 0.001 + self.run_up_s.draw(rng) * progress)
        rows = [
            signals.through(times_s, np.append(0, row)) for row in np.array([*map(split_siemens, path)]).T
        ]
        scene.circuit.devices.append(
            VaryingLoad(across(*leg), lambda time_s: [row(time_s) for row in rows], LAG_RADIANS / scene.rad_s)
        )


class Rectifier(Plant):
    """A capacitor-input diode bridge: six-pulse on three phases, as in a drive, or else single-phase."""

    kind: str = "rectifier"
    reactance: Reactance = span(0.02, 0.15, log=True)
    link_cycles: Positive = span(1, 8, log=True)  # the DC link's time constant at full load
    precharge: Share = span(0.85, 1)
    ramp_s: Positive = span(0.002, 0.5, log=True)

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        bus, phases, _, amps = self._place(scene, rng)
        legs = scene.legs(bus, phases, earthed=False)
        volts, six_pulse = scene.volts(*legs[0]), len(legs) == 3
        base_ohm = volts / amps / (math.sqrt(3) if six_pulse else 1)
        load_siemens = (0.8 * math.sqrt(3) if six_pulse else 0.7) * amps / (1.8 * volts)
        reactance = self.reactance.draw(rng) * base_ohm
        settings: dict[str, complex] = {
            "ohm": reactance * rng.uniform(0.15, 0.6),
            "henry": reactance / scene.rad_s,
            "farad": self.link_cycles.draw(rng) * load_siemens / scene.line_hz,
            "link_v": self.precharge.draw(rng) * math.sqrt(2) * volts,
        }
        live = signals.after(scene.onset_s)
        load = signals.through([scene.onset_s, scene.onset_s + self.ramp_s.draw(rng)], [0, load_siemens])
        law = stepping.BRIDGE if six_pulse else stepping.RECTIFIER
        ports = [Port(across(*leg)) for leg in legs]
        scene.circuit.devices.append(
            Device(law, ports, settings, lambda time_s: [live(time_s), load(time_s)])
        )
        return Outcome(
            bus, phases, truth={"kind": "six_pulse_drive" if six_pulse else f"rectifier_{self.connection}"}
        )


class Inrush(Plant):
    """An unloaded transformer is energised, with flux left in its core. `current_a` is its rating."""

    default_label: ClassVar[str] = "inrush"

    kind: str = "inrush"
    knee: Annotated[Span, within(1, 2)] = span(1.1, 1.3)  # of rated flux
    remanence: Share = span(0, 0.8)
    air_core_reactance: Reactance = span(0.1, 0.3)
    resistance: Reactance = span(0.005, 0.03, log=True)

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        bus, phases, earthed, amps = self._place(scene, rng)
        legs = scene.legs(bus, phases, earthed)
        times_s = self._pole_times(scene, rng, len(legs))
        self._energise(scene, rng, legs, times_s, leg_amps(amps, legs))
        return Outcome(bus, phases, truth={"kind": f"inrush_{self.connection}"})

    def _energise(
        self, scene: Scene, rng: Generator, legs: list[tuple[str, str]], times_s: list[float], leg_a: float
    ) -> None:
        volts = scene.volts(*legs[0])
        base_ohm, rated_wb = volts / leg_a, math.sqrt(2) * volts / scene.rad_s
        remanence, angle = self.remanence.draw(rng), rng.uniform(0, 2 * math.pi)
        winding: dict[str, complex] = {
            "ohm": self.resistance.draw(rng) * base_ohm,
            "henry": self.air_core_reactance.draw(rng) * base_ohm / scene.rad_s,
            "knee_wb": self.knee.draw(rng) * rated_wb,
        }
        for k, (leg, time_s) in enumerate(zip(legs, times_s, strict=True)):
            flux_wb = remanence * rated_wb * math.cos(angle + 2 * math.pi * k / 3)
            scene.circuit.devices.append(_winding(leg, winding | {"flux_wb": flux_wb}, signals.after(time_s)))


def _winding(leg: tuple[str, str], settings: dict[str, complex], live: Signal) -> Device:
    return Device(stepping.CORE, [Port(across(*leg))], settings, lambda time_s: [live(time_s)])


class ColdLoad(Inrush):
    """A dead section is picked up: its transformers' inrush, its motors starting, and then a raised load."""

    default_label: ClassVar[str] = "load_switching"

    kind: str = "cold_load"
    starting: Positive = span(1, 4)  # the motors' current, in units of the lasting load
    starting_s: Positive = span(0.05, 0.6, log=True)

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        bus, phases, _, amps = self._place(scene, rng)
        earthed = scene.site.four_wire and len(phases) != 2
        legs = scene.legs(bus, phases, earthed)
        leg_a = leg_amps(amps, legs)
        times_s = self._pole_times(scene, rng, len(legs))
        self._energise(scene, rng, legs, times_s, leg_a)
        starting, starting_s = self.starting.draw(rng), self.starting_s.draw(rng)
        for leg, time_s in zip(legs, times_s, strict=True):
            siemens = leg_a * rng.uniform(0.7, 1.3) / scene.volts(*leg)
            scene.circuit.devices.append(_picked_up(scene, leg, time_s, siemens, starting, starting_s))
        return Outcome(bus, phases)


def _picked_up(
    scene: Scene, leg: tuple[str, str], start_s: float, siemens: float, starting: float, starting_s: float
) -> Device:
    progress = np.linspace(0, 8, 161)
    motors = signals.through(start_s + starting_s * progress, 0.4 + starting / (1 + progress**3))
    live = signals.through([start_s, start_s + 0.001], [0, siemens])

    def conductances(time_s: Array) -> list[Array]:
        on = live(time_s)
        return [0.7 * on, math.hypot(1, LAG_RADIANS) * on * motors(time_s)]

    return VaryingLoad(across(*leg), conductances, LAG_RADIANS / scene.rad_s)
