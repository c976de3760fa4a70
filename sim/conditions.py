"""What a feeder is doing apart from the event: frequency, sunshine, wandering load and harmonics."""

import cmath
import math
from collections.abc import Callable
from itertools import accumulate
from typing import Annotated, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field

from hifrelay.base.schema import Schema
from hifrelay.sim import signals
from hifrelay.sim.circuit import Array, Phasors, Signal
from hifrelay.sim.span import Positive, PowerFactor, Share, Span, span, within

LEAD_IN_S = 0.04  # run before each record, while harmonics fade in and the recorder's filter fills
LAG_RADIANS = 1.5  # X/R of the lagging part of a wandering load
HARMONIC_MIX = {3: 0.3, 5: 1.0, 7: 0.6, 11: 0.25, 13: 0.15}  # of the supply voltage, relative to the fifth
HARMONIC_FLUTTER_HZ = span(0.5, 30, log=True)


class Conditions(Schema):
    """Each is drawn once a record, in the same way for every class."""

    line_hz: tuple[Literal[50, 60], ...] = ()  # by default, the feeder's own
    frequency_offset_hz: Annotated[Span, within(-5, 5)] = span(0)
    frequency_drift_hz: Share = span(0)  # standard deviation, over ten seconds or so
    line_scale: Annotated[Span, within(0.1, 10)] = span(1)  # multiplies the length of every line
    unbalance: Annotated[Span, within(0, 0.9)] = span(0)  # each phase's load differs by up to this share
    power_factor: PowerFactor | None = None  # by default, each load's own
    leading_share: float = Field(0, ge=0, le=1)  # of records in which `power_factor` leads
    generating_share: float = Field(0, ge=0, le=1)  # of records with a further inverter beyond the relay
    generation: Positive = span(0.7, 4, log=True)  # its power over the load's; above 1, the flow reverses
    irradiance: Share = span(1)  # kW/m2
    cloud_depth: Share = span(0)
    cloud_s: Positive = span(0.2, 2)
    wander: Annotated[Span, within(0, 0.1)] = span(0)  # standard deviation as a share of load
    flutter: Annotated[Span, within(0, 0.1)] = span(0)  # the same, for fast fluctuation during its bursts
    flutter_hz: Annotated[Span, within(0.1, 200)] = span(2, 100, log=True)
    flutter_one_phase_share: float = Field(0.15, ge=0, le=1)  # of records; it is then a third as deep
    appliances_per_s: Annotated[Span, within(0, 50)] = span(0)  # switchings on each phase
    appliance_kw: Positive = span(0.2, 6, log=True)
    rectifier_share: Annotated[Span, within(0, 0.3)] = span(0)  # of load, drawn in pulses at the voltage peak
    voltage_thd: Annotated[Span, within(0, 0.2)] = span(0)
    harmonic_flutter: Annotated[Span, within(0, 0.5)] = span(0)  # standard deviation of those two, as a share
    wandering_share: float = Field(0.15, gt=0, le=0.5)  # of the load; this part carries all of its variation

    @property
    def load_varies(self) -> bool:
        varying = (self.wander, self.flutter, self.appliances_per_s, self.rectifier_share)
        return any(value.high for value in varying)


def fade_in(time_s: Array) -> Array:
    return np.clip((time_s + LEAD_IN_S) / 0.01, 0, 1)


def split_siemens(siemens: complex) -> tuple[float, float]:
    """The two conductances with which a `VaryingLoad` has this admittance."""
    return siemens.real + siemens.imag / LAG_RADIANS, -siemens.imag * (LAG_RADIANS + 1 / LAG_RADIANS)


def _knots(end_s: float, every_s: float) -> Array:
    return np.arange(-2 * LEAD_IN_S, end_s + 2 * every_s, every_s)


def draw_cycles(conditions: Conditions, rng: Generator, frequency_hz: float, end_s: float) -> Signal:
    """The count of supply cycles. Frequency starts at `frequency_hz` and drifts smoothly about it."""
    times_s, seconds = _knots(end_s, 0.02), _knots(end_s, 1.0)
    walk = signals.drift(rng, len(seconds), 10)
    drift_hz = conditions.frequency_drift_hz.draw(rng) * np.interp(
        times_s, seconds + LEAD_IN_S * 2, walk - walk[0]
    )
    return signals.through(times_s, rng.random() + 0.02 * np.cumsum(frequency_hz + drift_hz))


def draw_harmonics(conditions: Conditions, rng: Generator) -> Phasors:
    harmonics = np.zeros(max(HARMONIC_MIX) + 1, complex)
    for order, weight in HARMONIC_MIX.items():
        harmonics[order] = weight * rng.uniform(0.3, 1) * np.exp(2j * math.pi * rng.random())
    return harmonics * conditions.voltage_thd.draw(rng) / np.linalg.norm(harmonics)


def draw_harmonic_level(conditions: Conditions, rng: Generator, end_s: float) -> Signal:
    """A factor about 1 for a source of harmonics, which fades in before the record begins."""
    if not conditions.harmonic_flutter.high:
        return fade_in
    depth = conditions.harmonic_flutter.draw(rng)
    wave = signals.flutter(rng, HARMONIC_FLUTTER_HZ.draw(rng), -LEAD_IN_S, end_s)
    return lambda time_s: fade_in(time_s) * np.maximum(1 + depth * wave(time_s), 0)


def draw_flutter(conditions: Conditions, rng: Generator, phases: int, end_s: float) -> list[Signal]:
    """Each phase's fast fluctuation, as a share of its load."""
    still = [signals.constant(0)] * phases
    if not conditions.flutter.high:
        return still
    depth, hertz = conditions.flutter.draw(rng), conditions.flutter_hz.draw(rng)
    envelope, common = signals.bursts(rng, -LEAD_IN_S, end_s), signals.flutter(rng, hertz, -LEAD_IN_S, end_s)
    if rng.random() < conditions.flutter_one_phase_share:
        still[rng.integers(phases)] = lambda time_s: depth / 3 * envelope(time_s) * common(time_s)
        return still
    apart = span(0.02, 0.3, log=True).draw(rng)

    def phase(own: Signal) -> Signal:
        return lambda time_s: depth * envelope(time_s) * (common(time_s) + apart * own(time_s))

    return [phase(signals.flutter(rng, hertz, -LEAD_IN_S, end_s)) for _ in range(phases)]


def draw_irradiance(conditions: Conditions, rng: Generator, end_s: float) -> Signal:
    clear, depth, passing_s = (
        v.draw(rng) for v in (conditions.irradiance, conditions.cloud_depth, conditions.cloud_s)
    )
    if not depth:
        return signals.constant(clear)
    times_s = _knots(end_s + passing_s, max(passing_s, 0.01) / 4) - rng.uniform(0, passing_s / 4)
    cover = 0.5 + 0.5 * np.tanh(signals.drift(rng, len(times_s), 4))
    return signals.through(times_s, clear * (1 - depth * cover))


class Wander:
    """Draws the varying part of the load, one phase at a time, with some of its drift common to all."""

    def __init__(self, conditions: Conditions, rng: Generator, cycles: Signal, end_s: float) -> None:
        self._conditions, self._rng, self._cycles, self._end_s = conditions, rng, cycles, end_s
        self._times_s = _knots(end_s, 0.25)
        self._common = self._drift()
        self._depth, self._rate = conditions.wander.draw(rng), conditions.appliances_per_s.draw(rng)
        self._rectifiers = conditions.rectifier_share.draw(rng)
        self._rectifier_level = draw_harmonic_level(conditions, rng, end_s)
        self._flutter_angle = cmath.exp(-1j * rng.uniform(0, 1.3))
        cosine = np.cos(np.linspace(0, 2 * math.pi, signals.PERIOD_POINTS + 1))
        pulse = np.abs(cosine) ** span(3, 40, log=True).draw(rng)
        self._pulse = pulse / np.mean(2 * pulse * cosine**2)  # draws the fundamental of a unit conductance

    def _drift(self) -> Array:
        return signals.drift(self._rng, len(self._times_s), 40)

    def _appliances(self, volts: float, largest_siemens: float) -> tuple[Array, Phasors]:
        """The times and total admittance of small loads, heaters and motors alike, that come and go."""
        rng = self._rng
        starts_s = np.sort(rng.uniform(0, self._end_s, rng.poisson(self._rate * self._end_s)))
        steps = [
            min(1e3 * self._conditions.appliance_kw.draw(rng) / volts**2, largest_siemens)
            * (1 if rng.random() < 0.5 else -1)
            * np.exp(-0.9j * rng.random() ** 2)
            for _ in starts_s
        ]
        levels = np.array(list(accumulate(steps, lambda level, step: 0.95 * level + step, initial=0j)))
        edges_s = np.maximum.accumulate(np.append(-1.0, np.column_stack([starts_s, starts_s + 0.002])))
        return edges_s, np.repeat(levels, 2)[:-1]

    def phase(self, siemens: complex, volts: complex, flutter: Signal) -> Callable[[Array], list[Array]]:
        """Signals for a `VaryingLoad` across `volts`, on a phase whose whole load is `siemens`."""
        edges_s, appliances = self._appliances(abs(volts), 0.03 * abs(siemens))
        times_s = np.union1d(self._times_s, edges_s)
        wander = self._depth * (self._common + self._drift()) / math.sqrt(2)
        smooth = self._conditions.wandering_share + wander
        total = siemens * np.interp(times_s, self._times_s, smooth) + np.interp(times_s, edges_s, appliances)
        lagging = np.maximum(-total.imag, 0) * (LAG_RADIANS + 1 / LAG_RADIANS)
        resistive = np.maximum(total.real - lagging / (1 + LAG_RADIANS**2), 0)
        pulsed = self._rectifiers * abs(siemens) * self._rng.uniform(0.7, 1.3) * (1 + 0.1 * self._drift())
        shift = np.angle(volts) / (2 * math.pi) + self._rng.uniform(-0.01, 0.03)
        fast_resistive, fast_lagging = split_siemens(abs(siemens) * self._flutter_angle)

        def conductances(time_s: Array) -> list[Array]:
            pulses = signals.periodic(self._pulse, self._cycles(time_s), shift)
            pulses *= np.interp(time_s, self._times_s, pulsed) * self._rectifier_level(time_s)
            fast = flutter(time_s) * fade_in(time_s)
            return [
                np.interp(time_s, times_s, resistive) + pulses + fast_resistive * fast,
                np.interp(time_s, times_s, lagging) + fast_lagging * fast,
            ]

        return conductances
