"""A table of text under one header row, read whole: a label list or a feature table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hifrelay.base.errors import InputError
from hifrelay.host.reading.dialect import Dialect, sniff_dialect, text_lines

MAX_TABLE_BYTES = 1 << 28
MAX_ROW_LINES = 50
SAMPLED_LINES = 2000


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: list[tuple[int, list[str]]]  # line number, and at least as many cells as the header has
    dialect: Dialect


def read_table(path: Path) -> Table:
    """Title rows, empty rows and `#` comments are left out."""
    if path.stat().st_size > MAX_TABLE_BYTES:
        raise InputError(f"{path}: larger than the 256 MiB limit for a table")
    table = parse_table(text_lines(path.read_bytes()))
    if not table.header:
        raise InputError(f"{path}: is empty")
    return table


def _is_comment(cells: Sequence[str]) -> bool:
    """A file may be called `#1 feeder.cfg`, so a row needs more than a leading `#`."""
    return cells[0].startswith("# ") or (cells[0].startswith("#") and not any(cells[1:]))


def _row_texts(lines: Sequence[str], dialect: Dialect) -> Iterator[tuple[int, str]]:
    """Each row with its line number. A line break inside a quoted cell becomes a space."""
    index = 0
    while index < len(lines):
        text, count = lines[index], 1
        if dialect.ends_inside_quotes(text):
            longer = ((" ".join(lines[index : index + n]), n) for n in range(2, MAX_ROW_LINES + 1))
            text, count = next((row for row in longer if not dialect.ends_inside_quotes(row[0])), (text, 1))
        yield index + 1, text
        index += count


def parse_table(lines: Sequence[str]) -> Table:
    dialect = sniff_dialect(lines[:SAMPLED_LINES])
    split = ((number, dialect.split(text)) for number, text in _row_texts(lines, dialect))
    rows = [(number, cells) for number, cells in split if any(cells) and not _is_comment(cells)]
    if not rows:
        return Table([], [], dialect)
    # A title fills fewer cells than the rows under it do.
    filled = [sum(map(bool, cells)) for _, cells in rows[:SAMPLED_LINES]]
    usual = sorted(filled)[len(filled) // 2]
    start = next(index for index, count in enumerate(filled) if count >= min(usual, max(usual - 1, 2)))
    header = rows[start][1]
    body = [(number, cells + [""] * (len(header) - len(cells))) for number, cells in rows[start + 1 :]]
    return Table(header, [row for row in body if row[1] != header], dialect)
