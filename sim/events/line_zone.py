"""Faults for a line that is metered at both ends, each tied to one mode of a microgrid."""

from typing import ClassVar, Literal

from numpy.random import Generator
from pydantic import Field

from hifrelay.sim.arcs import Surface
from hifrelay.sim.events import Event, Outcome
from hifrelay.sim.events.arcing import burn, contact_at
from hifrelay.sim.events.faults import FaultType, ShuntFault
from hifrelay.sim.feeder import PHASES, node_of
from hifrelay.sim.scene import Scene, pick, pick_phases
from hifrelay.sim.site import Site
from hifrelay.sim.span import Positive, span


class _InMode(Event):
    needs: ClassVar[str] = "its three-phase buses, on a feeder in its mode"

    mode: Literal["grid", "island"] | None = None
    buses: tuple[str, ...] = ()  # by default, the feeder's own

    def _buses(self, site: Site) -> list[str]:
        return [bus.lower() for bus in self.buses] or site.buses_with(3)

    def suits(self, site: Site) -> bool:
        whole = [bus in site.live and site.feeder.phases_at(bus) == PHASES for bus in self._buses(site)]
        return self.mode in (None, "grid" if site.supplies else "island") and bool(whole) and all(whole)

    def _place(self, scene: Scene, rng: Generator, count: int) -> tuple[str, str]:
        return pick(rng, self._buses(scene.site)), pick_phases(rng, PHASES, count)


class LineFault(_InMode):
    """A shunt fault of a drawn type."""

    default_label: ClassVar[str] = "internal"

    kind: str = "line_fault"
    types: tuple[FaultType, ...] = Field(("lg", "llg", "ll", "lllg", "lll"), min_length=1)
    ohm: Positive = span(0.01, 50, log=True)
    cleared_share: float = Field(0, ge=0, le=1)

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        fault = ShuntFault(type=pick(rng, self.types), ohm=self.ohm, cleared_share=self.cleared_share)
        return fault.apply_at(scene, rng, *self._place(scene, rng, fault.type.count("l")))


class LineHif(_InMode):
    """The recurrence paper's diode model, with both resistances drawn afresh every 0.2 ms."""

    default_label: ClassVar[str] = "hif"

    kind: str = "line_hif"
    ohm: Positive = span(50, 300)
    volts: Positive = span(2000, 8000)  # of each polarity's source, which varies by 10% between half cycles

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        bus, phase = self._place(scene, rng, 1)
        surface = Surface(self.ohm, self.volts, 0.0002, "over_range", volts_spread=0.1)
        arc = contact_at(scene, rng, node_of(bus, phase), scene.onset_s).table_diode(surface, 1)
        return burn(scene, arc, bus, phase, arc_model="diode")
