"""The simulator's circuits as ngspice netlists, for the benchmark and as an oracle for tests.

ngspice has no generator or inverter, so on both sides each source is held at its steady sine wave.
"""

import cmath
import math
import resource
import subprocess
import tempfile
from dataclasses import dataclass
from itertools import combinations, count
from pathlib import Path

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.linalg import qr

from hifrelay.sim import stepping
from hifrelay.sim.circuit import (
    CAPACITOR_CORNER_RAD_S,
    EARTH,
    INDUCTOR_CORNER_RAD_S,
    LEAKAGE_SIEMENS,
    Array,
    Branch,
    Capacitance,
    Device,
    Phasors,
    Port,
    Start,
    Switch,
    across,
)
from hifrelay.sim.events.faults import ShuntFault
from hifrelay.sim.events.switching import CapacitorSwitching
from hifrelay.sim.scene import Scene
from hifrelay.sim.sensor import ANTI_ALIAS
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.span import span
from hifrelay.sim.transient import Transient

RATE_HZ, ONSET_S, END_S = 24_000, 0.204, 0.5
EVENTS = ("ground fault", "capacitor switching", "HIF")


class Sines(Device):
    def __init__(self, ports: list[Port], phasors: Phasors, rad_s: float) -> None:
        super().__init__(stepping.PRESCRIBED, ports, {}, self._waves)
        self.phasors, self._rad_s = phasors, rad_s

    def _waves(self, time_s: Array) -> list[Array]:
        cosine, sine = np.cos(self._rad_s * time_s), np.sin(self._rad_s * time_s)
        return [phasor.real * cosine - phasor.imag * sine for phasor in self.phasors]

    def steady(self, sensed: Phasors, start: Start) -> Phasors:
        return self.phasors * cmath.exp(1j * self._rad_s * start.time_s)


@dataclass(frozen=True)
class FixedArc:
    node: str
    ohm: tuple[float, float]
    volts: tuple[float, float]

    def device(self) -> Device:
        def rows(time_s: Array) -> list[Array | float]:
            return [1.0, *((time_s > ONSET_S + 0.5 / RATE_HZ) / ohm for ohm in self.ohm), *self.volts]

        return Device(stepping.DIODE_ARC, [Port(across(self.node))], {}, rows)


class Case:
    """One event, or none, on a paper study's feeder, measured as the relay's three currents."""

    def __init__(self, simulation: Simulation, event: str | None) -> None:
        rng = np.random.default_rng(5)
        self.scene = scene = Scene(simulation.sites[0], simulation.study.conditions, rng, ONSET_S, END_S)
        ports = [port for device in scene.circuit.devices for port in device.ports]
        phasors = Transient(scene.circuit, ports, scene.line_hz, 1 / RATE_HZ, first_s=1 / RATE_HZ).phasors
        self.sines, self.arc = Sines(ports, phasors, scene.rad_s), None
        scene.circuit.devices = [self.sines]
        if event == "ground fault":
            ShuntFault(type="lg", ohm=span(2)).apply(scene, rng)
        elif event == "capacitor switching":
            CapacitorSwitching(kvar=span(400)).apply(scene, rng)
        elif event == "HIF":
            scale = scene.voltage_ratio(11)
            self.arc = FixedArc(
                f"{scene.site.buses[-1]}.1", (900 * scale, 1100 * scale), (4500 * scale, 5200 * scale)
            )
            scene.circuit.devices.append(self.arc.device())

    def ours(self) -> Array:
        scene, meters = self.scene, list(self.scene.currents.values())
        run = Transient(
            scene.circuit, meters, scene.line_hz, 1 / RATE_HZ, filtered=3, corner_hz=ANTI_ALIAS * RATE_HZ
        )
        return run.advance(round(END_S * RATE_HZ))

    def ngspice(self, steps_per_sample: float, options: str = "") -> tuple[Array, float]:
        """Its currents at our sample times, and its CPU seconds."""
        step_s = 1 / RATE_HZ / steps_per_sample
        lines = [
            *_Netlist(self).lines,
            f".options {options}",
            f".tran {step_s} {END_S} 0 {step_s} uic",
            ".end",
        ]
        with tempfile.TemporaryDirectory() as folder:
            deck, raw = Path(folder, "case.cir"), Path(folder, "case.raw")
            deck.write_text("\n".join(lines) + "\n")
            before = resource.getrusage(resource.RUSAGE_CHILDREN)
            subprocess.run(
                ["ngspice", "-n", "-b", "-r", raw, deck], check=True, capture_output=True, timeout=600
            )
            after = resource.getrusage(resource.RUSAGE_CHILDREN)
            table = np.frombuffer(raw.read_bytes().partition(b"Binary:\n")[2]).reshape(-1, 4)
        _, distinct = np.unique(table[:, 0].round(9), return_index=True)
        waves = CubicSpline(table[distinct, 0], table[distinct, 1:])(
            np.arange(round(END_S * RATE_HZ)) / RATE_HZ
        )
        return waves.T, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def error_share(waves: Array, reference: Array, undisturbed: Array) -> float:
    """The rms difference from the reference after the onset, over the rms change that the event causes."""
    first = round(ONSET_S * RATE_HZ)
    return float(
        np.linalg.norm((waves - reference)[:, first:]) / np.linalg.norm((reference - undisturbed)[:, first:])
    )


class _Netlist:
    def __init__(self, case: Case) -> None:
        self.lines, self._serial, self._case = ["hifrelay"], count(1), case
        self._numbers = {EARTH: "0"}
        circuit, meters = case.scene.circuit, list(case.scene.currents.values())
        for name, branch in circuit.branches.items():
            self._branch(name, branch)
        self._capacitors(list(circuit.capacitances.values()))
        for terms, siemens in circuit.resistors:
            self._add("R", *map(self._node, [*terms, EARTH][:2]), 1 / siemens)
        for switch in circuit.switches:
            self._switch(switch)
        for port, phasor in zip(case.sines.ports, case.sines.phasors, strict=True):
            for node, weight in port.terms.items():
                self._add("I", self._node(node), 0, self._sine(weight * phasor))
        if case.arc:
            self._arc(case.arc)
        for number in list(self._numbers.values())[1:]:
            self._add("R", number, 0, 1 / LEAKAGE_SIEMENS)
        self.lines.append(
            ".save " + " ".join([f"v({self._meter(m)})" for m in meters if isinstance(m, Switch)])
        )

    def _add(self, letter: str, *fields: object) -> str:
        name = f"{letter}{next(self._serial)}"
        self.lines.append(" ".join(map(str, (name, *fields))))
        return name

    def _fresh(self) -> str:
        return str(next(self._serial))

    def _node(self, name: str) -> str:
        return self._numbers.setdefault(name, self._fresh())

    def _sine(self, phasor: complex) -> str:
        return f"SIN(0 {abs(phasor)} {self._case.scene.line_hz} 0 0 {math.degrees(cmath.phase(phasor)) + 90})"

    def _branch(self, name: str, branch: Branch) -> None:
        """Each path as a chain of native elements; only a winding needs ideal transformers."""
        emf = np.zeros(len(branch.ohm), complex)
        for port, phasor in zip(self._case.sines.ports, self._case.sines.phasors, strict=True):
            if port.branch == name:
                emf += phasor * np.array(port.weights)
        pivots = np.sort(qr(branch.incidence, pivoting=True)[2][: len(emf)])
        mix = np.linalg.inv(branch.incidence[:, pivots])
        incidence, ohm, henry = mix @ branch.incidence, mix @ branch.ohm @ mix.T, mix @ branch.henry @ mix.T
        senses, coils = [f"Vs{self._fresh()}" for _ in emf], []
        for k, volts in enumerate(mix @ emf):
            others = {
                branch.nodes[j]: w for j, w in enumerate(incidence[k]) if abs(w) > 1e-9 and j != pivots[k]
            }
            end = next((node for node, weight in others.items() if abs(weight + 1) < 1e-9), EARTH)
            others.pop(end, None)
            mutual = [j for j in range(len(emf)) if j != k and abs(ohm[k, j]) > 1e-9 * ohm[k, k]]
            at = self._node(branch.nodes[pivots[k]])
            if volts or others or mutual:
                self.lines.append(
                    f"{senses[k]} {at} {(at := self._fresh())} {self._sine(volts) if volts else 0}"
                )
            for node, weight in others.items():
                self._add("E", at, at := self._fresh(), self._node(node), 0, -weight)
                self._add("F", self._node(node), 0, senses[k], weight)
            for j in mutual:
                self._add("H", at, at := self._fresh(), senses[j], ohm[k, j])
            if henry[k, k] < 1e-12:
                self._add("R", at, self._node(end), ohm[k, k])
                continue
            self._add("R", at, at := self._fresh(), ohm[k, k])
            coils.append((self._add("L", at, self._node(end), henry[k, k]), at, self._node(end)))
        damping = np.linalg.inv(INDUCTOR_CORNER_RAD_S * henry) if coils else henry
        for k, (_, *ends) in enumerate(coils):
            self._add("R", *ends, 1 / damping[k, k])
        for (k, (first, *here)), (j, (second, *there)) in combinations(enumerate(coils), 2):
            if abs(henry[k, j]) > 1e-9 * henry[k, k]:
                self._add("K", first, second, henry[k, j] / math.sqrt(henry[k, k] * henry[j, j]))
                self._add("G", *here, *there, damping[k, j])
                self._add("G", *there, *here, damping[k, j])

    def _capacitors(self, parts: list[Capacitance]) -> None:
        between: dict[tuple[str, ...], float] = {}
        for part in parts:
            for k, node in enumerate(part.nodes):
                pairs = {(node, EARTH): part.farad[k].sum()}
                pairs |= {
                    (min(node, o), max(node, o)): -part.farad[k, j] for j, o in enumerate(part.nodes[:k])
                }
                for pair, farad in pairs.items():
                    between[pair] = between.get(pair, 0) + farad
        for (start, end), farad in between.items():
            if abs(farad) > 1e-15:
                self._add(
                    "R", self._node(start), inner := self._fresh(), 1 / (CAPACITOR_CORNER_RAD_S * farad)
                )
                self._add("C", inner, self._node(end), farad)

    def _contact(self, start: str, end: str, ohm: float, closes_s: float) -> None:
        self._add("V", control := self._fresh(), 0, f"PWL(0 0 {closes_s - 1e-8} 0 {closes_s + 1e-8} 1)")
        self._add("S", start, end, control, 0, f"contact{control}")
        self.lines.append(f".model contact{control} sw(vt=0.5 ron={ohm} roff=1e12)")

    def _switch(self, switch: Switch) -> None:
        if switch.closes_s > 0:
            self._contact(self._node(switch.start), self._node(switch.end), switch.ohm, switch.closes_s)
        else:
            self._add("R", self._node(switch.start), self._node(switch.end), switch.ohm)

    def _arc(self, arc: FixedArc) -> None:
        self._contact(self._node(arc.node), touch := self._fresh(), 1e-3, ONSET_S)
        self.lines.append(".model ideal d(is=1e-9 n=0.2)")
        for sign, ohm, volts in zip((1, -1), arc.ohm, arc.volts, strict=True):
            self._add("R", touch, outer := self._fresh(), ohm)
            self._add("V", outer, inner := self._fresh(), sign * volts)
            self._add("D", *(inner, 0)[::sign], "ideal")

    def _meter(self, switch: Switch) -> str:
        """The current as a voltage, through an R-L-C Butterworth filter."""
        corner = 2 * math.pi * ANTI_ALIAS * RATE_HZ
        self._add(
            "E", raw := self._fresh(), 0, self._node(switch.start), self._node(switch.end), 1 / switch.ohm
        )
        self._add("R", raw, inner := self._fresh(), 1e3 * math.sqrt(2))
        self._add("L", inner, out := self._fresh(), 1e3 / corner)
        self._add("C", out, 0, 1e-3 / corner)
        return out
