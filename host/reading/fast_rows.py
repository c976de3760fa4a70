"""A block of well-formed rows, parsed by Arrow."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hifrelay.host.reading.dialect import MISSING, Dialect

Columns = list[NDArray[np.floating]]

FIRST_DAY = date(2024, 1, 1)  # dated times count from here, as seconds since 1970 leave too few digits
_BARE_ROW = re.compile(rb"(?:^|(?<=\r))[,;|\t\"]+(?:\r\n?|\n|$)", re.MULTILINE)


def parse_block(
    text: bytes, dialect: Dialect, width: int, wanted: Sequence[int], exact: Sequence[int]
) -> Columns | None:
    """The `wanted` columns of rows that have `width` fields, or None if any line is irregular."""
    import pyarrow
    from pyarrow import csv

    text = text.rstrip(b"\x1a\0")
    if dialect.separator == " ":
        text = _single_blanks(text)
    first = dialect.split(next(re.finditer(rb"[^\r\n]+|$", text))[0].decode("latin-1"))
    if len(first) < width or any(map(dialect.is_number, first[width:])):
        return None
    types = {
        str(index): _exact_type(first[index]) if index in exact else pyarrow.float32() for index in wanted
    }
    names = [str(index) for index in range(len(first))]
    try:
        table = csv.read_csv(
            pyarrow.py_buffer(text),
            csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=names),
            csv.ParseOptions(delimiter=dialect.separator),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=MISSING,
                decimal_point=dialect.decimal,
            ),
        )
    except pyarrow.ArrowInvalid:
        return None
    if table.num_rows == 0 or table.column(0).num_chunks > 1:
        return None
    columns = [_numbers(table[str(index)].chunk(0)) for index in wanted]
    if all(column.null_count for column in table.columns) and np.isnan(columns).all(axis=0).any():
        text, bare = _BARE_ROW.subn(b"", text)  # a row of bare separators is no sample
        return parse_block(text, dialect, width, wanted, exact) if bare else columns
    return columns


def _exact_type(cell: str) -> Any:
    """A number, a time of day, or an ISO date and time."""
    import pyarrow

    if ":" not in cell:
        return pyarrow.float64()
    if "-" not in cell:
        return pyarrow.time64("ns")
    return pyarrow.timestamp("ns", "UTC" if cell.endswith("Z") else None)


def _numbers(column: Any) -> NDArray[np.floating]:
    """Times become seconds. Arrow's own conversion imports pandas, which outlasts reading most files."""
    from pyarrow import types

    valid, data = column.buffers()
    if types.is_floating(column.type):
        values = np.frombuffer(data, f"f{column.type.byte_width}", len(column))
    else:
        origin_ns = np.datetime64(FIRST_DAY, "ns").astype(np.int64) if types.is_timestamp(column.type) else 0
        values = (np.frombuffer(data, np.int64, len(column)) - origin_ns) / 1e9
    if not column.null_count:
        return values
    present = np.unpackbits(np.frombuffer(valid, np.uint8), count=len(column), bitorder="little")
    return np.where(present, values, np.nan)


def _single_blanks(text: bytes) -> bytes:
    """Exactly one space between fields, and none at either end of a line."""
    codes = np.frombuffer(text.replace(b"\t", b" ") + b"\n", np.uint8)
    codes = codes[:-1][(codes[:-1] != ord(" ")) | (codes[1:] > ord(" "))]
    return codes.tobytes().replace(b"\n ", b"\n").lstrip(b" ")
