"""Cuts a file into the runs of rows that hold a usable waveform."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.host.reading.mending import LONGEST_FILL_CYCLES
from hifrelay.host.reading.source import Block
from hifrelay.host.reading.survey import Survey, Tally
from hifrelay.host.reading.timeline import LOWEST_RATE_HZ, Run

MOST_MISSING = 0.4  # of a channel's values; beyond this there is too little to fill from
NOTED_BREAKS = 5


class Cursor:
    """Gives ranges of rows. Ranges taken in order cost one pass over the file in all."""

    def __init__(self, survey: Survey, with_times: bool) -> None:
        self._survey, self._with_times = survey, with_times
        self._parked: tuple[int, list[Block], Iterator[Block]] | None = None

    def rows(self, start: int, stop: int) -> Iterator[Block]:
        parked, self._parked = self._parked, None
        if parked is None or parked[0] > start:
            parked = 0, [], self._survey.blocks(self._with_times)
        seen, held, blocks = parked
        for block in chain(held, blocks):
            count = block.values.shape[1]
            span = slice(max(start - seen, 0), stop - seen)
            if seen + count > start:
                yield Block(block.values[:, span], None if block.times is None else block.times[span])
            if seen + count >= stop:
                self._parked = seen, [block], blocks
                return
            seen += count


def usable_runs(
    survey: Survey, roles: Mapping[int, str], required: Sequence[str], line_hz: float
) -> tuple[list[Run], list[int]]:
    """The runs, and which of the surveyed channels in `roles` have values throughout them."""
    source = survey.source
    if not survey.runs:
        raise InputError(
            f"{source.path}: sample rate: {survey.rate_hz:g} Hz is too slow for a waveform, "
            f"which needs about {LOWEST_RATE_HZ + 10:g} Hz; "
            "if the file's rate or time unit is wrong, give --rate"
        )
    needed = [row for row, role in roles.items() if role in required]
    holes = [_merged(tally) for tally in survey.tallies]
    cursor = Cursor(survey, with_times=True)
    runs = []
    for run in survey.runs:
        start = run.start
        breaks = [hole for row in needed for hole in _long(holes[row], run, line_hz).tolist()]
        for first, last in sorted([*breaks, [run.stop, run.stop]]):
            if first - start > 1:
                runs.append(_part(run, start, first, cursor))
            start = max(start, last)
    if len(runs) > 1:
        runs = [run for run in runs if run.end_s - run.start_s >= 1 / line_hz] or runs[:1]

    kept = []
    for row, role in roles.items():
        tally = survey.tallies[row]
        inside = sum(int(np.diff(_within(holes[row], run)).sum()) for run in runs)
        sparse = inside > MOST_MISSING * sum(run.stop - run.start for run in runs)
        if row in needed and tally.missing and (sparse or not runs):
            name = source.channels[survey.indexes[row]].name or role
            raise InputError(
                f"{source.locate(int(holes[row][0, 0]))}: {name}: "
                f"{tally.missing} of {survey.samples} values are missing"
            )
        if row not in needed and (sparse or any(len(_long(holes[row], run, line_hz)) for run in runs)):
            source.note(f"{role} was left out: {tally.missing} of its values are missing")
            continue
        kept.append(row)
        if inside:
            source.note(f"{role}: {inside} missing values were filled in from the wave around them")
    if not runs:
        raise InputError(f"{source.path}: one sample is not a recording")
    if uneven := next((run for run in runs if not run.even), None):
        source.note(f"the time steps are uneven; the samples were interpolated to {uneven.grid_hz:g} Hz")
    _note_breaks(survey, runs)
    return runs, kept


def _merged(tally: Tally) -> NDArray[np.int64]:
    """A hole that spans two blocks is one hole."""
    edges, counts = np.unique(np.concatenate([np.empty((0, 2), np.int64), *tally.holes]), return_counts=True)
    return edges[counts == 1].reshape(-1, 2)


def _within(holes: NDArray[np.int64], run: Run) -> NDArray[np.int64]:
    """The parts of these ordered holes that lie in the run."""
    first, last = np.searchsorted(holes.ravel(), (run.start, run.stop))
    return np.clip(holes[first // 2 : (last + 1) // 2], run.start, run.stop)


def _long(holes: NDArray[np.int64], run: Run, line_hz: float) -> NDArray[np.int64]:
    inside = _within(holes, run)
    return inside[inside[:, 1] - inside[:, 0] > LONGEST_FILL_CYCLES * run.rate_hz / line_hz]


def _part(run: Run, start: int, stop: int, cursor: Cursor) -> Run:
    if (start, stop) == (run.start, run.stop):
        return run
    if run.even:
        start_s, end_s = (run.start_s + (row - run.start) / run.rate_hz for row in (start, stop - 1))
    else:
        start_s, end_s = (
            float(np.asarray(block.times)[0])
            for row in (start, stop - 1)
            for block in cursor.rows(row, row + 1)
        )
    return replace(run, start=start, stop=stop, start_s=start_s, end_s=end_s)


def _note_breaks(survey: Survey, runs: Sequence[Run]) -> None:
    ends = [(0, 0.0), *((run.stop, run.end_s) for run in runs)]
    starts = [*((run.start, run.start_s) for run in runs), (survey.samples, survey.duration_s)]
    breaks = [
        f"{end_s:.4f} to {start_s:.4f} s"
        for index, ((end, end_s), (start, start_s)) in enumerate(zip(ends, starts, strict=True))
        if start > end or 0 < index < len(runs)
    ]
    if breaks:
        more = f" and {len(breaks) - NOTED_BREAKS} more spans" if len(breaks) > NOTED_BREAKS else ""
        survey.source.note(
            f"no waveform from {', '.join(breaks[:NOTED_BREAKS])}{more}: "
            "a pause, slow sampling or missing values"
        )
