"""Reads a feature table saved as delimited text, and tells numbers from categories."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.host.reading.dialect import Dialect
from hifrelay.host.reading.table import read_table
from hifrelay.train.tables.table import Column

# As many numbers as this beside a word, like 2, 3, 4 and "more", are categories; more are a typing error.
MAX_NUMBERED_LEVELS = 10
# Among numbers these mean that there is no value; among words they are words.
_ALSO_WORDS = ("None", "null", "NULL", "-", "--", "---")
_DECORATED = re.compile(r"[^\w]{0,3}\d[\d.,]*\D{0,5}")  # such as (6.3), 6.3-, $6, <0.1 and 6.3 kA


def read_csv(path: Path, max_cells: int) -> tuple[list[Column], np.ndarray]:
    """The columns, and the line number of each row. Without a header, they are `column 1` and so on."""
    table = read_table(path)
    header, rows, dialect = table.header, table.rows, table.dialect
    if len(header) * len(rows) > max_cells:
        raise InputError(f"{path}: has more than the limit of {max_cells:,} cells")
    if not rows:
        raise InputError(f"{path}: has no rows under its header")
    for line, cells in rows:
        if len(cells) > len(header) and any(cells[len(header) :]):
            raise InputError(f"{path}: line {line}: has {len(cells)} cells for {len(header)} columns")
    lines = [line for line, _ in rows]
    texts = list(zip(*(cells for _, cells in rows), strict=False))[: len(header)]
    if _is_a_row(header, texts, dialect):
        texts = [(first, *rest) for first, rest in zip(header, texts, strict=True)]
        header, lines = [f"column {place + 1}" for place in range(len(header))], [lines[0] - 1, *lines]
    columns = [
        _column(path, name, cells, lines, dialect)
        for name, cells in zip(header, texts, strict=True)
        if name or any(cells)
    ]
    return columns, np.array(lines)


def _is_a_row(first: list[str], texts: list[tuple[str, ...]], dialect: Dialect) -> bool:
    """Whether the first line is data: it has no word that its column lacks, and does not just count up."""
    if first[:-1] in ([str(start + place) for place in range(len(first) - 1)] for start in (0, 1)):
        return False
    words = [
        (cell, cells) for cell, cells in zip(first, texts, strict=True) if _number(cell, dialect) is None
    ]
    return all(cell in cells for cell, cells in words)


def _number(cell: str, dialect: Dialect) -> float | None:
    try:
        return dialect.number(cell)
    except ValueError:
        return None


def _column(path: Path, name: str, cells: Sequence[str], lines: list[int], dialect: Dialect) -> Column:
    if dialect.decimal == "." and "_" not in "".join(cells):  # Python would read 1_2 as 12
        try:
            return Column(name, np.array(cells, dtype=np.float64))
        except ValueError:
            pass  # blanks, words or grouped digits: go a distinct cell at a time
    values = {cell: _number(cell, dialect) for cell in dict.fromkeys(cells)}
    words = [cell for cell, value in values.items() if value is None]
    if words and _mostly_measurements(values, words):
        line = lines[cells.index(words[0])]
        raise InputError(f"{path}: line {line}: {name}: {words[0][:40]!r} is not a plain number")
    levels: tuple[str, ...] = ()
    if words:
        known = [cell for cell, value in values.items() if value == value or cell in _ALSO_WORDS]
        # "Wet" and "wet" are one category, under the spelling that comes first.
        spellings = {cell.casefold(): cell for cell in reversed(known)}
        places = {key: float(place) for place, key in enumerate(sorted(spellings))}
        levels = tuple(spellings[key] for key in places)
        values |= {cell: places[cell.casefold()] for cell in known}
    return Column(name, np.fromiter(map(values.__getitem__, cells), np.float64, len(cells)), levels)


def _mostly_measurements(values: dict[str, float | None], words: list[str]) -> bool:
    """Whether a column with words in it was meant as numbers, and so must not be taken for categories."""
    numbers = [value for value in values.values() if value is not None and not math.isnan(value)]
    decorated = sum(bool(_DECORATED.fullmatch(word)) for word in words)
    count = len(numbers) + decorated
    fractional = not all(number.is_integer() for number in numbers)
    return count > len(words) - decorated and (count > MAX_NUMBERED_LEVELS or fractional)
