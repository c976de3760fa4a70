"""A short circuit of named phases at a named bus, whose class is its type and its zone."""

import cmath
import math
from typing import ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from hifrelay.sim.events import Event, Outcome
from hifrelay.sim.events.faults import short_circuit
from hifrelay.sim.feeder import node_of
from hifrelay.sim.scene import Scene
from hifrelay.sim.site import Site
from hifrelay.sim.span import Positive, span

PhasedType = Literal["ag", "bg", "cg", "ab", "bc", "ac", "abg", "bcg", "acg", "abc", "abcg"]
ZONE_MARK = "-zone"  # between the type and the zone, in a class name


class ZoneFault(Event):
    """It waits up to a cycle for one of `angles` even steps of the source's phase a, from its rising zero."""

    needs: ClassVar[str] = "a Vsource, and its `bus` among the feeder's `buses` with the phases of its `type`"

    kind: str = "zone_fault"
    type: PhasedType
    zone: int = Field(ge=1, le=99)
    bus: str
    ohm: Positive = span(0.01, 10, log=True)
    angles: int = Field(8, ge=1, le=360)

    @property
    def class_name(self) -> str:
        return self.label or f"{self.type}{ZONE_MARK}{self.zone}"

    @property
    def phases(self) -> str:
        return self.type.removesuffix("g")

    def suits(self, site: Site) -> bool:
        bus = self.bus.lower()
        return (
            bool(site.supplies) and bus in site.buses and set(self.phases) <= set(site.feeder.phases_at(bus))
        )

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        wanted = rng.integers(self.angles) / self.angles
        # The source is a cosine, whose rising zero comes a quarter turn before its crest.
        ahead = cmath.phase(scene.site.supplies[0].emf_v[0]) / (2 * math.pi) + 0.25
        turns = scene.cycles(np.array([scene.onset_s]))[0] + ahead
        scene.onset_s += float((wanted - turns) % 1 / scene.frequency_hz)
        scene.end_s = max(scene.end_s, scene.onset_s + 1 / scene.frequency_hz)
        bus = self.bus.lower()
        nodes = [node_of(bus, phase) for phase in self.phases]
        paths = short_circuit(scene, nodes, self.type.endswith("g"), self.ohm.draw(rng), math.inf)
        return Outcome(bus, self.phases, list(paths), {"kind": f"fault_{self.type}"})
