"""Reads WEKA's ARFF files, dense or sparse.

SciPy's reader refuses text attributes and sparse rows, and names no line in its errors.
"""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.train.tables.table import Column

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_TOKEN = re.compile(rf"""{_QUOTED}|[{{}}]|%.*|[^\s,{{}}%]+""")
_NEEDS_TOKENS = re.compile(r"""['"{%\s]""")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


class _Attribute(NamedTuple):
    name: str
    kind: str  # numeric, nominal or string
    levels: tuple[str, ...]


def read_arff(path: Path, max_cells: int) -> tuple[list[Column], np.ndarray]:
    """The columns, and the line number of each row."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = ((number, text) for number, line in enumerate(file, 1) if (text := line.strip()))
        attributes = _header(path, lines)
        numbers, rows = [], []
        for number, line in lines:
            if cells := _cells(f"{path}: line {number}", line, attributes):
                numbers.append(number)
                rows.append(cells)
                if len(rows) * len(cells) > max_cells:
                    raise InputError(f"{path}: has more than the limit of {max_cells:,} cells")
    if not rows:
        raise InputError(f"{path}: has no rows after @data")
    by_column = zip(attributes, zip(*rows, strict=True), strict=True)
    return [_column(path, attribute, cells, numbers) for attribute, cells in by_column], np.array(numbers)


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[-1] != token[0]:
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _header(path: Path, lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        keyword, *rest = _tokens(line) or ["@relation"]
        if keyword.lower() == "@data" and attributes:
            return attributes
        if keyword.lower() == "@relation":
            continue
        if keyword.lower() != "@attribute" or len(rest) < 2:
            raise InputError(f"{path}: line {number}: expected @attribute NAME TYPE, not {line[:40]!r}")
        name, kind = _unquoted(rest[0]), rest[1].lower()
        if kind == "{" and rest[-1] == "}" and len(rest) > 3:
            attributes.append(_Attribute(name, "nominal", tuple(dict.fromkeys(map(_unquoted, rest[2:-1])))))
        elif kind in ("numeric", "real", "integer", "string"):
            attributes.append(_Attribute(name, "string" if kind == "string" else "numeric", ()))
        else:
            raise InputError(
                f"{path}: line {number}: {name}: must be numeric, string or a list like {{a, b}}"
            )
    raise InputError(f"{path}: not an ARFF file: it has no @data line")


def _cells(where: str, line: str, attributes: list[_Attribute]) -> list[str]:
    cells = _tokens(line) if _NEEDS_TOKENS.search(line) else line.rstrip(",").split(",")
    if "{" in cells[1:]:
        raise InputError(f"{where}: row weights in braces are not supported")
    if cells and cells[0] == "{" and cells[-1] == "}" and len(cells) % 2 == 0:
        pairs = zip(cells[1:-1:2], cells[2:-1:2], strict=True)
        cells = [f"'{re.escape(each.levels[0])}'" if each.levels else "0" for each in attributes]
        for index, value in pairs:
            if not (index.isdecimal() and len(index) < 10 and int(index) < len(cells)):
                raise InputError(f"{where}: {index[:40]!r} is not the index of an attribute")
            cells[int(index)] = value
    if cells and len(cells) != len(attributes):
        raise InputError(f"{where}: has {len(cells)} values for {len(attributes)} attributes")
    return cells


def _column(path: Path, attribute: _Attribute, cells: Sequence[str], lines: list[int]) -> Column:
    name, kind, levels = attribute
    distinct = [cell for cell in dict.fromkeys(cells) if cell != "?"]
    if kind == "string":
        levels = tuple(sorted({_unquoted(cell) for cell in distinct}))
    places = {level: float(place) for place, level in enumerate(levels)}
    values = {"?": math.nan}
    for cell in distinct:
        try:
            values[cell] = float(_unquoted(cell)) if kind == "numeric" else places[_unquoted(cell)]
        except (ValueError, KeyError):
            wanted = "a number" if kind == "numeric" else "one of its declared values"
            line = lines[cells.index(cell)]
            raise InputError(f"{path}: line {line}: {name}: {cell[:40]!r} is not {wanted}") from None
    return Column(name, np.fromiter(map(values.__getitem__, cells), np.float64, len(cells)), levels)
