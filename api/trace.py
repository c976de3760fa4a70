"""What a report shows of one record, gathered in bounded memory while the relay runs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hifrelay.codegen.classifiers import VOTE_ONE
from hifrelay.codegen.layout import LEVELS
from hifrelay.codegen.model import Model
from hifrelay.host.events import Event
from hifrelay.host.stimulus import Stimulus

EXCERPT_S = 1.0
AFTER_EVENT_S = 0.3
OVERVIEW_BINS = 900


@dataclass(frozen=True)
class Trace:
    """An excerpt around the first of the gravest events, or else the start of the record."""

    start_s: float
    rate_hz: float
    cycle_samples: float
    waves: dict[str, NDArray[np.float32]]  # by role, in amps and volts, as the relay was given them
    step_s: NDArray[np.float64]  # the times of the classified steps
    votes: NDArray[np.float64]  # [step, class], from 0 to 1
    verdicts: NDArray[np.uint8]
    fired: NDArray[np.uint16]  # [step, member]
    gravity: int  # 0 without events, else one more than the index of the gravest level
    duration_s: float  # of the whole record
    peaks_a: dict[str, NDArray[np.float32]]  # of each phase in equal bins of the whole record; NaN in a gap

    @property
    def end_s(self) -> float:
        return self.start_s + len(next(iter(self.waves.values()))) / self.rate_hz


def gravity(event: Event) -> int:
    return 1 + LEVELS.index(event.level)


def is_phase_current(role: str) -> bool:
    return role.startswith("i") and not role.startswith("in")


def unwrapped_frames(decisions: NDArray[np.void], taken: int) -> NDArray[np.int64]:
    """The device's count wraps after two days at 24 kHz. `taken` frames came before these decisions."""
    return taken + (decisions["frame"].astype(np.int64) - taken) % (1 << 32)


class Tracer:
    def __init__(self, model: Model, duration_s: float) -> None:
        assert model.front_end
        self._roles, self._rate_hz = model.front_end.channels, model.front_end.rate_hz
        self._duration_s, self._window = duration_s, round(EXCERPT_S * self._rate_hz)
        bins = min(OVERVIEW_BINS, math.ceil(duration_s * 25))  # two cycles or more in each
        self._peaks_a = {
            role: np.full(bins, np.nan, np.float32) for role in filter(is_phase_current, self._roles)
        }
        self._gravity = 0
        self._wanted_end: int | None = self._window  # the frame at which the excerpt is complete
        self._excerpt: tuple[Stimulus, NDArray[np.int16], NDArray[np.void], int, float] | None = None

    def feed(
        self,
        piece: Stimulus,
        decisions: NDArray[np.void],
        events: Sequence[Event],
        taken: int = 0,
        start_s: float = 0.0,
    ) -> None:
        """`taken` frames of the stretch that begins at `start_s` came before this piece."""
        self._add_peaks(piece, start_s + taken / self._rate_hz)
        frames, steps = piece.frames, decisions[decisions["classified"] > 0]
        if taken:
            frames, steps = np.concatenate([self._frames, frames]), np.concatenate([self._steps, steps])
        elif self._excerpt:
            self._wanted_end = None  # an excerpt never spans a break
        if (chief := max(events, key=gravity, default=None)) and gravity(chief) > self._gravity:
            self._gravity = gravity(chief)
            self._wanted_end = max(
                round((chief.time_s - start_s + AFTER_EVENT_S) * self._rate_hz), self._window
            )
        total = taken + len(piece.frames)
        first = total - len(frames)
        at = unwrapped_frames(steps, first)
        if self._wanted_end is not None:
            end = min(self._wanted_end, total)
            start = max(end - self._window, first)
            shown = frames[start - first : end - first].copy(), steps[(at > start) & (at <= end)]
            self._excerpt = (piece, *shown, start, start_s)
            if end == self._wanted_end:
                self._wanted_end = None
        self._frames: NDArray[np.int16] = frames[-self._window :]
        self._steps: NDArray[np.void] = steps[at > total - self._window]

    def _add_peaks(self, piece: Stimulus, start_s: float) -> None:
        for role, peaks_a in self._peaks_a.items():
            per_bin = self._duration_s * self._rate_hz / len(peaks_a)
            first = start_s * self._rate_hz
            bins = np.arange(first // per_bin, (first + len(piece.frames) - 1) // per_bin + 1)
            edges = np.clip(np.ceil(bins * per_bin - first), 0, len(piece.frames) - 1).astype(int)
            counts = np.abs(piece.frames[:, self._roles.index(role)], dtype=np.float32)
            found_a = np.maximum.reduceat(counts, edges) * (piece.ranges[role] / 32768)
            np.fmax.at(peaks_a, np.minimum(bins, len(peaks_a) - 1).astype(int), found_a)

    def trace(self) -> Trace | None:
        if self._excerpt is None:
            return None
        piece, frames, steps, start, start_s = self._excerpt
        waves = {
            role: frames[:, column] * np.float32(piece.ranges[role] / 32768)
            for column, role in enumerate(self._roles)
            # The relay too turns to the sum of the phases when a high-gain residual input clips.
            if role in piece.ranges and (role != "in" or np.abs(frames[:, column], dtype=int).max() < 28672)
        }
        return Trace(
            start_s + start / self._rate_hz,
            self._rate_hz,
            int(piece.config["period"]) / 65536,
            waves,
            start_s + unwrapped_frames(steps, start) / self._rate_hz,
            steps["votes"] / VOTE_ONE,
            steps["verdict"],
            steps["fired"],
            self._gravity,
            self._duration_s,
            self._peaks_a,
        )
