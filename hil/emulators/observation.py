"""What the emulators give back."""

from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True)
class Emulator:
    """`url` is for pyserial's `serial_for_url`."""

    url: str
    description: str


class Pins(NamedTuple):
    """The outputs just after a change. `frame` counts the frames that the ADC had sampled."""

    time_s: float
    frame: int
    trip: bool
    alarm: bool
    healthy: bool


@dataclass(frozen=True)
class Observation:
    """Times are the board's own. Only rp2040js gives the last two fields."""

    pins: list[Pins]
    resets_s: list[float]
    busy_cycles: list[int] = field(default_factory=list)  # cycles awake so far, at each frame
    stack_bytes: int | None = None
