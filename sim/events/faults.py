"""Low-impedance faults, beyond the relay and on a neighbouring feeder."""

import math
from typing import ClassVar, Literal

from numpy.random import Generator
from pydantic import Field

from hifrelay.sim.circuit import EARTH, Switch
from hifrelay.sim.events import Event, Outcome
from hifrelay.sim.feeder import PHASES, node_of
from hifrelay.sim.scene import Scene, pick, pick_phases
from hifrelay.sim.site import Site
from hifrelay.sim.span import Positive, span

FaultType = Literal["lg", "ll", "llg", "lll", "lllg"]


def short_circuit(scene: Scene, nodes: list[str], earthed: bool, ohm: float, opens_s: float) -> list[Switch]:
    """`ohm` from each node to a common point; between two phases alone, it is the whole resistance."""
    if len(nodes) == 2 and not earthed:
        paths = [(nodes[0], nodes[1])]
    else:
        common = EARTH if earthed else scene.circuit.new_name()
        paths = [(node, common) for node in nodes]
    return [scene.circuit.add_switch(Switch(*path, ohm, scene.onset_s, opens_s)) for path in paths]


class ShuntFault(Event):
    """With the phases drawn, the five types make the eleven shunt faults."""

    needs: ClassVar[str] = "a bus with enough phases beyond the relay"

    kind: str = "shunt_fault"
    type: FaultType
    ohm: Positive = span(0.05, 10, log=True)
    reference_kv: float | None = Field(None, gt=0)  # if set, `ohm` scales with voltage to keep the amps
    cleared_share: float = Field(0, ge=0, le=1)
    cleared_after_cycles: Positive = span(2, 12)

    @property
    def class_name(self) -> str:
        # A balanced fault looks the same with or without earth, so the two share a class.
        return self.label or ("lllg" if self.type == "lll" else self.type)

    def suits(self, site: Site) -> bool:
        return bool(site.buses_with(self.type.count("l")))

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        return self.apply_at(scene, rng, *scene.place(rng, self.type.count("l")))

    def apply_at(self, scene: Scene, rng: Generator, bus: str, phases: str) -> Outcome:
        ohm = self.ohm.draw(rng) * scene.voltage_ratio(self.reference_kv)
        lasts_s = (
            self.cleared_after_cycles.draw(rng) / scene.line_hz
            if rng.random() < self.cleared_share
            else math.inf
        )
        earthed, nodes = self.type.endswith("g"), [node_of(bus, phase) for phase in phases]
        paths = short_circuit(scene, nodes, earthed, ohm, scene.onset_s + lasts_s)
        return Outcome(bus, phases, list(paths), {"kind": f"fault_{phases}{'g' * earthed}"})


class NeighbourFault(Event):
    """A fault along another line from the relay's bus, which that line's breaker clears."""

    needs: ClassVar[str] = "a three-phase relay"

    kind: str = "neighbour_fault"
    types: tuple[FaultType, ...] = Field(("lg", "lg", "lg", "ll", "llg", "lllg"), min_length=1)
    line_ohm: Positive = span(0.5, 15, log=True)
    ohm: Positive = span(0.05, 20, log=True)
    cleared_after_cycles: Positive = span(3, 30, log=True)

    def suits(self, site: Site) -> bool:
        return len(site.phases) == 3

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        fault, line_ohm, bus = pick(rng, self.types), self.line_ohm.draw(rng), scene.site.relay_bus
        phases = pick_phases(rng, PHASES, fault.count("l"))
        ends = [scene.circuit.new_name() for _ in phases]
        for phase, end in zip(phases, ends, strict=True):
            scene.circuit.add_series(node_of(bus, phase), end, 0.4 * line_ohm, 0.92 * line_ohm / scene.rad_s)
        opens_s = scene.onset_s + self.cleared_after_cycles.draw(rng) / scene.line_hz
        short_circuit(scene, ends, fault.endswith("g"), self.ohm.draw(rng), opens_s)
        return Outcome(bus, phases)
