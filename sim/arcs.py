"""Arcs to earth, as devices. Each draws its own parameters and its own way of varying."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from hifrelay.sim import signals, stepping
from hifrelay.sim.circuit import Array, Device, Port, Signal
from hifrelay.sim.span import Span, span

SurfaceName = Literal["wet_soil", "grass", "wet_asphalt", "dry_soil", "dry_concrete"]
ArcModel = Literal["diode", "stochastic", "dynamic", "mayr", "cassie", "nonlinear", "curve"]
COLUMN_LAWS = {"dynamic": stepping.DYNAMIC_ARC, "mayr": stepping.MAYR_ARC, "cassie": stepping.CASSIE_ARC}
NEVER_V = 1e30
SURFACE_KV = 11.0  # the line voltage at which SURFACES holds


@dataclass(frozen=True)
class Surface:
    ohm: Span
    volts: Span
    every_s: float | None  # how often it varies; None is each half cycle
    varies: Literal["over_range", "within_10_percent", "steps_of_10_percent"]
    volts_spread: float = 0.0
    builds_up: bool = False
    extinction: float = 0.0  # the share of half cycles in which the arc fails to strike


# The ranges and ways of varying are Table 1 of the ensemble paper. The extinction shares put numbers to its
# "intermittent", "frequent" and "sporadic", and it gives no interval for wet soil.
SURFACES: dict[SurfaceName, Surface] = {
    "wet_soil": Surface(span(120, 1200), span(500, 3200), None, "over_range"),
    "grass": Surface(span(800, 2200), span(3500, 6500), None, "within_10_percent", 0.05, builds_up=True),
    "wet_asphalt": Surface(span(1500, 3000), span(4200, 7500), None, "steps_of_10_percent", extinction=0.05),
    "dry_soil": Surface(span(2300, 4000), span(5200, 8500), 0.002, "over_range", extinction=0.15),
    "dry_concrete": Surface(span(3000, 5200), span(6200, 10_000), 0.01, "over_range", extinction=0.2),
}


def clipped_sine_rms(threshold: float) -> float:
    """The rms of max(|sin| - threshold, 0)."""
    angle = math.acos(threshold)
    return math.sqrt((angle * (1 + 2 * threshold**2) - 3 * threshold * math.sin(angle)) / math.pi)


class Contact:
    """A conductor that touches something from `start_s` to `end_s`, at `port`."""

    def __init__(
        self, rng: Generator, port: Port, peak_v: float, frequency_hz: float, start_s: float, end_s: float
    ) -> None:
        self._rng, self._port, self._peak_v = rng, port, peak_v
        self._half_s, self._start_s, self._end_s = 0.5 / frequency_hz, start_s, end_s
        self._touching = signals.after(start_s)

    def _each(self, every_s: float | None, values: Callable[[int], Array]) -> Signal:
        every_s = every_s or self._half_s
        return signals.held(values(int((self._end_s - self._start_s) / every_s) + 2), self._start_s, every_s)

    def _walk(self, spread: float, memory_s: float) -> Signal:
        """A smooth random factor about 1."""
        times_s = np.arange(self._start_s, self._end_s + memory_s, memory_s / 3)
        return signals.through(times_s, np.exp(spread * signals.drift(self._rng, len(times_s), 3)))

    def _burning(self, extinction: float, count: int, spell: float = 1.0) -> Array:
        """1 or 0 for each half cycle. The arc goes out for `spell` half cycles on average."""
        chances, burning = self._rng.random(count), np.ones(count)
        for k in range(2, count):
            burning[k] = chances[k] > (
                extinction / (1 - extinction) / spell if burning[k - 1] else 1 - 1 / spell
            )
        return burning

    def _build_up(self, first: float, rise_s: float, shoulder_s: float = 0.0) -> Signal:
        """Rises from `first` towards 1, and pauses for `shoulder_s` on the way."""
        progress = np.linspace(0, 5, 26)
        times_s = self._start_s + rise_s * progress + shoulder_s * (progress > 0.9)
        rising = signals.through(times_s, 1 - (1 - first) * np.exp(-progress))
        return lambda time_s: rising(time_s) * self._touching(time_s)

    def _field_course(
        self, extinction: float, jitter: float, sudden_share: float = 0.4
    ) -> tuple[Signal, Signal]:
        """A factor for each half cycle, and the slow build-up of the contact."""
        rng, spell = self._rng, span(1, 8, log=True).draw(self._rng)
        halves = self._each(
            None, lambda n: self._burning(extinction, n, spell) * np.exp(jitter * rng.normal(size=n))
        )
        if rng.random() < sudden_share:
            return halves, self._touching
        shoulder_s = rng.uniform(0, 0.15) * (rng.random() < 0.5)
        first = 0.01 + 0.79 * rng.random() ** 2
        return halves, self._build_up(first, span(0.02, 0.35, log=True).draw(rng), shoulder_s)

    def _henry(self, ohm: float) -> float:
        """Some contacts have inductance in series, as in Emanuel's own model."""
        x_over_r = span(0.02, 0.5, log=True).draw(self._rng) * (self._rng.random() < 0.2)
        return x_over_r * ohm * self._half_s / math.pi

    def _diodes(
        self, halves: Signal, contact: Signal, ohm: list[Signal], volts: list[Signal], henry: float = 0.0
    ) -> Device:
        def rows(time_s: Array) -> list[Array]:
            touching = contact(time_s)
            return [
                halves(time_s),
                *(touching / each(time_s) for each in ohm),
                *(each(time_s) for each in volts),
            ]

        return Device(stepping.DIODE_ARC, [self._port], {"henry": henry}, rows)

    def _surface_volts(self, surface: Surface, volts: float) -> Signal:
        spread = surface.volts_spread
        return self._each(None, lambda n: volts * self._rng.uniform(1 - spread, 1 + spread, n))

    def _surface_halves(self, surface: Surface, count: int, depth: float) -> Array:
        """The conductance factor of each half cycle, for a surface that varies by half cycles."""
        rng, ohm = self._rng, surface.ohm
        if surface.every_s:
            return np.ones(count)
        if surface.varies == "over_range":
            return (rng.uniform(ohm.low, ohm.high, count) / math.sqrt(ohm.low * ohm.high)) ** -depth
        change = rng.uniform(-0.1, 0.1, count)
        return (1 + (change if surface.varies == "within_10_percent" else 0.1 * np.sign(change))) ** -depth

    def _surface_ohm(self, surface: Surface, ohm: float, depth: float) -> Signal:
        if not surface.every_s:
            return signals.constant(ohm)
        low, high = surface.ohm.low, surface.ohm.high
        return self._each(
            surface.every_s,
            lambda n: ohm * (self._rng.uniform(low, high, n) / math.sqrt(low * high)) ** depth,
        )

    def table_diode(self, surface: Surface, scale: float) -> Device:
        """The Emanuel model on a surface's own ranges, with volts and ohms both multiplied by `scale`."""
        rng, middle = self._rng, math.sqrt(surface.ohm.low * surface.ohm.high)
        ohm = [scale * (middle if surface.varies == "over_range" else surface.ohm.draw(rng)) for _ in "+-"]
        volts = [self._surface_volts(surface, scale * surface.volts.draw(rng)) for _ in "+-"]
        halves = self._each(
            None, lambda n: self._surface_halves(surface, n, 1) * self._burning(surface.extinction, n)
        )
        contact = self._build_up(0.5, 0.04) if surface.builds_up else self._touching
        return self._diodes(halves, contact, [self._surface_ohm(surface, each, 1) for each in ohm], volts)

    def _thresholds(self, threshold: float, asymmetry: float) -> list[float]:
        """The arc voltages of the two polarities. They differ by a share of the room that there is."""
        gap = asymmetry * min(threshold, 1 - threshold) * (1 if self._rng.random() < 0.5 else -1)
        return [self._peak_v * (threshold - gap), self._peak_v * (threshold + gap)]

    def diode(
        self, surface: Surface, amps: float, threshold: float, asymmetry: float, extinction: float
    ) -> Device:
        """The Emanuel model at about `amps` rms, varying in the surface's way to a drawn depth."""
        rng, ohm = self._rng, self._peak_v * clipped_sine_rms(threshold) / amps
        depth, tilt = span(0.15, 1, log=True).draw(rng), asymmetry * rng.uniform(-0.5, 0.5)
        burning, contact = self._field_course(extinction, 0)
        varying = self._each(None, lambda n: self._surface_halves(surface, n, depth))
        return self._diodes(
            lambda time_s: burning(time_s) * varying(time_s),
            contact,
            [self._surface_ohm(surface, ohm * (1 + sign * tilt), depth) for sign in (1, -1)],
            [self._surface_volts(surface, volts) for volts in self._thresholds(threshold, asymmetry)],
            self._henry(ohm),
        )

    def steady_diode(self, amps: float, threshold: float, asymmetry: float) -> Device:
        """The Emanuel model with nothing varying: every cycle is like the first."""
        ohm = self._peak_v * clipped_sine_rms(threshold) / amps
        tilt = asymmetry * self._rng.uniform(-0.5, 0.5)
        return self._diodes(
            signals.constant(1),
            self._touching,
            [signals.constant(ohm * (1 + sign * tilt)) for sign in (1, -1)],
            [signals.constant(volts) for volts in self._thresholds(threshold, asymmetry)],
            self._henry(ohm),
        )

    def stochastic(self, amps: float, threshold: float, asymmetry: float, extinction: float) -> Device:
        """The Emanuel model with both resistances and both voltages drawn afresh every 0.1 to 30 ms."""
        rng, ohm = self._rng, self._peak_v * clipped_sine_rms(threshold) / amps
        every_s, ohm_spread = span(1e-4, 0.03, log=True).draw(rng), span(0.03, 0.7, log=True).draw(rng)
        volts_spread = span(0.01, 0.25, log=True).draw(rng, at_most=1 / threshold - 1)

        def about(middle: float, spread: float) -> Signal:
            return self._each(every_s, lambda n: middle * rng.uniform(1 - spread, 1 + spread, n))

        return self._diodes(
            *self._field_course(extinction, 0, sudden_share=0.7),
            [about(ohm, ohm_spread) for _ in "+-"],
            [about(volts, volts_spread) for volts in self._thresholds(threshold, asymmetry)],
            self._henry(ohm),
        )

    def curve(self, amps: float, threshold: float, asymmetry: float, extinction: float) -> Device:
        """A smooth V-I curve with hysteresis and unequal polarities. It always builds up."""
        rng, knee = self._rng, 1.3 * threshold
        exponent, leakage = span(1.5, 8, log=True).draw(rng), span(0.01, 0.4, log=True).draw(rng)
        sine = np.sin(np.linspace(0, math.pi, 64, endpoint=False))
        heat = sine**exponent / (sine**exponent + knee**exponent)
        leakage *= heat.max()
        siemens = amps / (self._peak_v * math.sqrt(np.mean((sine * (leakage + heat)) ** 2)))
        halves, contact = self._field_course(extinction, span(0.003, 0.1, log=True).draw(rng), sudden_share=0)
        wander = self._walk(span(0.005, 0.2, log=True).draw(rng), span(0.03, 0.5, log=True).draw(rng))
        tilt = asymmetry * rng.uniform(-0.4, 0.4)

        def rows(time_s: Array) -> list[Array]:
            level = siemens * contact(time_s) * wander(time_s)
            return [halves(time_s), level * (1 + tilt), level * (1 - tilt)]

        settings: dict[str, complex] = {
            "volts": knee * self._peak_v,
            "exponent": exponent,
            "leakage": leakage,
            "time_s": span(1e-4, 1.5e-3, log=True).draw(rng),
        }
        return Device(stepping.CURVE, [self._port], settings, rows)

    def column(self, law: int, amps: float, threshold: float, asymmetry: float, extinction: float) -> Device:
        """An arc column with thermal lag and a wandering length, in series with the earth's resistance."""
        rng, threshold = self._rng, 0.75 * threshold  # it must overshoot its burning voltage to re-ignite
        mayr = law == stepping.MAYR_ARC  # once alight, its voltage falls almost to nothing
        threshold = 0.25 + 0.7 * threshold if mayr else threshold  # a lower one would leave a plain sine
        ohm = self._peak_v * clipped_sine_rms(0.02 if mayr else threshold) / amps
        halves, contact = self._field_course(extinction, span(0.005, 0.1, log=True).draw(rng))
        length = self._walk(
            span(0.03, 0.3, log=True).draw(rng) * (1 - threshold), span(0.005, 0.1, log=True).draw(rng)
        )
        earth = self._walk(span(0.02, 0.25, log=True).draw(rng), span(0.05, 0.5, log=True).draw(rng))
        up_v, down_v = self._thresholds(threshold, asymmetry)

        def rows(time_s: Array) -> list[Array]:
            stretch = length(time_s)
            return [
                halves(time_s),
                contact(time_s) * earth(time_s) / (0.95 * ohm),
                up_v * stretch,
                down_v * stretch,
            ]

        settings: dict[str, complex] = {
            "ohm": 0.05 * ohm,
            "time_s": span(4e-5, 3e-4 if mayr else 5e-4, log=True).draw(rng),
            "leakage": span(0.03, 0.15, log=True).draw(rng) if mayr else 0.01,
        }
        return Device(law, [self._port], settings, rows)

    def nonlinear(self, amps: float, threshold: float, extinction: float) -> Device:
        """A resistance that falls smoothly with voltage and wanders in time. It has no polarity."""
        rng, exponent = self._rng, 1 + 4 * threshold**1.5
        shape_rms = math.sqrt(math.gamma(exponent + 0.5) / math.gamma(exponent + 1) / math.sqrt(math.pi))
        siemens = amps / (self._peak_v * shape_rms)
        halves, contact = self._field_course(extinction, span(0.01, 0.2, log=True).draw(rng))
        wander = self._walk(span(0.03, 0.35, log=True).draw(rng), span(0.01, 0.3, log=True).draw(rng))
        return Device(
            stepping.POWER_LAW,
            [self._port],
            {"volts": self._peak_v, "exponent": exponent},
            lambda time_s: [halves(time_s), siemens * contact(time_s) * wander(time_s)],
        )

    def restrike(self, peak_a: float, threshold: float, chance: float) -> Device:
        """A gap that flashes over near the voltage peak in some half cycles, and clears at current zero."""
        rng = self._rng
        ohm, lag_s = self._peak_v * (1 - threshold) / peak_a, span(2e-5, 1e-3, log=True).draw(rng)
        lowest = max(threshold, rng.uniform(0.6, 0.95))

        def strikes(count: int) -> Array:
            fires = rng.random(count) < chance
            fires[0] = True
            return np.where(fires, self._peak_v * rng.uniform(lowest, 0.98, count), NEVER_V)

        strike_v = self._each(None, strikes)
        arc_v = self._each(None, lambda n: self._peak_v * (1 - (1 - threshold) * rng.uniform(0.5, 1.1, n)))
        return Device(
            stepping.RESTRIKE,
            [self._port],
            {"ohm": ohm, "henry": ohm * lag_s},
            lambda time_s: [np.where(time_s >= self._start_s, strike_v(time_s), NEVER_V), arc_v(time_s)],
        )
