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
    """Times are the board's own. Only rp2040js gives the last two fields.

    `busy_cycles` and `flash_misses` are totals at each frame. On Renode a cycle is an instruction.
    """

    pins: list[Pins]
    resets_s: list[float]
    busy_cycles: list[int]
    flash_misses: list[int] = field(default_factory=list)
    stack_bytes: int | None = None
