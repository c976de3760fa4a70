"""Healthy changes in the supply, and no change at all."""

from typing import Annotated, ClassVar

from numpy.random import Generator
from pydantic import Field

from hifrelay.sim import signals
from hifrelay.sim.circuit import Signal
from hifrelay.sim.events import Event, Outcome
from hifrelay.sim.feeder import PHASES, node_of
from hifrelay.sim.scene import Scene
from hifrelay.sim.site import Site
from hifrelay.sim.span import Positive, Share, Span, span, within


class Quiet(Event):
    kind: str = "quiet"

    def suits(self, site: Site) -> bool:
        return True

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        return Outcome(truth={"onset_s": None})


class PvRamp(Event):
    """A cloud's edge arrives or leaves."""

    needs: ClassVar[str] = "a PVSystem beyond the relay"

    kind: str = "pv_ramp"
    depth: Share = span(0.3, 1)
    ramp_s: Positive = span(0.02, 1, log=True)

    def suits(self, site: Site) -> bool:
        return any(infeed.solar and infeed.bus in site.beyond for infeed in site.infeeds)

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        levels = rng.permutation([1, 1 - self.depth.draw(rng)])
        shade = signals.through([scene.onset_s, scene.onset_s + self.ramp_s.draw(rng)], levels)

        def shaded(sunshine: Signal) -> Signal:
            return lambda time_s: sunshine(time_s) * shade(time_s)

        for inverter in scene.inverters:
            if inverter.solar:
                inverter.irradiance = shaded(inverter.irradiance)
        return Outcome(phases=PHASES)


class TapChange(Event):
    """A tap changer upstream moves the grid's EMF by one step, on all phases or on one."""

    needs: ClassVar[str] = "a three-phase grid supply"

    kind: str = "tap_change"
    step: Annotated[Span, within(0, 0.1)] = span(0.00625, 0.0167)
    transfer_s: Positive = span(0.0005, 0.04, log=True)
    single_phase_share: float = Field(0.4, ge=0, le=1)

    def suits(self, site: Site) -> bool:
        return bool(site.supplies) and len(site.supplies[0].emf_v) == 3

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        ratio = 1 + self.step.draw(rng) * (1 if rng.random() < 0.5 else -1)
        tap = signals.through([scene.onset_s, scene.onset_s + self.transfer_s.draw(rng)], [1, ratio])
        moved = [int(rng.integers(3))] if rng.random() < self.single_phase_share else [0, 1, 2]
        scene.grids[0].taps = dict.fromkeys(moved, tap)
        return Outcome(scene.site.supplies[0].bus, "".join(PHASES[phase] for phase in moved))


class Islanding(Event):
    """The grid tie opens, and the generator takes up the load."""

    needs: ClassVar[str] = "a generator, and the feeder's `tie`"

    kind: str = "islanding"

    def suits(self, site: Site) -> bool:
        return (
            site.tie is not None
            and site.tie.name not in site.opened
            and bool(site.machines and site.supplies)
        )

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        tie = scene.site.tie
        assert tie is not None
        phases = scene.site.phases_of(tie, tie.buses[0])
        for phase in phases:
            scene.circuit.cut(tie.name, node_of(tie.buses[0], phase)).opens_s = scene.onset_s
        return Outcome(tie.buses[0], phases)
