"""A feeder as plain data. Impedances are at the power frequency; nodes are named `bus.number`."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from hifrelay.sim.circuit import EARTH, Array, Phasors, Terms

PHASES = "abc"


def node_of(bus: str, phase: str) -> str:
    return f"{bus}.{PHASES.index(phase) + 1}"


def bus_of(node: str) -> str:
    return node.rpartition(".")[0]


def phase_of(node: str) -> str:
    """`a`, `b` or `c`; empty for a neutral or the earth."""
    return {"1": "a", "2": "b", "3": "c"}.get(node.rpartition(".")[2], "")


@dataclass(frozen=True)
class Link:
    """A line, transformer or reactor, as coupled series paths."""

    name: str
    buses: tuple[str, ...]  # one for each terminal
    nodes: tuple[str, ...]
    incidence: Array
    ohm: Phasors


@dataclass(frozen=True)
class Shunt:
    """The susceptance of a capacitor bank or of a line."""

    name: str
    nodes: tuple[str, ...]
    siemens: Array


@dataclass(frozen=True)
class Load:
    """One phase of a load, as the admittance that draws its power at the solved voltage."""

    start: str
    end: str
    siemens: complex
    power_va: complex


@dataclass(frozen=True)
class Supply:
    """A grid source: rms EMFs in the paths of the link of the same name."""

    name: str
    bus: str
    emf_v: Phasors


@dataclass(frozen=True)
class Machine:
    name: str
    nodes: tuple[str, ...]
    delta: bool
    volts: float
    rating_va: float
    power_va: complex
    synchronous_pu: float
    transient_pu: float
    subtransient_pu: float
    inertia_s: float

    @property
    def bus(self) -> str:
        return bus_of(self.nodes[0])


@dataclass(frozen=True)
class Infeed:
    """An inverter. A solar one has `power_va` at 1 kW/m2."""

    terms: Terms
    volts: float
    rating_va: float
    power_va: complex
    solar: bool

    @property
    def bus(self) -> str:
        return bus_of(next(iter(self.terms)))


@dataclass(frozen=True)
class Feeder:
    line_hz: float
    volts: dict[str, complex]  # the rms voltage of each node, as OpenDSS solved it
    links: dict[str, Link]
    shunts: list[Shunt]
    loads: list[Load]
    supplies: list[Supply]
    machines: list[Machine]
    infeeds: list[Infeed]

    def reach(self, starts: Iterable[str], avoiding: Collection[str] = ()) -> dict[str, str]:
        """The buses joined to `starts` by links not in `avoiding`, nearest first, each with its parent."""
        joined = [link.buses for link in self.links.values() if link.name not in avoiding]
        joined += [tuple(map(bus_of, shunt.nodes)) for shunt in self.shunts if shunt.name not in self.links]
        neighbours: dict[str, list[str]] = {}
        for buses in joined:
            for bus in buses:
                neighbours.setdefault(bus, []).extend(buses)
        parents = {bus: bus for bus in starts}
        queue = list(parents)
        for bus in queue:
            fresh = {other: bus for other in neighbours.get(bus, ()) if other not in parents}
            queue += fresh
            parents |= fresh
        return parents

    def phases_at(self, bus: str) -> str:
        return "".join(phase for phase in PHASES if node_of(bus, phase) in self.volts)

    def phase_volts(self, bus: str) -> float:
        volts = [abs(self.volts[node_of(bus, phase)]) for phase in self.phases_at(bus)]
        return sum(volts) / len(volts) if volts else 0.0

    def volts_across(self, start: str, end: str) -> complex:
        return self.volts[start] - (0 if end == EARTH else self.volts[end])
