"""One record's circuit: a site under drawn conditions, with meters in place, ready for an event."""

import math
from collections.abc import Sequence
from typing import TypeVar

from numpy.random import Generator

from hifrelay.sim import signals, sources
from hifrelay.sim.circuit import EARTH, Branch, Capacitance, Circuit, Probe, Terms, across
from hifrelay.sim.conditions import (
    LAG_RADIANS,
    Conditions,
    Wander,
    draw_cycles,
    draw_flutter,
    draw_harmonic_level,
    draw_harmonics,
    draw_irradiance,
)
from hifrelay.sim.feeder import PHASES, Infeed, Link, bus_of, node_of, phase_of
from hifrelay.sim.site import Site

Item = TypeVar("Item")
LONGEST_DELAY_S = 1.0  # by which an event may lengthen its record
HOSTING_CAPACITY = 0.6  # the most generation that a study adds, as a share of the file's load


def pick(rng: Generator, items: Sequence[Item]) -> Item:
    return items[int(rng.integers(len(items)))]


def pick_phases(rng: Generator, phases: str, count: int) -> str:
    return "".join(sorted(rng.permutation(list(phases))[:count]))


def leg_amps(line_a: float, legs: Sequence[tuple[str, str]]) -> float:
    """The current in each of `Scene.legs`. In a delta, two legs share each line."""
    delta = len(legs) == 3 and legs[0][1] != EARTH
    return line_a / math.sqrt(3) if delta else line_a


def lagging(power_factor: float) -> complex:
    """The admittance of unit size at this power factor."""
    return complex(power_factor, -math.sqrt(1 - power_factor**2))


class Scene:
    """Reactances keep the ohms that the feeder's file gives them, at whichever nominal frequency is drawn."""

    def __init__(
        self, site: Site, conditions: Conditions, rng: Generator, onset_s: float, end_s: float
    ) -> None:
        self.site, self.onset_s, self.end_s, self.circuit = site, onset_s, end_s, Circuit()
        self.line_hz = float(pick(rng, conditions.line_hz or [site.feeder.line_hz]))
        self.rad_s = 2 * math.pi * self.line_hz
        self.frequency_hz = self.line_hz + conditions.frequency_offset_hz.draw(rng)
        self.cycles = draw_cycles(conditions, rng, self.frequency_hz, end_s + LONGEST_DELAY_S)
        settings = site.settings
        scale = settings.load_a.draw(rng) / site.rated_a if settings.load_a else settings.load_scale.draw(rng)
        self._plant_scale = scale if settings.load_a else 1.0
        self._add_network(conditions.line_scale.draw(rng))
        self._add_sources(conditions, rng)
        if site.buses_with(3) and not site.machines and rng.random() < conditions.generating_share:
            scale = self._add_generation(rng, min(scale, HOSTING_CAPACITY), conditions.generation.draw(rng))
        self._add_loads(conditions, rng, scale)
        self.currents: dict[str, Probe] = {}
        self.voltages: dict[str, Terms] = {}
        self._add_meter(site.relay, site.relay_bus, ["i" + phase for phase in site.phases], [])
        for meter in settings.meters:
            link = site.link(meter.element, "meters")
            self._add_meter(link, link.buses[meter.terminal - 1], meter.currents, meter.voltages)

    def _add_network(self, line_scale: float) -> None:
        site = self.site
        for link in site.feeder.links.values():
            if link.buses[0] in site.live and link.name not in site.opened:
                ohm = link.ohm * (line_scale if link.name.startswith("line.") else 1)
                self.circuit.branches[link.name] = Branch(
                    link.nodes, link.incidence, ohm.real, ohm.imag / self.rad_s
                )
        for shunt in site.feeder.shunts:
            if bus_of(shunt.nodes[0]) in site.live and shunt.name not in site.opened:
                scale = line_scale if shunt.name.startswith("line.") else self._plant_scale
                self.circuit.capacitances[shunt.name] = Capacitance(
                    shunt.nodes, shunt.siemens * scale / self.rad_s
                )

    def _add_loads(self, conditions: Conditions, rng: Generator, scale: float) -> None:
        site, unbalance = self.site, conditions.unbalance.draw(rng)
        shares = {phase: scale * (1 + unbalance * rng.uniform(-1, 1)) for phase in PHASES}
        angle = lagging(conditions.power_factor.draw(rng)) if conditions.power_factor else None
        if angle and rng.random() < conditions.leading_share:
            angle = angle.conjugate()
        fixed = 1 - conditions.wandering_share * conditions.load_varies
        total_va = 0j
        for load in site.feeder.loads:
            if bus_of(load.start) in site.live:
                siemens = shares.get(phase_of(load.start), scale) * (
                    abs(load.siemens) * angle if angle else load.siemens
                )
                if bus_of(load.start) in site.beyond:
                    total_va += siemens * abs(load.power_va / load.siemens)
                    siemens *= fixed
                self.circuit.add_load(load.start, load.end, siemens, self.rad_s)
        if conditions.load_varies:
            wander = Wander(conditions, rng, self.cycles, self.end_s + LONGEST_DELAY_S)
            whole = [bus for bus, phases in site.primary.items() if phases == site.phases]
            bus = pick(rng, whole or [site.relay_bus])
            pairs = self.legs(bus, site.phases, earthed=site.four_wire)
            flutters = draw_flutter(conditions, rng, len(pairs), self.end_s + LONGEST_DELAY_S)
            for (start, end), flutter in zip(pairs, flutters, strict=True):
                volts = site.feeder.volts_across(start, end)
                varying = wander.phase(total_va / len(pairs) / abs(volts) ** 2, volts, flutter)
                self.circuit.devices.append(
                    sources.VaryingLoad(across(start, end), varying, LAG_RADIANS / self.rad_s)
                )

    def _add_sources(self, conditions: Conditions, rng: Generator) -> None:
        site, harmonics = self.site, draw_harmonics(conditions, rng)
        level = draw_harmonic_level(conditions, rng, self.end_s + LONGEST_DELAY_S)
        self.grids = [sources.Grid(supply, self.cycles, harmonics, level) for supply in site.supplies]
        sunshine = draw_irradiance(conditions, rng, self.end_s + LONGEST_DELAY_S)
        self.inverters = [
            sources.Inverter(infeed, self._plant_scale, sunshine if infeed.solar else signals.constant(1))
            for infeed in site.infeeds
        ]
        self.circuit.devices += [*self.grids, *self.inverters]
        angle = None if self.grids else rng.uniform(0, 2 * math.pi)
        for machine in site.machines:
            self.circuit.devices.append(sources.Generator(self.circuit, machine, self.rad_s, angle))
            angle = None

    def _add_generation(self, rng: Generator, scale: float, ratio: float) -> float:
        """An inverter of `ratio` times the load. The larger of the two has `scale`; returns the load's."""
        bus, site = self.site.buses_with(3)[0], self.site
        watts = 3 * site.phase_v * site.rated_a * scale * min(ratio, 1)
        terms = {node_of(bus, phase): 1.0 for phase in PHASES}
        power_va = complex(watts, watts * rng.uniform(-0.3, 0.1))
        infeed = Infeed(terms, math.sqrt(3) * site.feeder.phase_volts(bus), abs(power_va), power_va, False)
        self.circuit.devices.append(sources.Inverter(infeed, 1, signals.constant(1)))
        return scale / max(ratio, 1)

    def _add_meter(self, link: Link, bus: str, currents: Sequence[str], voltages: Sequence[str]) -> None:
        nodes = [node_of(bus, phase) for phase in self.site.phases_of(link, bus)]
        for role, node in zip(currents, nodes, strict=False):
            self.currents[role] = self.circuit.cut(link.name, node)
        for role, node in zip(voltages, nodes, strict=False):
            self.voltages[role] = across(node)

    def meter_relay_voltages(self) -> None:
        self._add_meter(self.site.relay, self.site.relay_bus, [], ["v" + phase for phase in self.site.phases])

    def place(self, rng: Generator, count: int) -> tuple[str, str]:
        """A bus, and `count` of its phases."""
        bus = pick(rng, self.site.buses_with(count))
        return bus, pick_phases(rng, self.site.feeder.phases_at(bus), count)

    @staticmethod
    def legs(bus: str, phases: str, earthed: bool) -> list[tuple[str, str]]:
        """The node pairs of an earthed-wye or a delta connection."""
        nodes = [node_of(bus, phase) for phase in phases]
        if earthed or len(nodes) == 1:
            return [(node, EARTH) for node in nodes]
        return list(zip(nodes, nodes[1:] + nodes[:1], strict=True))[: 3 if len(nodes) == 3 else 1]

    def volts(self, start: str, end: str = EARTH) -> float:
        """The rms voltage between two nodes in the feeder's own load flow."""
        return abs(self.site.feeder.volts_across(start, end))

    def voltage_ratio(self, reference_kv: float | None) -> float:
        return math.sqrt(3) * self.site.phase_v / (1e3 * reference_kv) if reference_kv else 1.0
