"""Linear loads and capacitor banks, switched on or off."""

import math
from typing import ClassVar, Literal

from numpy.random import Generator

from hifrelay.sim.circuit import EARTH, Switch
from hifrelay.sim.events import Event, Outcome
from hifrelay.sim.feeder import node_of
from hifrelay.sim.scene import Scene, lagging
from hifrelay.sim.site import Site
from hifrelay.sim.span import Positive, PowerFactor, Seconds, span

Connection = Literal["three_phase", "phase_earth", "phase_phase"]
PHASE_COUNT = {"three_phase": 3, "phase_phase": 2, "phase_earth": 1}


class Plant(Event):
    """Something of a drawn size that is connected to a bus."""

    default_label: ClassVar[str] = "load_switching"
    needs: ClassVar[str] = "a bus with its phases beyond the relay (and, for phase_earth, a four-wire feeder)"

    connection: Connection = "three_phase"
    current_a: Positive = span(2, 200, log=True)  # up to 60% of the load that the feeder's file gives it
    pole_scatter_s: Seconds = span(0)  # by which the later poles of a switch lag the first

    def suits(self, site: Site) -> bool:
        return bool(site.buses_with(PHASE_COUNT[self.connection])) and (
            site.four_wire or self.connection != "phase_earth"
        )

    def _place(self, scene: Scene, rng: Generator) -> tuple[str, str, bool, float]:
        """The bus, the phases, whether it is connected to earth, and its line current."""
        bus, phases = scene.place(rng, PHASE_COUNT[self.connection])
        earthed = len(phases) == 1 or (len(phases) == 3 and scene.site.four_wire and rng.random() < 0.6)
        return bus, phases, earthed, self.current_a.draw(rng, at_most=0.6 * scene.site.rated_a)

    def _pole_times(self, scene: Scene, rng: Generator, poles: int) -> list[float]:
        delays_s = [0.0, *(self.pole_scatter_s.draw(rng) for _ in range(poles - 1))]
        return [scene.onset_s + delay_s for delay_s in rng.permutation(delays_s)]


class _Switched(Plant):
    action: Literal["on", "off"] = "on"

    def _connect(
        self, scene: Scene, rng: Generator, bus: str, phases: str, earthed: bool
    ) -> list[tuple[str, str]]:
        """Add the switch, and return the node pairs behind it: a wye, or one leg between two phases."""
        circuit, nodes = scene.circuit, [node_of(bus, phase) for phase in phases]
        common = nodes.pop() if len(nodes) == 2 else EARTH if earthed else circuit.new_name()
        legs = []
        for node, time_s in zip(nodes, self._pole_times(scene, rng, len(nodes)), strict=True):
            switch = circuit.add_switch(Switch(node, circuit.new_name()))
            if self.action == "on":
                switch.closes_s = time_s
            else:
                switch.opens_s = time_s
            legs.append((switch.end, common))
        return legs

    @staticmethod
    def _leg_volts(scene: Scene, bus: str, phases: str) -> float:
        return scene.site.feeder.phase_volts(bus) * (math.sqrt(3) if len(phases) == 2 else 1)


class LoadStep(_Switched):
    kind: str = "load_step"
    power_kw: Positive | None = None  # in place of current_a
    power_factor: PowerFactor = span(0.7, 1)

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        bus, phases, earthed, amps = self._place(scene, rng)
        legs, volts = self._connect(scene, rng, bus, phases, earthed), self._leg_volts(scene, bus, phases)
        factor = self.power_factor.draw(rng)
        if self.power_kw:
            amps = 1e3 * self.power_kw.draw(rng) / (len(legs) * volts * factor)
        for start, end in legs:
            # Load reaches the feeder through a transformer, whose leakage takes part of its reactance.
            ohm = volts / (amps * lagging(factor))
            leakage, inner = min(ohm.imag, 0.04 * abs(ohm)) + 1e-3 * abs(ohm), scene.circuit.new_name()
            scene.circuit.add_series(start, inner, 0.01 * ohm.real, leakage / scene.rad_s)
            scene.circuit.add_load(inner, end, 1 / (ohm - complex(0.01 * ohm.real, leakage)), scene.rad_s)
        return Outcome(bus, phases, truth={"kind": f"load_{self.action}_{self.connection}"})


class CapacitorSwitching(_Switched):
    default_label: ClassVar[str] = "capacitor_switching"

    kind: str = "capacitor"
    kvar: Positive | None = None  # in place of current_a
    # Its leads' and inrush reactor's share of its reactance.
    reactor_share: Positive = span(2e-4, 4e-3, log=True)

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        bus, phases, earthed, amps = self._place(scene, rng)
        legs, volts = self._connect(scene, rng, bus, phases, earthed), self._leg_volts(scene, bus, phases)
        if self.kvar:
            amps = 1e3 * self.kvar.draw(rng) / (len(legs) * volts)
        ohm, share = volts / amps, self.reactor_share.draw(rng)
        for start, end in legs:
            inner = scene.circuit.new_name()
            scene.circuit.add_series(start, inner, ohm * math.sqrt(share) / 20, share * ohm / scene.rad_s)
            scene.circuit.add_capacitor(inner, end, 1 / (ohm * scene.rad_s))
        return Outcome(bus, phases, truth={"kind": f"capacitor_{self.action}"})
