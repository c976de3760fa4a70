"""From primary currents to ADC counts: current transformer, bandwidth, noise, offset and clipping."""

import math
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field

from hifrelay.base.jit import compiled
from hifrelay.base.schema import Schema
from hifrelay.sim.circuit import Array
from hifrelay.sim.span import Positive, Share, Span, span, within

ANTI_ALIAS = 0.45  # corner of the analog filter that is solved with the circuit, as a share of the rate
VOLTAGE_HEADROOM = 2.0  # a voltage channel's range, in peaks of the phase voltage


class SensorSettings(Schema):
    rate_hz: int = Field(24_000, ge=1000, le=200_000)
    adc_bits: int = Field(16, ge=4, le=16)
    full_scale_a: float = Field(1500, ge=1e-3, le=1e6)
    voltages: bool = False
    residual_share: float = Field(0, ge=0, le=1)  # of records that have the high-gain channel `in`
    residual_full_scale_a: float = Field(100, ge=1e-3, le=1e6)
    snr_db: float | None = Field(None, ge=-20, le=200)  # white noise against each channel's pre-event rms
    effective_bits: Annotated[Span, within(4, 16)] | None = None
    impulses_per_s: Annotated[Span, within(0, 1000)] = span(0)
    impulse_size: Share = span(0.002, 0.03, log=True)  # of full scale
    gain_error: float = Field(0, ge=0, le=0.5)
    offset: float = Field(0, ge=0, le=0.5)  # of full scale
    narrow_share: float = Field(0, ge=0, le=1)  # of records that a slower recorder limits to `bandwidth_hz`
    bandwidth_hz: Annotated[Span, within(200, 100_000)] = span(450, 11_000, log=True)
    ct_knee_a: Positive | None = None  # the symmetrical rms current at which a phase CT begins to saturate
    ct_remanence: Share = span(0)  # of the knee flux
    # Drawn for each CT, as a multiple of the burden at which `ct_knee_a` holds.
    ct_burden: Positive | None = Field(None, exclude_if=lambda burden: burden is None)


@compiled
def saturate(amps: Array, flux: float, knee_a: float, radians_per_step: float) -> float:
    """Take a CT's magnetising current from `amps` in place. Flux is in knees; returns its last value."""
    gain = radians_per_step / (math.sqrt(2) * knee_a)
    for n in range(len(amps)):
        flux += gain * amps[n]
        excess = abs(flux) - 1
        if excess > 0:  # solves x + k x^2 = excess, for a magnetising current that grows as x squared
            stiffness = gain * 200 * knee_a
            beyond = (math.sqrt(1 + 4 * stiffness * excess) - 1) / (2 * stiffness)
            amps[n] -= math.copysign((excess - beyond) / gain, flux)
            flux = math.copysign(1 + beyond, flux)
    return flux


@dataclass
class _Channel:
    full_scale: float
    gain: float
    offset: float
    rng: Generator
    flux: float | None
    memory: Array
    burden: float
    noise: float = 0.0


class Sensor:
    """One drawn measuring chain. It keeps its state, so a long run may pass through it in pieces."""

    def __init__(
        self,
        settings: SensorSettings,
        rng: Generator,
        currents: list[str],
        voltages: dict[str, float],
        line_hz: float,
    ) -> None:
        """`voltages` gives each voltage role's rms value."""
        self._settings, self._radians_per_step = settings, 2 * math.pi * line_hz / settings.rate_hz
        narrow, wired = rng.random() < settings.narrow_share, rng.random() < settings.residual_share
        self.bandwidth_hz = ANTI_ALIAS * settings.rate_hz
        self._sections = np.zeros((0, 6))
        if narrow:
            from scipy.signal import butter

            self.bandwidth_hz = min(settings.bandwidth_hz.draw(rng), self.bandwidth_hz)
            self._sections = butter(
                2 * rng.integers(1, 5), self.bandwidth_hz, fs=settings.rate_hz, output="sos"
            )
        self._noise_is_filtered = narrow and rng.random() < 0.5
        bits = settings.effective_bits.draw(rng) if settings.effective_bits else settings.adc_bits
        self._noise_share = math.sqrt(max(4.0**-bits - 4.0**-settings.adc_bits, 0) / 3)
        self._impulses_per_sample = settings.impulses_per_s.draw(rng) / settings.rate_hz
        self._knee_a = settings.ct_knee_a.draw(rng) if settings.ct_knee_a else None
        self.full_scale = dict.fromkeys(currents, settings.full_scale_a)
        self.full_scale |= {
            role: float(round(VOLTAGE_HEADROOM * math.sqrt(2) * v)) for role, v in voltages.items()
        }
        if wired:
            self.full_scale["in"] = settings.residual_full_scale_a
        self._channels = {
            role: _Channel(
                full_scale,
                1 + settings.gain_error * own.uniform(-1, 1),
                settings.offset * full_scale * own.uniform(-1, 1),
                own,
                settings.ct_remanence.draw(own) * own.uniform(-1, 1) if role in currents else None,
                np.zeros((len(self._sections), 2)),
                settings.ct_burden.draw(own) if settings.ct_burden else 1.0,
            )
            for (role, full_scale), own in zip(
                self.full_scale.items(), rng.spawn(len(self.full_scale)), strict=True
            )
        }

    @property
    def noise_a(self) -> float:
        return next(iter(self._channels.values())).noise

    def calibrate(self, quiet: dict[str, Array]) -> None:
        """Set the noise levels, given whole cycles of each channel from before the event."""
        snr_db = self._settings.snr_db
        for role, channel in self._channels.items():
            relative = 0.0 if snr_db is None else math.sqrt(np.mean(quiet[role] ** 2)) * 10 ** (-snr_db / 20)
            channel.noise = math.hypot(relative, self._noise_share * channel.full_scale)

    def measure(self, primary: dict[str, Array]) -> dict[str, np.ndarray]:
        return {role: self._measure(channel, primary[role]) for role, channel in self._channels.items()}

    def _measure(self, channel: _Channel, primary: Array) -> np.ndarray:
        wave, rng = channel.gain * primary, channel.rng
        if self._knee_a and channel.flux is not None:
            channel.flux = saturate(wave, channel.flux, self._knee_a / channel.burden, self._radians_per_step)
        if self._noise_is_filtered:
            self._disturb(channel, wave, rng)
        if len(self._sections):
            from scipy.signal import sosfilt

            wave, channel.memory = sosfilt(self._sections, wave, zi=channel.memory)
        if not self._noise_is_filtered:
            self._disturb(channel, wave, rng)
        top = 1 << (self._settings.adc_bits - 1)
        wave += channel.offset
        wave *= top / channel.full_scale
        counts = np.clip(np.rint(wave, out=wave), -top, top - 1, out=wave).astype(np.float32)
        return counts * np.float32(channel.full_scale / top)

    def _disturb(self, channel: _Channel, wave: Array, rng: Generator) -> None:
        if channel.noise:
            wave += channel.noise * rng.standard_normal(len(wave), np.float32)
        for at in rng.integers(len(wave), size=rng.poisson(self._impulses_per_sample * len(wave))):
            size = self._settings.impulse_size.draw(rng) * channel.full_scale
            wave[at : at + rng.integers(1, 3)] += size if rng.random() < 0.5 else -size
