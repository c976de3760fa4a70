"""Recordings saved as text by simulators, oscilloscopes and spreadsheets."""

import math
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.host.reading.columns import (
    TIME_UNITS_S,
    Column,
    check_column_count,
    column_source,
    is_unit,
    split_unit,
)
from hifrelay.host.reading.comtrade import sibling
from hifrelay.host.reading.dialect import (
    MISSING,
    PADDING,
    Dialect,
    encoding_of,
    read_head,
    sniff_dialect,
    text_lines,
)
from hifrelay.host.reading.fast_rows import Columns
from hifrelay.host.reading.options import ReadOptions
from hifrelay.host.reading.rows import TextRows, clock_seconds
from hifrelay.host.reading.source import BLOCK_BYTES, Source

Heading = tuple[str, str]  # name and unit

SAMPLED_ROWS = 100
PSCAD_COLUMNS = 10  # channels in each of a run's numbered .out files
_RATE = re.compile(
    r"(?:sampl(?:e|ing)[ _]?(?:rate|freq\w*)|\bfs)\W+(?:hz\W+)?(\d[\d.e+]*) *([km]?)(?:hz|sa?/s)?\W*$"
)
_STEP = re.compile(
    r"(?:sampl(?:e|ing)[ _]?(?:interval|period)|time[ _]?step|delta_x|increment)"
    r"\W+(\d[\d.]*(?:e[-+]?\d+)?) *([mun]?s)?(?![\w.])"
)


def open_delimited(path: Path, options: ReadOptions) -> Source:
    head = read_head(path)
    encoding = encoding_of(head)
    lines = text_lines(head, encoding)
    if not head.strip():
        raise InputError(f"{path}: is empty")
    if any("\0" in line.rstrip("\0") for line in lines[:SAMPLED_ROWS]):
        raise _not_a_table(path, "is neither COMTRADE, a table of text, .mat nor .npz")
    dialect = _without_padding_tabs(sniff_dialect(lines), lines)
    numeric = _numeric_columns(lines, dialect)
    check_column_count(path, len(numeric))
    first = next(
        (index for index, line in enumerate(lines) if _is_data(dialect.split(line), numeric, dialect)), None
    )
    if first is None:
        raise _not_a_table(path, "holds no rows of numbers")

    preamble = lines[:first][-SAMPLED_ROWS:]
    headings = _headings(preamble, dialect, numeric) or _pscad_headings(path, numeric[-1] + 1)
    numeric += _blank_at_first(dialect.split(lines[first]), headings, numeric[-1] + 1)
    names = headings or [("", "")] * (numeric[-1] + 1)
    fields = [""] * (numeric[-1] + 1)
    for index in numeric:
        fields[index] = names[index][0] or f"column {index + 1}"
    offset = sum(map(len, head.splitlines(keepends=True)[:first]))
    offset = offset or (len(BOM_UTF8) if head.startswith(BOM_UTF8) else 0)
    rows = TextRows(path, dialect, fields, offset, first + 1, encoding, prose=True)

    columns = _columns(lines[first:][: 3 * SAMPLED_ROWS], rows, numeric, names)
    if path.suffix.lower() == ".dat" and not headings and (np.diff(columns[0].head) == 1).all():
        raise _lone_dat(path)

    def read(numbers: Sequence[int], time: int | None) -> Iterator[Columns]:
        return rows.read([number - 1 for number in numbers], [time - 1] if time else [])

    def locate(row: int) -> str:
        return f"{path}: {rows.locate(row)}"

    source = column_source(path, columns, read, locate, options, _stated_rate(preamble, dialect))
    return replace(source, slow=True, block_count=path.stat().st_size // BLOCK_BYTES + 1)


def _lone_dat(path: Path) -> InputError:
    return InputError(f"{path}: COMTRADE samples cannot be read alone; put {path.stem}.cfg beside it")


def _not_a_table(path: Path, reason: str) -> InputError:
    return _lone_dat(path) if path.suffix.lower() == ".dat" else InputError(f"{path}: {reason}")


def _blank_at_first(cells: Sequence[str], headings: Sequence[Heading], start: int) -> list[int]:
    """The named columns from `start` on that the first row leaves blank. Their values may begin later."""
    if len(cells) < len(headings):
        return []
    return [index for index in range(start, len(headings)) if headings[index][0] and not cells[index]]


def _columns(
    lines: Sequence[str], rows: TextRows, numeric: Sequence[int], names: Sequence[Heading]
) -> list[Column]:
    split = map(rows.dialect.split, lines)
    table = [cells for cells in split if len(cells) >= len(rows.fields) and not rows.is_prose(cells)]
    columns = []
    for rank, index in enumerate(numeric):
        name, unit = names[index]
        may_be_time = rank < 3 or name
        head = [_value(cells[index], rows.dialect) for cells in table] if may_be_time else []
        columns.append(Column(index + 1, name, unit, np.array(head)))
    return columns


def _value(cell: str, dialect: Dialect) -> float:
    """NaN for anything but a number or a time of day."""
    try:
        return dialect.number(cell)
    except ValueError:
        return math.nan if (seconds := clock_seconds(cell)) is None else seconds


def _sample(lines: Sequence[str]) -> Sequence[str]:
    """Lines from throughout the head. A spreadsheet may add thousands of empty rows after a short table."""
    filled = [line for line in lines if line.strip(PADDING + ",;")]
    return filled[:: len(filled) // SAMPLED_ROWS + 1]


def _without_padding_tabs(dialect: Dialect, lines: Sequence[str]) -> Dialect:
    """Several tabs in a row on every line align columns; they do not mark empty ones."""
    numbers = [line.strip() for line in _sample(lines) if re.match(r"\s*[-+.\d]", line)]
    padded = dialect.separator == "\t" and numbers and all("\t\t" in line for line in numbers)
    return Dialect(" ", dialect.decimal) if padded else dialect


def _numeric_columns(lines: Sequence[str], dialect: Dialect) -> list[int]:
    """The columns that hold numbers on the usual row."""
    rows = [row for row in map(dialect.split, _sample(lines)) if any(row)]
    patterns = [
        tuple(index for index, cell in enumerate(row) if not math.isnan(_value(cell, dialect)))
        for row in rows
    ]
    counts = Counter(pattern for pattern in patterns if pattern)
    if not counts:
        return []
    usual = max(counts, key=lambda pattern: (counts[pattern] * len(pattern), pattern))
    width = len(rows[patterns.index(usual)])
    alike = [pattern for pattern, row in zip(patterns, rows, strict=True) if len(row) == width and pattern]
    seen = Counter(index for pattern in alike for index in pattern)
    # Some scopes list a few settings in columns to the left of the samples.
    return sorted(index for index in seen if index >= usual[0] or seen[index] > len(alike) / 4)


def _is_data(cells: Sequence[str], numeric: Sequence[int], dialect: Dialect) -> bool:
    """A first row of samples with a bad cell must be reported, and not passed over as a header."""
    if not numeric or len(cells) <= numeric[-1]:
        return False
    lead, *rest = (cells[index] for index in numeric)
    numbers = [cell for cell in rest if dialect.is_number(cell)]
    if math.isnan(_value(lead, dialect)):
        labelled = lead not in MISSING and not re.search(r"\d|^#\S+[!?]$", lead)
        return not labelled and numbers == rest and any(dialect.decimal in cell for cell in rest)
    return 2 * len(numbers) >= len(rest) or not any(rest)


def _headings(lines: Sequence[str], dialect: Dialect, numeric: Sequence[int]) -> list[Heading]:
    """Name and unit of each column, from the rows above the samples that span the table."""
    rows: list[list[str]] = []
    for line in reversed(lines):
        cells = _heading_cells(line.lstrip("#%!"), dialect, numeric[-1] + 1)
        filled = [cells[index] for index in numeric if index < len(cells) and cells[index]]
        if not any(cells) or all(re.fullmatch(r"[-=_]+", cell) for cell in cells if cell):
            continue
        spans = len(cells) > numeric[-1] and (len(filled) >= min(2, len(numeric)) or not cells[0])
        setting = cells[0].endswith((":", "=")) or (rows and cells[0] and len(filled) < len(numeric) - 1)
        if spans and not setting and not all(map(dialect.is_number, filled[1:] or filled)):
            rows.insert(0, cells)
        elif rows:
            break
    headings = []
    for index in range(max(map(len, rows), default=0)):
        parts = [" ".join(row[index].split()) for row in rows if index < len(row) and row[index]]
        units = [part for part in parts[1:] if is_unit(part.strip("()[]")) and not _is_phase_row(part, rows)]
        name, unit = split_unit(" ".join(part for part in parts if part not in units))
        headings.append((name, units[0].strip("()[]") if units else unit))
    return headings


def _is_phase_row(cell: str, rows: Sequence[Sequence[str]]) -> bool:
    """Whether this `A` is a phase, with `B` beside it, rather than amps."""
    return cell in ("A", "a") and any(cell in row and chr(ord(cell) + 1) in row for row in rows)


def _heading_cells(line: str, dialect: Dialect, width: int) -> list[str]:
    """Where blanks separate columns, they may also lie inside a name."""
    cells = dialect.split(line)
    if dialect.separator != " " or len(cells) == width:
        return cells
    ways = (re.split(pattern, line.strip()) for pattern in (r"\s*\t\s*|\s{2,}", r"\s+(?![\s(\[])"))
    return next((way for way in ways if len(way) == width), [line])


def _pscad_headings(path: Path, width: int) -> list[Heading]:
    """PSCAD writes the names of `run_01.out`, `run_02.out` and so on into `run.inf`."""
    match = re.fullmatch(r"(.+)_(\d+)\.out", path.name, re.IGNORECASE)
    names = sibling(path.with_name(f"{match[1]}.out"), ".inf") if match else None
    if not match or not names:
        return []
    found = re.findall(r'PGB\(\d+\).*?Desc="(.*?)".*?Units="(.*?)"', "\n".join(text_lines(read_head(names))))
    own = found[(int(match[2]) - 1) * PSCAD_COLUMNS :][: width - 1]
    return [("time", "s"), *own] if len(own) == width - 1 else []


def _stated_rate(lines: Sequence[str], dialect: Dialect) -> float | None:
    """A rate or step given above the samples, beside its label or, as Rigol scopes do, under it."""
    rows = [[cell.lower() for cell in dialect.split(line)] for line in lines]
    under = [pair for above, below in pairwise(rows) for pair in zip(above, below, strict=False)]
    for cells in (*rows, *under):
        text = " ".join(cells).replace(dialect.decimal, ".")[:200]
        if (match := _RATE.search(text)) and Dialect().is_number(match[1]):
            return float(match[1]) * {"": 1, "k": 1e3, "m": 1e6}[match[2]] or None
        if (match := _STEP.search(text)) and Dialect().is_number(match[1]) and float(match[1]):
            return round(1 / (float(match[1]) * TIME_UNITS_S[match[2] or "s"]), 6)
    return None
