"""What a front end, a feature and a feature set are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from hifrelay.base.schema import Schema

LOG2_STEPS = 16  # a logarithmic feature counts sixteenths of an octave


class FrontEnd(Schema):
    """The measurement that a model was trained for. A sample of 32768 is full scale, whatever the bits."""

    rate_hz: int = Field(24_000, ge=4_000, le=200_000)
    line_hz: float = Field(50.0, ge=45, le=65)  # where frequency tracking starts
    channels: tuple[str, ...] = Field(("ia", "ib", "ic"), min_length=1, max_length=9)
    full_scale_a: float = Field(1500.0, gt=0, le=1e7)
    adc_bits: int = Field(12, ge=8, le=16)
    residual_full_scale_a: float | None = Field(None, gt=0, le=1e7)
    full_scale_v: float | None = Field(None, gt=0, le=1e8)


class Feature(Schema):
    """An integer that stands for `integer * scale`, or for 2 to that power. `levels` make it nominal."""

    name: str = Field(min_length=1)
    unit: str = ""
    description: str = ""
    encoding: Literal["linear", "log2"] = "linear"
    scale: float = Field(1.0, gt=0)
    levels: tuple[str, ...] = ()

    def physical(self, value: float) -> float:
        scaled = value * self.scale
        return 2.0 ** min(scaled, 1000.0) if self.encoding == "log2" else scaled


def log_feature(name: str, unit: str, description: str) -> Feature:
    return Feature(name=name, unit=unit, description=description, encoding="log2", scale=1 / LOG2_STEPS)


@dataclass(frozen=True)
class FeatureSet:
    """C that turns frames into features, and C that turns votes into events.

    `extractor` and `supervisor` name headers in `firmware/core`; hif_relay.c says what they must define.
    A model may keep any subset of the features that `offered` lists, and only those are compiled.
    """

    extractor: str
    supervisor: str
    roles: tuple[str, ...] = ()  # the channels that a recording must have
    optional_roles: tuple[tuple[str, ...], ...] = ()  # groups of channels, used when the data has them
    rate_hz: int = 24_000
    max_rate_hz: int = 200_000
    offered: Callable[[FrontEnd], Sequence[Feature]] | None = None  # None: the columns of a table
    computable: Sequence[Feature] = ()  # every feature that the extractor's C names
    # Further C files by name, for a model's front end and the features that it keeps.
    generated: Callable[[FrontEnd, Sequence[Feature]], dict[str, str]] | None = None
    # What `evaluate` adds to the scores of the verdicts, for a supervisor that alarms or trips.
    scores: Literal["events", "trips", "differential"] | None = None
    # Whether the extractor marks the steps of a disturbance as active. If not, each step stands alone.
    finds_disturbances: bool = True
    # A feature that can show an event too faint to be active, and the physical value above which it does.
    faint_sign: tuple[str, float] | None = None

    def check(self, front_end: FrontEnd | None, features: Sequence[Feature]) -> None:
        if (front_end is None) != (self.offered is None):
            raise ValueError("front_end: only a table model goes without one, and it must")
        if len({feature.name for feature in features}) < len(features):
            raise ValueError("features: a name is repeated")
        if front_end is None or self.offered is None:
            return
        if front_end.channels != self.channels_for(front_end.channels):
            raise ValueError(
                f"front_end.channels: expected {', '.join(self.channels_for(front_end.channels))}"
            )
        if front_end.rate_hz > self.max_rate_hz:
            raise ValueError(f"front_end.rate_hz: these features work up to {self.max_rate_hz} Hz")
        if "va" in front_end.channels and front_end.full_scale_v is None:
            raise ValueError("front_end.full_scale_v: needed with voltage channels")
        known = {feature.name for feature in self.offered(front_end)}
        for feature in features:
            if feature.name not in known:
                raise ValueError(f"features: {feature.name!r} is not in this feature set")

    def channels_for(self, available: Sequence[str]) -> tuple[str, ...]:
        """The channels of a frame, in order, for data that has the `available` roles."""
        return sum((group for group in self.optional_roles if set(group) <= set(available)), self.roles)
