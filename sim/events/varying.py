"""Loads whose conductance keeps changing: soft starters, crushers and saws, and blocks of electronic load."""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator

from hifrelay.sim import signals
from hifrelay.sim.circuit import Array, Signal, across
from hifrelay.sim.conditions import LAG_RADIANS, fade_in, split_siemens
from hifrelay.sim.events import Outcome
from hifrelay.sim.events.switching import Plant
from hifrelay.sim.scene import Scene, lagging, leg_amps
from hifrelay.sim.sources import VaryingLoad
from hifrelay.sim.span import Positive, Share, Span, span, within


class _Varying(Plant):
    power_factor: Annotated[Span, within(0.56, 1)] = span(0.65, 1)

    def _level(self, scene: Scene, rng: Generator) -> Signal:
        """The load over time, as a share of `current_a`."""
        raise NotImplementedError

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        bus, phases, earthed, amps = self._place(scene, rng)
        legs, level = scene.legs(bus, phases, earthed), self._level(scene, rng)
        parts = split_siemens(
            leg_amps(amps, legs) / scene.volts(*legs[0]) * lagging(self.power_factor.draw(rng))
        )

        def conductances(time_s: Array) -> list[Array]:
            share = level(time_s)
            return [part * share for part in parts]

        scene.circuit.devices += [
            VaryingLoad(across(*leg), conductances, LAG_RADIANS / scene.rad_s) for leg in legs
        ]
        return Outcome(bus, phases, truth={"kind": f"{self.kind}_{self.connection}"})


class LoadRamp(_Varying):
    kind: str = "load_ramp"
    action: Literal["on", "off"] = "on"
    ramp_s: Positive = span(0.02, 2, log=True)

    def _level(self, scene: Scene, rng: Generator) -> Signal:
        progress = np.linspace(0, 1, 41)
        rising = progress ** span(0.5, 2, log=True).draw(rng)
        times_s = scene.onset_s + self.ramp_s.draw(rng) * progress
        return signals.through(times_s, rising if self.action == "on" else 1 - rising)


class FluctuatingLoad(_Varying):
    """A load that comes on and then fluctuates, alike on all its phases."""

    kind: str = "fluctuating_load"
    depth: Share = span(0.03, 0.4, log=True)  # standard deviation, as a share of its mean
    fluctuation_hz: Annotated[Span, within(0.1, 200)] = span(1, 30, log=True)

    def _level(self, scene: Scene, rng: Generator) -> Signal:
        on = signals.through([scene.onset_s, scene.onset_s + span(0.001, 0.1, log=True).draw(rng)], [0, 1])
        depth = self.depth.draw(rng)
        wave = signals.flutter(rng, self.fluctuation_hz.draw(rng), scene.onset_s, scene.end_s)
        return lambda time_s: on(time_s) * np.maximum(1 + depth * wave(time_s), 0)


class MixedLoad(Plant):
    """A block of ordinary load, which draws steady odd harmonics of its own, switched on or off.

    Without it a model learns that any third harmonic is an arc.
    """

    kind: str = "mixed_load"
    action: Literal["on", "off"] = "on"
    power_factor: Annotated[Span, within(0.56, 1)] = span(0.75, 1)
    third: Annotated[Span, within(0, 0.7)] = span(0.02, 0.6, log=True)  # about, as a share of the fundamental

    def _ripple(self, rng: Generator) -> Array:
        """One period of the conductance's variation, from the voltage crest. Order 2k gives 2k + 1."""
        harmonics, fall = np.zeros(10, complex), rng.uniform(0.25, 0.8)
        delay = rng.uniform(-0.1, 0.4)  # electronic loads draw their pulse at or just after the crest
        angles = -2 * delay * np.arange(1, 5) if rng.random() < 0.5 else rng.uniform(0, 2 * math.pi, 4)
        harmonics[2::2] = fall ** np.arange(4) * np.exp(1j * angles)
        return signals.period(harmonics * 2 * self.third.draw(rng) / (1 + fall))

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        bus, phases, earthed, amps = self._place(scene, rng)
        legs, ripple = scene.legs(bus, phases, earthed), self._ripple(rng)
        siemens = leg_amps(amps, legs) / scene.volts(*legs[0])
        resistive, inductive = split_siemens(siemens * lagging(self.power_factor.draw(rng)))
        levels = [0.0, 1.0] if self.action == "on" else [1.0, 0.0]
        on = signals.through([scene.onset_s, scene.onset_s + 0.001], levels)

        def load(leg: tuple[str, str]) -> VaryingLoad:
            shift = float(np.angle(scene.site.feeder.volts_across(*leg))) / (2 * math.pi)

            def conductances(time_s: Array) -> list[Array]:
                pulses = siemens * signals.periodic(ripple, scene.cycles(time_s), shift) * fade_in(time_s)
                return [on(time_s) * np.maximum(resistive + pulses, 0), on(time_s) * inductive]

            return VaryingLoad(across(*leg), conductances, LAG_RADIANS / scene.rad_s)

        scene.circuit.devices += map(load, legs)
        return Outcome(bus, phases, truth={"kind": f"{self.kind}_{self.connection}"})
