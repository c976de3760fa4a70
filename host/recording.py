"""A waveform in primary units, and what is known to have happened in it."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import overload

import numpy as np
from numpy.typing import NDArray

PHASE_CURRENTS = ("ia", "ib", "ic")
PHASE_VOLTAGES = ("va", "vb", "vc")


@dataclass(frozen=True)
class Recording:
    """Evenly sampled channels of equal length, in primary amps and volts.

    `channels` is keyed by role: `ia`, `ib`, `ic`, and optionally `in`, `va`, `vb`, `vc`.
    `full_scale` gives, by role, the peak at which the recorder's ADC clips, where that is known.
    """

    channels: Mapping[str, NDArray[np.floating]]
    rate_hz: float
    line_hz: float
    name: str = "recording"
    full_scale: dict[str, float] = field(default_factory=dict)

    @property
    def samples(self) -> int:
        return len(next(iter(self.channels.values())))

    @property
    def duration_s(self) -> float:
        return self.samples / self.rate_hz


@dataclass(frozen=True)
class Truth:
    """What happened in a record. A user's list gives only `label`, and perhaps `group`."""

    label: str  # the class
    group: str | None = None  # records of one group stay in one fold
    kind: str | None = None  # the simulated event, which is finer than the class
    onset_s: float | None = None
    phases: str = ""
    surface: str | None = None
    arc_model: str | None = None
    fault_current_a: float | None = None  # rms through the fault, from onset to the end
    feeder: str | None = None
    location: str | None = None  # the bus of the event
    break_s: float | None = None  # when a conductor broke, which is before its arc's onset
    load_a: float | None = None  # mean rms phase current at the relay before the event
    frequency_hz: float | None = None  # the true frequency at the start
    bandwidth_hz: float | None = None  # of the recorder
    noise_a: float | None = None  # rms white noise on a phase current


@dataclass(frozen=True)
class Record:
    recording: Recording
    truth: Truth


class LazyRecords(Sequence[Record]):
    """Records that are read or simulated only when they are asked for."""

    @abstractmethod
    def _load(self, index: int, /) -> Record: ...

    @overload
    def __getitem__(self, index: int) -> Record: ...
    @overload
    def __getitem__(self, index: slice) -> list[Record]: ...
    def __getitem__(self, index: int | slice) -> Record | list[Record]:
        chosen = range(len(self))[index]
        return [*map(self._load, chosen)] if isinstance(chosen, range) else self._load(chosen)
