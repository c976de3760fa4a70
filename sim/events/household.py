"""An appliance on a socket: running, being switched, or with an arc in series."""

import math
from typing import Annotated, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from hifrelay.sim import gaps, signals
from hifrelay.sim.appliances import APPLIANCES, Appliance, ApplianceName
from hifrelay.sim.circuit import Switch
from hifrelay.sim.conditions import LEAD_IN_S
from hifrelay.sim.events import Event, Outcome
from hifrelay.sim.feeder import node_of
from hifrelay.sim.scene import Scene, pick
from hifrelay.sim.site import Site
from hifrelay.sim.span import Share, Span, span, within

MAX_PHASE_V = 300


class _OnSocket(Event):
    needs: ClassVar[str] = f"a feeder of up to {MAX_PHASE_V} V to neutral"

    load: ApplianceName
    watts: Annotated[Span, within(20, 15_000)] | None = None  # by default, usual for the appliance
    beside: tuple[ApplianceName, ...] = ()  # one of these runs on the same circuit, and masks it
    supply: Annotated[Span, within(0.5, 1.5)] = span(0.94, 1.08)  # of the feeder's own voltage
    flicker: Share = span(0.0005, 0.005, log=True)  # the supply's wander, as other customers switch

    @property
    def names(self) -> set[str]:
        return super().names | {self.load, *self.beside}

    def suits(self, site: Site) -> bool:
        return site.phase_v <= MAX_PHASE_V

    def _plug_in(
        self,
        scene: Scene,
        rng: Generator,
        node: str,
        load: ApplianceName,
        watts: Span | None,
        on_s: float | None,
    ) -> tuple[Switch, str]:
        """Returns the appliance's switch, and the branch that is its cord."""
        circuit, design = scene.circuit, APPLIANCES[load]
        switch = circuit.add_switch(
            Switch(node, circuit.new_name(), closes_s=-math.inf if on_s is None else on_s)
        )
        plug = circuit.new_name()
        cord = circuit.add_series(
            switch.end, plug, rng.uniform(0.05, 0.3), span(5e-6, 1e-4, log=True).draw(rng)
        )
        design.build(Appliance(scene, rng, plug, (watts or design.watts).draw(rng), on_s))
        return switch, cord

    def _connect(self, scene: Scene, rng: Generator, action: str) -> tuple[Outcome, Switch, str]:
        times_s = np.arange(-LEAD_IN_S, scene.end_s + 0.1, 0.03)
        level = self.supply.draw(rng) * (1 + self.flicker.draw(rng) * signals.drift(rng, len(times_s), 5))
        for grid in scene.grids:
            grid.taps = dict.fromkeys(range(len(grid.ports)), signals.through(times_s, level))
        bus, phase = scene.place(rng, 1)
        node, kind = node_of(bus, phase), f"{self.load}_{action}"
        if self.beside:
            other = pick(rng, self.beside)
            self._plug_in(scene, rng, node, other, None, None)
            kind += f"_beside_{other}"
        on_s = scene.onset_s if action == "on" else None
        switch, cord = self._plug_in(scene, rng, node, self.load, self.watts, on_s)
        return Outcome(bus, phase, truth={"kind": kind}), switch, cord

    @staticmethod
    def _strike(scene: Scene, rng: Generator, cord: str, electrodes: gaps.Electrodes) -> None:
        arc = gaps.series_arc(rng, cord, electrodes, scene.onset_s, scene.end_s, 0.5 / scene.frequency_hz)
        scene.circuit.devices.append(arc)


class ApplianceUse(_OnSocket):
    """Healthy use. With `crosstalk`, a heater arcs on another circuit of the same board."""

    kind: str = "appliance"
    actions: tuple[Literal["running", "on", "off", "crosstalk"], ...] = Field(
        ("running", "on", "on", "off", "crosstalk"), min_length=1
    )

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        action = pick(rng, self.actions)
        outcome, switch, cord = self._connect(scene, rng, action)
        if action == "on":
            scene.circuit.devices.append(gaps.bouncing_contact(rng, cord, scene.onset_s))
        elif action == "off":
            parted_s = scene.onset_s + span(0.002, 0.03, log=True).draw(rng)
            scene.circuit.devices.append(gaps.parting_contact(rng, cord, scene.onset_s, parted_s))
            switch.opens_s = parted_s  # an open gap before a triac's would leave the node between them adrift
        elif action == "crosstalk":
            board = node_of(scene.site.relay_bus, outcome.phases)
            _, other_cord = self._plug_in(scene, rng, board, "heater", span(600, 2500), None)
            self._strike(scene, rng, other_cord, pick(rng, gaps.TEST_ARCS))
        return outcome


class SeriesArc(_OnSocket):
    """An arc in an appliance's cord, which begins while it is `running` or as it is switched `on`."""

    default_label: ClassVar[str] = "series_arc"

    kind: str = "series_arc"
    actions: tuple[Literal["running", "on"], ...] = Field(
        ("running", "running", "running", "on"), min_length=1
    )
    electrodes: tuple[gaps.Electrodes, ...] = Field(gaps.TEST_ARCS, min_length=1)

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        outcome, switch, cord = self._connect(scene, rng, pick(rng, self.actions))
        electrodes = pick(rng, self.electrodes)
        self._strike(scene, rng, cord, electrodes)
        return Outcome(outcome.location, outcome.phases, [switch], outcome.truth | {"arc_model": electrodes})
