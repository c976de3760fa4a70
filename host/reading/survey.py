"""One pass over a file, to learn what must be known before any sample is used."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.base.progress import track
from hifrelay.host.reading.line import measure_line_hz
from hifrelay.host.reading.options import MAX_RATE_HZ
from hifrelay.host.reading.source import Block, Source
from hifrelay.host.reading.spool import Spool
from hifrelay.host.reading.timeline import LOWEST_RATE_HZ, Run, Timeline, find_time_unit

LARGEST_VALUE = 1e30  # oscilloscopes write 9.9e37 for a sample that is out of range
LEAST_RATE_HZ = 1e-6  # of a log that can be inspected, though it holds no waveform
QUICK_BLOCKS = 50  # these take about a second, and need no progress bar


@dataclass
class Tally:
    """One channel's totals."""

    peak: float = 0.0
    missing: int = 0
    holes: list[NDArray[np.int64]] = field(default_factory=list)  # [start, stop] rows of missing values

    def add(self, row: NDArray[np.float32], start: int) -> None:
        peak = max(float(row.max()), -float(row.min()))
        if not peak < LARGEST_VALUE:
            absent = ~(np.abs(row) < LARGEST_VALUE)
            row[absent] = np.nan
            self.missing += int(absent.sum())
            self.holes.append(
                start + np.flatnonzero(np.diff(absent, prepend=False, append=False)).reshape(-1, 2)
            )
            row = row[~absent]
            peak = float(np.abs(row).max(initial=0))
        self.peak = max(self.peak, peak)


class Survey:
    """Reads the channels at `indexes` once. `blocks` then gives them again, with times in seconds."""

    def __init__(self, source: Source, indexes: Sequence[int]) -> None:
        self.source, self.indexes = source, indexes
        self.tallies = [Tally() for _ in indexes]
        self.samples = 0
        self._spool = Spool() if source.slow else None
        self._timeline: Timeline | None = None
        try:
            self._read()
            self._find_runs()
        except BaseException:
            self.close()
            raise

    def blocks(self, with_times: bool = True) -> Iterator[Block]:
        for block in self._spool.blocks(with_times) if self._spool else self.source.blocks(self.indexes):
            for row, tally in zip(block.values, self.tallies, strict=True):
                if tally.missing:
                    row[~(np.abs(row) < LARGEST_VALUE)] = np.nan
            if with_times and self._timeline and block.times is not None:
                yield Block(block.values, self._timeline.seconds(block.times))
            else:
                yield Block(block.values)

    def measure_line_hz(self) -> float | None:
        # An even rate is truer than the rounded times that it came from.
        whole = len(self.runs) == 1 and self.runs[0].even and self.runs[0].samples == self.samples
        rate_hz = self.rate_hz if whole else self.source.rate_hz
        return measure_line_hz(self.blocks(with_times=rate_hz is None), rate_hz)

    def with_progress(self, blocks: Iterable[Block], verb: str, share: float = 1.0) -> Iterable[Block]:
        """`blocks`, which are this `share` of the file, with a progress bar if they are many."""
        count = round(share * self.source.block_count)
        return track(blocks, f"{verb} {self.source.path.name}", count) if count > QUICK_BLOCKS else blocks

    def close(self) -> None:
        if self._spool:
            self._spool.close()

    def _read(self) -> None:
        source = self.source
        blocks = source.blocks(self.indexes)
        if source.rate_hz is None:
            unit_s = source.time_unit_s
            if unit_s is None:
                head = list(islice(blocks, 4))
                unit_s, blocks = find_time_unit(head), chain(head, blocks)
            self._timeline = Timeline(source, unit_s)
        for block in self.with_progress(blocks, "Reading"):
            for row, tally in zip(block.values, self.tallies, strict=True):
                tally.add(row, self.samples)
            if self._timeline and block.times is not None:
                self._timeline.add(block.times)
            if self._spool:
                self._spool.add(block)
            self.samples += block.values.shape[1]

    def _find_runs(self) -> None:
        source = self.source
        if self._timeline:
            self.runs = list(self._timeline.runs())
            longest = max(self.runs, key=lambda run: run.stop - run.start, default=None)
            span_s = self._timeline.duration_s
            if self.samples < 2:
                raise InputError(f"{source.path}: one sample is not a recording")
            self.rate_hz = longest.rate_hz if longest else (self.samples - 1) / span_s
            self.duration_s = span_s + 1 / self.rate_hz
        else:
            assert source.rate_hz
            self.rate_hz = rate_hz = source.rate_hz
            self.duration_s = self.samples / rate_hz
            whole = Run(0, self.samples, 0.0, (self.samples - 1) / rate_hz, rate_hz, True, rate_hz)
            self.runs = [whole] if rate_hz >= LOWEST_RATE_HZ else []
        for rate_hz in (self.rate_hz, *(run.rate_hz for run in self.runs)):
            if not LEAST_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
                raise InputError(
                    f"{source.path}: sample rate: {rate_hz:g} Hz is outside 1 µHz to 100 MHz; "
                    "if the file's rate or time unit is wrong, give --rate"
                )
