"""What every file format is reduced to: named channels, and blocks of their samples."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hifrelay.host.resample import Samples

Times = NDArray[np.float64]

BLOCK_BYTES = 1 << 22
MAX_CHANNELS = 10_000

_PREFIXES = {"": 1.0, "k": 1e3, "K": 1e3, "m": 1e-3, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "к": 1e3, "м": 1e-3}
_AMPS = ("a", "amp", "amps", "ampere", "amperes", "а", "安")  # noqa: RUF001
_VOLTS = ("v", "volt", "volts", "в", "伏")


@dataclass(frozen=True)
class Channel:
    number: int  # what `--channels` calls it: the 1-based column, or analog channel
    name: str
    unit: str = ""  # of the values in a block, so "A" where the file says "kA"
    phase: str = ""
    circuit: str = ""
    skew_s: float = 0.0  # how long after the row's time it was sampled


@dataclass(frozen=True)
class Block:
    values: Samples  # primary units; NaN where the file has no value
    times: Times | None = None  # None when the source has one rate throughout


@dataclass
class Source:
    """An opened file. `blocks(indexes)` reads those of `channels`, from the start, each time it is called."""

    path: Path
    channels: list[Channel]
    blocks: Callable[[Sequence[int]], Iterator[Block]]
    locate: Callable[[int], str]  # words the place of a 0-based sample, for a message
    rate_hz: float | None = None  # None when blocks carry times
    line_hz: float | None = None
    time_unit_s: float | None = 1.0  # None when the file does not name the unit of its times
    tick_s: float = 0.0  # what times are rounded to, where the format says
    trigger_s: float | None = None
    slow: bool = False  # worth keeping the samples rather than reading them twice
    block_count: int = 1  # about how many blocks it has, for showing progress
    notes: list[str] = field(default_factory=list)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)


def base_unit(unit: str) -> tuple[str, float]:
    """`kA` gives `("A", 1000)`. A unit that is neither amps nor volts stays as it is."""
    for prefix, scale in _PREFIXES.items():
        if unit.startswith(prefix):
            rest = unit[len(prefix) :].lower()
            if rest in _AMPS or rest in _VOLTS:
                return "A" if rest in _AMPS else "V", scale
    return unit, 1.0
