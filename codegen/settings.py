"""Relay settings in primary amps and seconds, and their integer form."""

import math
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
from pydantic import Field, ValidationError, field_validator

from hifrelay.base.errors import InputError, invalid_file
from hifrelay.base.schema import Schema, read_toml
from hifrelay.codegen.features import FrontEnd
from hifrelay.codegen.layout import CURVE_POINTS, CURVE_STEPS_PER_OCTAVE, SETTINGS, SETTINGS_DTYPE

VERSION = 1
CURRENT_UNITS_AT_FULL_SCALE = 32768 * 256

# k, c and alpha of t = multiplier * (k / (M^alpha - 1) + c), from IEC 60255-151 and IEEE C37.112.
CURVES = {
    "iec-standard": (0.14, 0.0, 0.02),
    "iec-very": (13.5, 0.0, 1.0),
    "iec-extremely": (80.0, 0.0, 2.0),
    "ieee-moderately": (0.0515, 0.114, 0.02),
    "ieee-very": (19.61, 0.491, 2.0),
    "ieee-extremely": (28.2, 0.1217, 2.0),
}

# By sensitivity: the vote for an arc that picks up, and the unanimous cycles that make an alarm.
_DIAL = {
    1: (0.80, 40),
    2: (0.72, 30),
    3: (0.65, 22),
    4: (0.58, 16),
    5: (0.50, 12),
    6: (0.44, 9),
    7: (0.38, 7),
    8: (0.32, 5),
    9: (0.26, 3),
    10: (0.20, 2),
}
SENSITIVITIES = tuple(_DIAL)
# The C knows each choice by its place here.
ArcTrip = Literal["never", "downed-conductor", "always"]
DifferentialTrip = Literal["never", "classifier", "restraint", "either"]


class Inputs(Schema):
    """The wiring. What is left out is as the model was trained."""

    full_scale_a: float | None = Field(None, ge=1, le=1e7)
    residual_full_scale_a: float | None = Field(None, gt=0, le=1e7)  # set it if the input is wired
    line_hz: float | None = Field(None, ge=45, le=65)


class Arcing(Schema):
    least_current_a: float = Field(0.5, ge=0.001, le=1000)
    trip: ArcTrip = "never"
    coordination_delay_s: float = Field(2.0, ge=0, le=3600)
    least_pulse_a: float = Field(10.0, ge=0.01, le=10_000)
    pulses_to_alarm: int = Field(3, ge=1, le=255)
    pulse_reset_s: float = Field(10.0, ge=0.1, le=3600)


class Overcurrent(Schema):
    """A pickup of "auto" follows the load, so that no healthy feeder trips under default settings."""

    fault_change_a: float = Field(100.0, ge=0.1, le=1e6)
    instantaneous_a: float | Literal["auto", "off"] = "auto"
    instantaneous_delay_s: float = Field(0.0, ge=0, le=60)
    pickup_a: float | Literal["auto", "off"] = "auto"
    curve: str = "iec-very"
    time_multiplier: float = Field(0.2, ge=0.01, le=15)
    inrush_restraint_percent: float = Field(15.0, ge=0, le=100)

    @field_validator("instantaneous_a", "pickup_a", mode="before")
    @classmethod
    def _amps_or_word(cls, value: Any) -> Any:
        if isinstance(value, str) and value.lower() in ("auto", "off"):
            return value.lower()
        if isinstance(value, bool) or not isinstance(value, int | float) or not 0.1 <= value <= 1e6:
            raise ValueError('expected amps from 0.1 to 1e6, "auto" or "off"')
        return value

    @field_validator("curve")
    @classmethod
    def _known_curve(cls, value: str) -> str:
        if value.lower() not in CURVES:
            raise ValueError(f"expected one of {', '.join(CURVES)}")
        return value.lower()


class Differential(Schema):
    """For a model of a line's two ends. The restraint is the sum of their rms currents."""

    trip: DifferentialTrip = "classifier"
    pickup_a: float = Field(5.0, ge=0.01, le=1e5)
    slope_percent: float = Field(20.0, ge=0, le=100)
    knee_a: float = Field(200.0, ge=0, le=1e6)
    high_slope_percent: float = Field(50.0, ge=0, le=100)
    restraint_cycles: float = Field(0.5, ge=0.25, le=60)


class Settings(Schema):
    version: int = VERSION
    sensitivity: int = Field(5, ge=1, le=10)
    inputs: Inputs = Field(default_factory=Inputs)
    arcing: Arcing = Field(default_factory=Arcing)
    overcurrent: Overcurrent = Field(default_factory=Overcurrent)
    differential: Differential = Field(default_factory=Differential)

    @field_validator("version")
    @classmethod
    def _readable(cls, value: int) -> int:
        if value != VERSION:
            raise ValueError(f"this hifrelay reads settings of version {VERSION}, not {value}")
        return value


def load_settings(path: Path | str | None = None) -> Settings:
    """Read a settings file, or give the defaults."""
    try:
        # Strictly, or `sensitivity = true` would mean the lowest sensitivity.
        return Settings.model_validate(read_toml(Path(path)) if path else {}, strict=True)
    except ValidationError as error:
        raise invalid_file(str(path), error) from None


def lower_settings(settings: Settings, front_end: FrontEnd | None) -> np.void:
    """The `hif_settings` struct. Currents become the peak of a sine, in 1/256 count."""
    front_end = front_end or FrontEnd()
    inputs, arcing, overcurrent = settings.inputs, settings.arcing, settings.overcurrent
    full_scale_a = inputs.full_scale_a or front_end.full_scale_a
    unit_a = full_scale_a / CURRENT_UNITS_AT_FULL_SCALE
    residual_a = inputs.residual_full_scale_a if "in" in front_end.channels else None
    if residual_a and not full_scale_a / 4096 <= residual_a <= full_scale_a:
        raise InputError("settings: inputs.residual_full_scale_a: must be 1/4096 to 1 times full_scale_a")

    def peak(rms_a: float) -> float:
        return rms_a * math.sqrt(2) / unit_a

    def pickup(name: str, auto_a: float) -> float:
        value = getattr(overcurrent, name)
        if not isinstance(value, str) and value * math.sqrt(2) > 4 * full_scale_a:
            raise InputError(
                f"settings: overcurrent.{name}: {value:g} A cannot be measured at a full scale of "
                f"{full_scale_a:g} A; raise inputs.full_scale_a"
            )
        # Zero is off, so no current may round to it.
        return 0 if value == "off" else max(peak(auto_a if value == "auto" else value), 1)

    trained_step_a = 2 * front_end.full_scale_a / 2**front_end.adc_bits
    values = {
        "period": front_end.rate_hz / (inputs.line_hz or front_end.line_hz) * 65536,
        "amp_log2": math.log2(unit_a) * 4096,
        # Rounding to the ADC's step leaves about 0.03 step in a one-cycle phasor. A cleaner recording
        # is held to the same floor, so that it looks like the data that the model knows.
        "noise_floor": 0.03 * max(trained_step_a / unit_a, 256),
        "residual_gain": (residual_a or 0) / full_scale_a * 65536,
        "least_load": peak(5.0),
        "arc_least": peak(arcing.least_current_a),
        **_dial_values(settings.sensitivity),
        "arc_trip": get_args(ArcTrip).index(arcing.trip),
        "arc_trip_delay": arcing.coordination_delay_s * front_end.rate_hz,
        "pulse_least": arcing.least_pulse_a / unit_a,
        "pulse_count": arcing.pulses_to_alarm,
        "pulse_reset": arcing.pulse_reset_s * front_end.rate_hz,
        "fault_least": peak(overcurrent.fault_change_a),
        "instant_pickup": pickup("instantaneous_a", 1200.0),
        "instant_load_ratio": 6 * 256 * (overcurrent.instantaneous_a == "auto"),
        "instant_delay": overcurrent.instantaneous_delay_s * front_end.rate_hz,
        "inverse_pickup": pickup("pickup_a", 400.0),
        "inverse_load_ratio": 2 * 256 * (overcurrent.pickup_a == "auto"),
        "inrush_ratio": overcurrent.inrush_restraint_percent / 100 * 256,
        "differential_trip": get_args(DifferentialTrip).index(settings.differential.trip),
        "differential_pickup": peak(settings.differential.pickup_a),
        "restraint_slope": settings.differential.slope_percent / 100 * 32768,
        "restraint_steps": 4 * settings.differential.restraint_cycles,
        "restraint_knee": peak(settings.differential.knee_a),
        "restraint_high_slope": settings.differential.high_slope_percent / 100 * 32768,
        "curve": _curve_travel(overcurrent, front_end.rate_hz),
    }
    config = np.zeros((), SETTINGS_DTYPE)
    for member in SETTINGS:
        assert member.limits
        low, high = member.limits  # np.clip costs several times as much, and this runs for each record
        config[member.name] = np.minimum(np.maximum(np.rint(values[member.name]), low), high)
    return config[()]  # type: ignore[return-value]


def _dial_values(sensitivity: int) -> dict[str, int]:
    vote, alarm_cycles = _DIAL[sensitivity]
    return {
        "arc_vote": round(vote * 32768),
        "arc_alarm": alarm_cycles * 256,
    }


def with_sensitivity(config: np.void, sensitivity: int) -> np.void:
    changed = config.copy()
    for name, value in _dial_values(sensitivity).items():
        changed[name] = value
    return changed


def _curve_travel(overcurrent: Overcurrent, rate_hz: int) -> np.ndarray:
    """1/t over log2(M): unlike 1/t it is smooth at pickup, so a short table interpolates well."""
    k, c, alpha = CURVES[overcurrent.curve]
    octaves = np.maximum(np.arange(CURVE_POINTS) / CURVE_STEPS_PER_OCTAVE, 1e-6)
    seconds = overcurrent.time_multiplier * (k / np.expm1(alpha * octaves * math.log(2)) + c)
    return 2.0**36 / (seconds * rate_hz * octaves)
