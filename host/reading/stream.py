"""From a file to evenly sampled channels by role, whole or a chunk at a time."""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.host.reading.arrays import array_source
from hifrelay.host.reading.formats import open_source
from hifrelay.host.reading.line import choose_line_hz, measure_line_hz
from hifrelay.host.reading.mending import filled, onto_grid
from hifrelay.host.reading.options import DEFAULT_OPTIONS, ReadOptions
from hifrelay.host.reading.ratios import with_ratios
from hifrelay.host.reading.roles import assign_roles
from hifrelay.host.reading.source import Block, Source
from hifrelay.host.reading.stretches import Cursor, usable_runs
from hifrelay.host.reading.survey import Survey
from hifrelay.host.reading.timeline import Run
from hifrelay.host.recording import Recording
from hifrelay.host.resample import Samples, delay_chunks, resample_chunks

MAX_SKEW_S = 0.02
MAX_LOADED_VALUES = 1 << 30


class RecordingFile:
    """An open recording. Its samples stay on disk until a stretch is read."""

    def __init__(self, survey: Survey, roles: list[str], options: ReadOptions) -> None:
        source = survey.source
        self.path, self.name, self.notes = source.path, source.path.stem, source.notes
        self.rate_hz, self.duration_s, self.trigger_s = survey.rate_hz, survey.duration_s, source.trigger_s
        self.line_hz = choose_line_hz(source, options, survey.measure_line_hz()) if survey.runs else 0.0
        runs, self._rows = usable_runs(survey, dict(enumerate(roles)), options.required, self.line_hz)
        self.roles = tuple(roles[row] for row in self._rows)
        self.peaks = {roles[row]: survey.tallies[row].peak for row in self._rows}
        self.stretches = [Stretch(self, run) for run in runs]
        self._survey = survey
        self._cursor = Cursor(survey, with_times=not all(run.even for run in runs))
        self._skews_s = [source.channels[survey.indexes[row]].skew_s for row in self._rows]
        if max(map(abs, self._skews_s)) > MAX_SKEW_S:
            raise InputError(
                f"{self.path}: skew: more than {MAX_SKEW_S * 1e6:.0f} µs, which is a whole cycle"
            )

    def stretch_at(self, time_s: float | None) -> "Stretch":
        """The only stretch, or else the one that holds `time_s`."""
        for stretch in self.stretches:
            holds = time_s is not None and 0 <= time_s - stretch.start_s < stretch.duration_s
            if holds or len(self.stretches) == 1:
                return stretch
        first = self.stretches[0]
        raise InputError(
            f"{self.path}: time: the waveform breaks off at {first.start_s + first.duration_s:.4f} s "
            f"and is in {len(self.stretches)} parts; "
            "`replay` takes them all, and a label list picks one with onset_s"
        )

    def _samples(self, run: Run) -> Iterator[Samples]:
        share = (run.stop - run.start) / self._survey.samples
        blocks = self._survey.with_progress(self._cursor.rows(run.start, run.stop), "Streaming", share)
        if len(self._rows) < len(self._survey.indexes):
            blocks = (Block(block.values[self._rows], block.times) for block in blocks)
        chunks = (block.values for block in blocks) if run.even else onto_grid(blocks, run)
        if not run.even or any(self._survey.tallies[row].missing for row in self._rows):
            chunks = filled(chunks, run.grid_hz / self.line_hz)
        if any(self._skews_s):
            chunks = delay_chunks(chunks, [skew_s * run.grid_hz for skew_s in self._skews_s])
        return chunks


@dataclass(frozen=True)
class Stretch:
    """An unbroken part of a recording. Most files are one; a relay must start afresh on each."""

    file: RecordingFile
    _run: Run

    @property
    def start_s(self) -> float:
        """From the file's first sample."""
        return self._run.start_s

    @property
    def duration_s(self) -> float:
        return self._run.samples / self._run.grid_hz

    def chunks(self, rate_hz: float) -> Iterator[dict[str, NDArray[np.float32]]]:
        """Successive pieces at `rate_hz`, by role, in primary amps and volts."""
        for chunk in resample_chunks(self.file._samples(self._run), self._run.grid_hz, rate_hz):
            yield dict(zip(self.file.roles, chunk, strict=True))

    def load(self) -> Recording:
        """All of it, at its own rate."""
        file, run = self.file, self._run
        if run.samples * len(file.roles) > MAX_LOADED_VALUES:
            raise InputError(f"{file.path}: over the 4 GiB limit for one record in memory; `replay` has none")
        values = np.empty((len(file.roles), run.samples), np.float32)
        done = 0
        for chunk in file._samples(run):
            values[:, done : done + chunk.shape[1]] = chunk
            done += chunk.shape[1]
        return Recording(dict(zip(file.roles, values, strict=True)), run.grid_hz, file.line_hz, file.name)


def open_recording(
    path: Path | str, options: ReadOptions = DEFAULT_OPTIONS
) -> AbstractContextManager[RecordingFile]:
    """Check a file from end to end, in bounded memory, and offer its samples."""
    return _checked(open_source(Path(path), options), options)


def open_samples(
    channels: Mapping[str, NDArray], options: ReadOptions, name: str = "samples"
) -> AbstractContextManager[RecordingFile]:
    """Arrays by name get the same checks and mending as a file's channels."""
    return _checked(array_source(Path(name), channels, options), options)


@contextmanager
def _checked(source: Source, options: ReadOptions) -> Iterator[RecordingFile]:
    roles = assign_roles(source, options)
    if roles.problem:
        raise InputError(f"{source.path}: {roles.problem}{_line_problem(source, options)}")
    source = with_ratios(source, roles.indexes, roles.ratios)
    with closing(Survey(source, list(roles.indexes.values()))) as survey:
        yield RecordingFile(survey, list(roles.indexes), options)


def read_recording(path: Path | str, options: ReadOptions = DEFAULT_OPTIONS) -> Recording:
    """A whole file at its own rate. Of a COMTRADE record in several parts, the part with the trigger."""
    with open_recording(path, options) as file:
        return file.stretch_at(file.trigger_s).load()


def _line_problem(source: Source, options: ReadOptions) -> str:
    """A wrong line frequency, so that one message asks for all that is needed."""
    if not source.line_hz or not source.rate_hz:
        return ""
    measured_hz = measure_line_hz(islice(source.blocks(range(len(source.channels))), 1), source.rate_hz)
    try:
        choose_line_hz(source, options, measured_hz)
    except InputError as error:
        return ". Also," + str(error).removeprefix(f"{source.path}:")
    return ""
