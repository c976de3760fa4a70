"""What a file holds, even when it cannot be replayed as it stands."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.host.reading.formats import open_source
from hifrelay.host.reading.line import choose_line_hz, nearest_nominal_hz
from hifrelay.host.reading.options import DEFAULT_OPTIONS, ReadOptions
from hifrelay.host.reading.ratios import with_ratios
from hifrelay.host.reading.roles import assign_roles, channels_option
from hifrelay.host.reading.stretches import usable_runs
from hifrelay.host.reading.survey import Survey


@dataclass(frozen=True)
class ChannelSummary:
    number: int
    name: str
    unit: str
    role: str | None
    rms: float | None  # primary, over the values that are present
    peak: float
    missing: int


@dataclass(frozen=True)
class Span:
    start_s: float
    end_s: float
    rate_hz: float


@dataclass(frozen=True)
class Summary:
    path: str
    samples: int
    rate_hz: float  # of the longest stretch
    line_hz: float | None
    duration_s: float
    stretches: list[Span]
    channels: list[ChannelSummary]
    candidates: list[str]  # a `--channels` value for each set of currents
    problems: list[str]  # what would stop a replay
    notes: list[str]


def inspect_recording(path: Path | str, options: ReadOptions = DEFAULT_OPTIONS) -> Summary:
    source = open_source(Path(path), options)
    roles = assign_roles(source, options)
    source = with_ratios(source, roles.indexes, roles.ratios)
    role_of = {index: role for role, index in roles.indexes.items()}
    problems = [roles.problem] if roles.problem else []
    with closing(Survey(source, range(len(source.channels)))) as survey:
        squares = np.zeros(len(source.channels))
        for block in survey.with_progress(survey.blocks(with_times=False), "Measuring"):
            squares += np.nansum(np.square(block.values, dtype=np.float64), axis=1)
        measured_hz = survey.measure_line_hz()
        line_hz, runs = nearest_nominal_hz(measured_hz), survey.runs
        try:
            line_hz = choose_line_hz(source, options, measured_hz)
            runs, _ = usable_runs(survey, role_of, options.required, line_hz)
        except InputError as error:
            problems.append(str(error).removeprefix(f"{source.path}: "))

    channels = [
        ChannelSummary(
            channel.number,
            channel.name or f"column {channel.number}",
            channel.unit or {"i": "A", "v": "V"}.get(role_of.get(index, " ")[0], ""),
            role_of.get(index),
            float(np.sqrt(total / present)) if (present := survey.samples - tally.missing) else None,
            tally.peak,
            tally.missing,
        )
        for index, (channel, tally, total) in enumerate(
            zip(source.channels, survey.tallies, squares, strict=True)
        )
    ]
    return Summary(
        str(source.path),
        survey.samples,
        survey.rate_hz,
        line_hz,
        survey.duration_s,
        [Span(run.start_s, run.end_s, run.rate_hz) for run in runs],
        channels,
        [channels_option(source.channels, circuit) for circuit in roles.circuits],
        problems,
        source.notes,
    )
