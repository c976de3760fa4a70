"""Writes recordings as COMTRADE (IEEE C37.111-2013, FLOAT32) or as the plain CSV."""

import math
import re
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.base.files import atomic_path
from hifrelay.host.recording import Recording

BLOCK_ROWS = 1 << 18
UNKNOWN_START = datetime(2000, 1, 1)


def write_comtrade(
    recording: Recording, path: Path, *, trigger_s: float = 0.0, start: datetime | None = None
) -> Path:
    """Write a `.cfg` and its `.dat`, in primary values, and return the `.cfg`.

    `start` is the time of the first sample.
    """
    stem = path.stem if path.suffix.lower() in (".cfg", ".dat") else path.name
    suffixes = (".CFG", ".DAT") if path.suffix in (".CFG", ".DAT") else (".cfg", ".dat")
    header_path, data_path = (path.with_name(stem + suffix) for suffix in suffixes)
    _check_lengths(recording, path)
    # Timestamps have 32 bits, so beyond 71 minutes they count in larger units.
    multiplier = max(math.ceil(recording.duration_s * 1e6 / 0xFFFFFFFE), 1)
    row = np.dtype([("number", "<u4"), ("stamp", "<u4"), ("values", "<f4", (len(recording.channels),))])

    # The header is put in place last, so it never describes samples that are not there yet.
    with atomic_path(header_path) as header, atomic_path(data_path) as data, data.open("wb") as file:
        header.write_bytes(_header(recording, start or UNKNOWN_START, trigger_s, multiplier).encode())
        for first in range(0, recording.samples, BLOCK_ROWS):
            span = slice(first, min(first + BLOCK_ROWS, recording.samples))
            numbers = np.arange(span.start, span.stop)
            rows = np.zeros(len(numbers), row)
            rows["number"] = numbers + 1
            rows["stamp"] = np.round(numbers * (1e6 / multiplier / recording.rate_hz))
            for index, values in enumerate(recording.channels.values()):
                rows["values"][:, index] = values[span]
            rows.tofile(file)
    return header_path


def write_csv(recording: Recording, path: Path) -> Path:
    """Write `time,ia,ib,ic,...` in seconds, amps and volts."""
    import pyarrow
    from pyarrow import csv

    _check_lengths(recording, path)
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        file.write((",".join(["time", *map(_field, recording.channels)]) + "\n").encode())
        for first in range(0, recording.samples, BLOCK_ROWS):
            columns = [values[first : first + BLOCK_ROWS] for values in recording.channels.values()]
            times = np.round((first + np.arange(len(columns[0]))) / recording.rate_hz, 9)
            table = pyarrow.table([times, *columns], names=["time", *recording.channels])
            csv.write_csv(table, file, csv.WriteOptions(include_header=False))
    return path


def _check_lengths(recording: Recording, path: Path) -> None:
    for name, values in recording.channels.items():
        if np.shape(values) != (recording.samples,) or not recording.samples:
            raise InputError(f"{path}: {name}: every channel needs the same number of samples, at least one")


def _field(text: str) -> str:
    """COMTRADE has no quoting, so a name loses commas, line breaks and what would start a formula."""
    return re.sub(r'[,"\s\x00-\x1f]+', " ", text).lstrip("=+-@ ").rstrip()[:64]


def _header(recording: Recording, start: datetime, trigger_s: float, multiplier: int) -> str:
    analogs = len(recording.channels)
    lines = [f"{_field(recording.name)},hifrelay,2013", f"{analogs},{analogs}A,0D"]
    for number, (role, values) in enumerate(recording.channels.items(), 1):
        known = re.fullmatch(r"([iv])([abcn])\d?", role)
        unit, phase = ({"i": "A", "v": "V"}[known[1]], known[2].upper()) if known else ("none", "")
        peak = max(math.ceil(np.abs(values).max(initial=0, where=np.isfinite(values))), 1)
        lines.append(f"{number},{_field(role)},{phase},,{unit},1,0,0,{-peak},{peak},1,1,P")
    lines += [f"{recording.line_hz:.12g}", "1", f"{recording.rate_hz:.12g},{recording.samples}"]
    lines += [f"{moment:%d/%m/%Y,%H:%M:%S.%f}" for moment in (start, start + timedelta(seconds=trigger_s))]
    minutes = round((start.utcoffset() or timedelta()).total_seconds() / 60)
    zone = f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60}h{abs(minutes) % 60:02}" if minutes else "0"
    lines += ["FLOAT32", str(multiplier), f"{zone},{zone}"]
    lines.append("F,3")  # no disciplined clock, and no leap seconds
    return "".join(f"{line}\r\n" for line in lines)
