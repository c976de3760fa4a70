"""High-impedance faults, broken conductors and intermittent arcs."""

import math
from typing import Annotated, ClassVar

from numpy.random import Generator
from pydantic import Field

from hifrelay.sim.arcs import COLUMN_LAWS, SURFACE_KV, SURFACES, ArcModel, Contact, SurfaceName
from hifrelay.sim.circuit import Device, Port, across
from hifrelay.sim.events import Event, Outcome
from hifrelay.sim.feeder import node_of
from hifrelay.sim.scene import LONGEST_DELAY_S, Scene, pick
from hifrelay.sim.site import Site
from hifrelay.sim.span import Positive, Share, Span, span, within

ArcVoltage = Annotated[Span, within(0.01, 0.97)]  # as a share of the peak phase voltage


def contact_at(scene: Scene, rng: Generator, node: str, start_s: float) -> Contact:
    peak_v = math.sqrt(2) * scene.volts(node)
    return Contact(rng, Port(across(node)), peak_v, scene.frequency_hz, start_s, scene.end_s)


def burn(scene: Scene, arc: Device, bus: str, phase: str, **truth: object) -> Outcome:
    scene.circuit.devices.append(arc)
    return Outcome(bus, phase, list(arc.ports), truth)


class _Arc(Event):
    default_label: ClassVar[str] = "hif"
    needs: ClassVar[str] = "a bus beyond the relay"

    def suits(self, site: Site) -> bool:
        return bool(site.buses_with(1))


class SurfaceHif(_Arc):
    """The diode model on the paper's ranges for one surface, scaled to give the same amps at any voltage."""

    kind: str = "surface_hif"
    surface: SurfaceName

    @property
    def names(self) -> set[str]:
        return super().names | {self.surface, "diode"}

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        bus, phase = scene.place(rng, 1)
        contact = contact_at(scene, rng, node_of(bus, phase), scene.onset_s)
        arc = contact.table_diode(SURFACES[self.surface], scene.voltage_ratio(SURFACE_KV))
        return burn(scene, arc, bus, phase, surface=self.surface, arc_model="diode")


class Hif(_Arc):
    """An arc of the chosen model, with its resistance set to draw about `current_a` once it has built up."""

    kind: str = "hif"
    model: ArcModel
    current_a: Positive = span(1, 80, log=True)
    arc_voltage: ArcVoltage = span(0.1, 0.95)
    asymmetry: Share = span(0.01, 0.6, log=True)
    extinction: Annotated[Span, within(0, 0.5)] = span(0.02, 0.3, log=True)  # share of half cycles missed
    steady_share: float = Field(0.5, ge=0, le=1)  # of arcs that never go out
    constant_share: float = Field(0.25, ge=0, le=1)  # of diode arcs in which nothing varies at all
    surfaces: tuple[SurfaceName, ...] = Field(tuple(SURFACES), min_length=1)

    @property
    def names(self) -> set[str]:
        return super().names | {self.model}

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        return self._strike(scene, rng, *scene.place(rng, 1), scene.onset_s)

    def _strike(self, scene: Scene, rng: Generator, bus: str, phase: str, start_s: float) -> Outcome:
        contact, surface = contact_at(scene, rng, node_of(bus, phase), start_s), None
        amps, threshold, asymmetry = (v.draw(rng) for v in (self.current_a, self.arc_voltage, self.asymmetry))
        extinction = self.extinction.draw(rng) * (rng.random() >= self.steady_share)
        if self.model == "diode" and rng.random() < self.constant_share:
            arc = contact.steady_diode(amps, threshold, asymmetry)
            return burn(scene, arc, bus, phase, arc_model="constant_diode")
        if self.model == "diode":
            surface = pick(rng, self.surfaces)
            arc = contact.diode(SURFACES[surface], amps, threshold, asymmetry, extinction)
        elif self.model == "stochastic":
            arc = contact.stochastic(amps, threshold, asymmetry, extinction)
        elif self.model == "curve":
            arc = contact.curve(amps, threshold, asymmetry, extinction)
        elif self.model in COLUMN_LAWS:
            arc = contact.column(COLUMN_LAWS[self.model], amps, threshold, asymmetry, extinction)
        else:
            arc = contact.nonlinear(amps, threshold, extinction)
        return burn(scene, arc, bus, phase, surface=surface, arc_model=self.model)


class BrokenConductor(Hif):
    """One conductor parts, dropping the load beyond it. Its live end lands `fall_s` later, and arcs.

    The record is longer by the fall, so that as much of the arc is seen as in any other.
    """

    needs: ClassVar[str] = "a line with load beyond it, past the relay's own"

    kind: str = "broken_conductor"
    fall_s: Annotated[Span, within(0, LONGEST_DELAY_S)] = span(0, 0.3)

    def suits(self, site: Site) -> bool:
        return bool(site.spans)

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        line, bus, phase = pick(rng, scene.site.spans)
        fall_s = self.fall_s.draw(rng)
        scene.circuit.cut(line, node_of(bus, phase)).opens_s = scene.onset_s
        scene.end_s += fall_s
        outcome = self._strike(scene, rng, bus, phase, scene.onset_s + fall_s)
        outcome.truth["break_s"] = scene.onset_s
        return outcome


class IntermittentArc(_Arc):
    """Sub-cycle pulses near the voltage peak, as a tree or a failing insulator draws."""

    default_label: ClassVar[str] = "intermittent_arc"

    kind: str = "intermittent_arc"
    peak_a: Positive = span(15, 1500, log=True)  # before the feeder's own impedance limits it
    arc_voltage: ArcVoltage = span(0.2, 0.9)
    strikes_per_s: Positive = span(3, 50, log=True)

    @property
    def names(self) -> set[str]:
        return super().names | {"restrike"}

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        bus, phase = scene.place(rng, 1)
        chance = self.strikes_per_s.draw(rng) / (2 * scene.frequency_hz)
        contact = contact_at(scene, rng, node_of(bus, phase), scene.onset_s)
        arc = contact.restrike(self.peak_a.draw(rng), self.arc_voltage.draw(rng), chance)
        return burn(scene, arc, bus, phase, arc_model="restrike")
