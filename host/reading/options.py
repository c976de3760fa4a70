"""What the user adds to, or corrects in, a file."""

from dataclasses import dataclass

from hifrelay.base.errors import InputError
from hifrelay.host.recording import PHASE_CURRENTS

MAX_RATE_HZ = 1e8
LINE_RANGE_HZ = (10, 1000)


@dataclass(frozen=True)
class ReadOptions:
    """`--channels`, `--rate` and `--line-hz`, and the roles that the caller cannot do without."""

    channels: str | None = None
    rate_hz: float | None = None
    line_hz: float | None = None
    required: tuple[str, ...] = PHASE_CURRENTS

    def __post_init__(self) -> None:
        if self.rate_hz is not None and not 0 < self.rate_hz <= MAX_RATE_HZ:
            raise InputError(f"--rate: {self.rate_hz:g} is not a sample rate above 0 and up to 100 MHz")
        lowest, highest = LINE_RANGE_HZ
        if self.line_hz is not None and not lowest <= self.line_hz <= highest:
            raise InputError(f"--line-hz: {self.line_hz:g} is not between {lowest} and {highest} Hz")


DEFAULT_OPTIONS = ReadOptions()
