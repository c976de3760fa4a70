"""A netlist: coupled R-L branches, capacitances, resistors, switches, and devices on ports."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]
Phasors = NDArray[np.complexfloating]
Signal = Callable[[Array], Array]  # a function of time in seconds
Terms = dict[str, float]  # a weighted sum of node voltages

EARTH = "earth"
CLOSED_OHM = 1e-3
# Every inductor has a resistor across it, and every capacitor one in series, with these corners. They stand
# for skin effect and dielectric loss, and make any netlist a plain state-space system.
INDUCTOR_CORNER_RAD_S = 2 * math.pi * 60e3
CAPACITOR_CORNER_RAD_S = 2 * math.pi * 300e3
LEAKAGE_SIEMENS = 1e-8  # from each node to earth, so that nothing floats


def across(start: str, end: str = EARTH) -> Terms:
    return {node: sign for node, sign in ((start, 1.0), (end, -1.0)) if node != EARTH}


@dataclass(frozen=True)
class Branch:
    """Coupled series R-L paths. Row k of `incidence` gives path k's voltage from those of `nodes`."""

    nodes: tuple[str, ...]
    incidence: Array
    ohm: Array
    henry: Array


@dataclass(frozen=True)
class Capacitance:
    """A nodal capacitance matrix."""

    nodes: tuple[str, ...]
    farad: Array


@dataclass(eq=False)
class Switch:
    """Closes at `closes_s`, and opens at its first current zero after `opens_s`."""

    start: str
    end: str
    ohm: float = CLOSED_OHM
    closes_s: float = -math.inf
    opens_s: float = math.inf


@dataclass(frozen=True, eq=False)
class Port:
    """Where a device meets the linear network.

    A shunt port senses the voltage `terms` and draws a current. A series port applies an EMF to the
    paths of `branch`, shared out by `weights`, and senses the current that flows into it.
    """

    terms: Terms = field(default_factory=dict)
    branch: str | None = None
    weights: Sequence[float] = ()


@dataclass(frozen=True)
class Start:
    """The instant and frequency of the steady state from which a run begins."""

    time_s: float
    rad_s: float
    step_s: float


@dataclass
class Device:
    """Something nonlinear or time-varying. `law`, `settings` and `signals` are defined in `stepping`."""

    law: int
    ports: list[Port]
    settings: dict[str, complex]
    signals: Callable[[Array], Sequence[Array | float]]

    def steady(self, sensed: Phasors, start: Start) -> Phasors:
        """The phasors applied to the ports in steady state, given those sensed there."""
        return np.zeros(len(self.ports), complex)

    def state(self, sensed: Phasors, applied: Phasors, start: Start) -> dict[str, complex]:
        """The law's own state in that steady state."""
        return {}


Probe = Terms | Switch | Port  # a voltage, a switch's current, or what a device applies to a port


@dataclass
class Circuit:
    branches: dict[str, Branch] = field(default_factory=dict)
    capacitances: dict[str, Capacitance] = field(default_factory=dict)
    resistors: list[tuple[Terms, float]] = field(default_factory=list)  # with their siemens
    switches: list[Switch] = field(default_factory=list)
    devices: list[Device] = field(default_factory=list)
    _serial: "count[int]" = field(default_factory=count)

    def new_name(self) -> str:
        return f"#{next(self._serial)}"

    def add_series(self, start: str, end: str, ohm: float, henry: float) -> str:
        """Returns the branch's name."""
        terms, name = across(start, end), self.new_name()
        self.branches[name] = Branch(
            tuple(terms), np.array([list(terms.values())]), np.array([[ohm]]), np.array([[henry]])
        )
        return name

    def add_capacitor(self, start: str, end: str, farad: float) -> None:
        terms = across(start, end)
        signs = list(terms.values())
        self.capacitances[self.new_name()] = Capacitance(tuple(terms), farad * np.outer(signs, signs))

    def add_load(self, start: str, end: str, siemens: complex, rad_s: float) -> None:
        """A load of this admittance: half its power in a resistor, the rest in series with its reactance."""
        if siemens.imag < 0:
            self.resistors.append((across(start, end), siemens.real / 2))
            ohm = 1 / (siemens - siemens.real / 2)
            self.add_series(start, end, ohm.real, ohm.imag / rad_s)
        else:
            self.resistors.append((across(start, end), siemens.real))
            if siemens.imag:
                self.add_capacitor(start, end, siemens.imag / rad_s)

    def add_switch(self, switch: Switch) -> Switch:
        self.switches.append(switch)
        return switch

    def cut(self, element: str, node: str) -> Switch:
        """Put a closed switch between `node` and the element. Its current flows into the element."""
        inner = self.new_name()

        def moved(nodes: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(inner if name == node else name for name in nodes)

        if node not in self.branches[element].nodes:  # already cut here, so cut again ahead of that switch
            earlier = next(
                s for s in self.switches if s.start == node and s.end in self.branches[element].nodes
            )
            earlier.start = inner
            return self.add_switch(Switch(node, inner))
        self.branches[element] = replace(self.branches[element], nodes=moved(self.branches[element].nodes))
        if shunt := self.capacitances.get(element):
            self.capacitances[element] = replace(shunt, nodes=moved(shunt.nodes))
        return self.add_switch(Switch(node, inner))
