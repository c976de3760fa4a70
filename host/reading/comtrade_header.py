"""The configuration part of a COMTRADE record (IEEE C37.111, revisions 1991, 1999 and 2013)."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hifrelay.base.errors import InputError
from hifrelay.host.reading.dialect import PADDING
from hifrelay.host.reading.source import MAX_CHANNELS, Channel, base_unit

VALUE_TYPES = {"BINARY": "<i2", "BINARY32": "<i4", "FLOAT32": "<f4"}
DAY_S = 86_400
_COUNTS = re.compile(r"(\d{1,9}),(\d{1,9}) *A(?:,(\d{1,9}) *D)?,*", re.IGNORECASE)


@dataclass(frozen=True)
class Analog:
    """A stored value times `gain`, plus `offset`, is a primary value in the channel's unit."""

    channel: Channel
    gain: float
    offset: float
    lowest: float
    highest: float


@dataclass(frozen=True)
class Section:
    rate_hz: float
    end: int  # the number of its last sample


@dataclass(frozen=True)
class Header:
    analogs: list[Analog]
    status_count: int
    line_hz: float | None
    sections: list[Section]  # empty when only the timestamps give the time
    samples: int
    trigger_s: float | None
    data_type: str
    tick_s: float  # the unit of a timestamp


class _Lines:
    """Steps through the header, and words each failure with its line and field."""

    def __init__(self, path: Path, lines: Sequence[str], first_line: int) -> None:
        self.path = path
        self.left = [pair for pair in enumerate(lines, first_line) if pair[1].strip(PADDING)][::-1]
        self.line = first_line - 1
        self.cells: list[str] = []

    def advance(self, what: str) -> list[str]:
        if not self.left:
            raise InputError(f"{self.path}: line {self.line + 1}: {what}: the header ends early")
        self.line, text = self.left.pop()
        self.cells = [cell.strip(PADDING) for cell in text.split(",")]
        return self.cells

    def text(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""

    def number(self, index: int, what: str, blank: float | None = None) -> float:
        text = self.text(index)
        if not text and blank is not None:
            return blank
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(what, f"{text[:40]!r} is not a number")
        return value

    def count(self, index: int, what: str, blank: int | None = None) -> int:
        value = self.number(index, what, blank)
        if not 0 <= value < 2**53 or value != int(value):
            raise self.error(what, f"{value:g} is not a count")
        return int(value)

    def error(self, what: str, reason: str) -> InputError:
        return InputError(f"{self.path}: line {self.line}: {what}: {reason}")


def parse_header(path: Path, text: Sequence[str], first_line: int = 1) -> Header:
    lines = _Lines(path, text, first_line)
    if not (lines.left and _COUNTS.match(lines.left[-1][1])):  # the station line may be blank
        lines.advance("station")
    analog_count, status_count = _channel_counts(lines)
    analogs = [_analog(lines, number) for number in range(1, analog_count + 1)]
    for number in range(1, status_count + 1):
        if not 2 <= len(lines.advance(f"status channel {number}")) < 10:
            raise lines.error(f"status channel {number}", "not a status line; the channel counts are wrong")
    line_hz = 0.0
    # Blank lines were dropped, and the line frequency may be one: then a rate follows the next line.
    if len(lines.left) < 2 or "," not in lines.left[-2][1].rstrip(", "):
        if any(lines.advance("line frequency")[1:]):
            raise lines.error("line frequency", "found a channel line; the channel counts are wrong")
        line_hz = lines.number(0, "line frequency", 0)
    sections, samples = _sections(lines)

    stamps: list[str] = []
    while (data_type := lines.advance("data type")[0].upper()) not in ("ASCII", *VALUE_TYPES):
        if len(stamps) == 2 or len(lines.cells) == 1:
            raise lines.error("data type", f"{data_type[:40]!r} is not ASCII, BINARY, BINARY32 or FLOAT32")
        stamps.append(lines.text(1))
    multiplier = 1.0
    if lines.left and len(lines.advance("time multiplier")) == 1:
        multiplier = lines.number(0, "time multiplier", 1) or 1.0
    nanoseconds = any(re.search(r"\.\d{7,}", stamp) for stamp in stamps)
    tick_s = multiplier * (1e-9 if nanoseconds else 1e-6)
    return Header(
        analogs, status_count, line_hz or None, sections, samples, _trigger_s(stamps), data_type, tick_s
    )


def _channel_counts(lines: _Lines) -> tuple[int, int]:
    match = _COUNTS.fullmatch(",".join(lines.advance("channel counts")))
    if not match:
        raise lines.error("channel counts", "expected counts like 12,4A,8D; this is not a COMTRADE header")
    total, analog, status = (int(group or 0) for group in match.groups())
    if total != analog + status:
        raise lines.error("channel counts", f"{analog} analog and {status} status do not make {total}")
    if not 0 < analog <= MAX_CHANNELS:
        raise lines.error("channel counts", f"{analog} analog channels; a recording has 1 to {MAX_CHANNELS}")
    return analog, status


def _analog(lines: _Lines, number: int) -> Analog:
    what = f"analog channel {number}"
    cells = lines.advance(what)
    while len(cells) > 10 and not cells[-1]:
        cells.pop()
    if len(cells) < 7:
        raise lines.error(
            what, f"{len(cells)} fields, not 10 or 13; the line or the channel counts are wrong"
        )
    if len(cells) > 13 and cells[-1].upper() in ("P", "S"):  # commas in the name
        cells[1:-11] = [",".join(cells[1:-11])]
    unit, scale = base_unit(cells[4])
    if lines.text(12).upper().startswith("S"):
        primary, secondary = lines.number(10, f"{what} primary", 0), lines.number(11, f"{what} secondary", 0)
        if primary and secondary:
            scale *= primary / secondary
        elif (primary or secondary) and unit in ("A", "V"):
            raise lines.error(f"{what} ratio", f"{primary:g}:{secondary:g} cannot give primary values")
    return Analog(
        Channel(number, cells[1], unit, cells[2], cells[3], lines.number(7, f"{what} skew", 0) * 1e-6),
        lines.number(5, f"{what} multiplier") * scale,
        lines.number(6, f"{what} offset", 0) * scale,
        lines.number(8, f"{what} minimum", 0),
        lines.number(9, f"{what} maximum", 0),
    )


def _sections(lines: _Lines) -> tuple[list[Section], int]:
    lines.advance("number of rates")
    rate_count = lines.count(0, "number of rates", 0)
    if rate_count == 0 and lines.left and ":" in lines.left[-1][1]:
        return [], 0  # some writers leave out the `0,count` line
    sections: list[Section] = []
    for _ in range(max(rate_count, 1)):
        lines.advance("sample rate")
        section = Section(lines.number(0, "sample rate", 0), lines.count(1, "last sample", 0))
        if section.rate_hz < 0:
            raise lines.error("sample rate", "is negative")
        sections.append(section)
    ends = [section.end for section in sections]
    if ends != sorted(ends):
        raise lines.error("last sample", "the sections' last samples do not rise")
    return sections if all(section.rate_hz for section in sections) else [], ends[-1]


def _trigger_s(stamps: Sequence[str]) -> float | None:
    """Only the times of day are used: dates come in too many orders to be trusted."""
    try:
        start, trigger = ([float(part) for part in stamp.split(":")] for stamp in stamps)
        return sum((b - a) * unit for a, b, unit in zip(start, trigger, (3600, 60, 1), strict=True)) % DAY_S
    except ValueError:
        return None
