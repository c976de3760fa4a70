"""Numbers from delimited text, a block at a time. ASCII COMTRADE and CSV both come through here.

Arrow parses each block. One that it refuses is parsed again line by line, which copes with what people
type into a table and otherwise names the line and the field.
"""

import math
import re
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date
from itertools import islice
from pathlib import Path

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.host.reading.dialect import MISSING, PADDING, Dialect
from hifrelay.host.reading.fast_rows import FIRST_DAY, Columns, parse_block
from hifrelay.host.reading.source import BLOCK_BYTES

PARSING_THREADS = 2  # each adds about 25 MB to the peak memory

_CLOCK = re.compile(
    r"(?:(\d{4})[-/](\d\d)[-/](\d\d)[T ]|[\d./-]+ )?(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?)(?:Z|[-+][\d:]+)?"
)
_REMARK = re.compile(
    r"#(?![A-Z/0]+[!?]).*|(grand )?(total|sum|mean|average|avg|min|max|rms)\w*:?", re.IGNORECASE
)


def clock_seconds(cell: str) -> float | None:
    """Seconds in a time of day such as `2024-03-01 12:00:00.000250`, or None for any other text."""
    if not (match := _CLOCK.fullmatch(cell)):
        return None
    year, month, day, hours, minutes, seconds = match.groups()
    try:
        days = (date(int(year), int(month), int(day)) - FIRST_DAY).days if year else 0
    except ValueError:
        return None
    return ((days * 24 + int(hours)) * 60 + int(minutes)) * 60 + float(seconds.replace(",", "."))


@dataclass(frozen=True)
class TextRows:
    """The rows of a file from `offset` on, where line `first_line` starts."""

    path: Path
    dialect: Dialect
    fields: Sequence[str]  # one name for each cell that a row must have
    offset: int = 0
    first_line: int = 1
    encoding: str = "utf-8"
    prose: bool = False  # whether lines without numbers, such as a footer, may be passed over
    _block_rows: dict[int, int] = field(default_factory=dict, init=False)  # of the blocks read so far

    def read(self, wanted: Sequence[int], exact: Sequence[int] = ()) -> Iterator[Columns]:
        """Yield the `wanted` columns: float64 for those in `exact`, float32 for the rest."""
        for index, (text, parsing) in enumerate(self._parsed_ahead(wanted, exact)):
            columns = parsing.result() or self._parse_by_line(index, text, wanted)
            self._block_rows[index] = len(columns[0])
            if len(columns[0]):
                yield columns

    def locate(self, row: int) -> str:
        line = self.first_line
        for index, text in enumerate(self._texts()):
            if row >= self._block_rows.get(index, math.inf):
                row -= self._block_rows[index]
            else:
                for number, _ in self._data_lines(text, line):
                    if (row := row - 1) < 0:
                        return f"line {number}"
            line += len(text.splitlines())
        return f"line {line}"

    def _parsed_ahead(
        self, wanted: Sequence[int], exact: Sequence[int]
    ) -> Iterator[tuple[bytes, Future[Columns | None]]]:
        """Arrow releases the GIL, so it parses the next blocks while the caller works on this one."""
        ahead: deque[tuple[bytes, Future[Columns | None]]] = deque()
        with ThreadPoolExecutor(PARSING_THREADS) as pool:
            for text in self._texts():
                ahead.append(
                    (text, pool.submit(parse_block, text, self.dialect, len(self.fields), wanted, exact))
                )
                if len(ahead) > PARSING_THREADS:
                    yield ahead.popleft()
            yield from ahead

    def _texts(self) -> Iterator[bytes]:
        """Whole lines, some megabytes at a time."""
        wide = self.encoding == "utf-16"
        with self.path.open(encoding="utf-16", errors="replace") if wide else self.path.open("rb") as file:
            for _ in range(self.first_line - 1 if wide else 0):
                file.readline()
            if not wide:
                file.seek(self.offset)
            rest = b""
            while data := file.read(BLOCK_BYTES):
                data = data.encode() if isinstance(data, str) else data
                end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
                if not end and len(rest) >= BLOCK_BYTES:
                    raise InputError(f"{self.path}: has a line of more than 4 MiB; it is not a table of text")
                if end:
                    yield b"".join((rest, memoryview(data)[:end]))
                rest = data[end:] if end else rest + data
            if rest.strip(b"\x1a\0 "):
                yield rest

    def _data_lines(self, text: bytes, first_line: int) -> Iterator[tuple[int, list[str]]]:
        for number, raw in enumerate(text.splitlines(), first_line):
            line = raw.decode("utf-8" if self.encoding == "utf-16" else self.encoding, "replace")
            cells = self.dialect.split(line.strip(PADDING[2:]))
            if any(cells) and not (self.prose and self.is_prose(cells)):
                yield number, cells

    def is_prose(self, cells: Sequence[str]) -> bool:
        """A comment, a total, a repeated header or a footer. Any other row must hold samples."""
        first = next((cell for cell in cells if cell), "")
        if first in MISSING or first[0].isdigit() or self.dialect.is_number(first):
            return not first
        numbers = sum(map(self.dialect.is_number, cells))
        return bool(_REMARK.fullmatch(first)) or 2 * numbers < sum(map(bool, self.fields))

    def _parse_by_line(self, index: int, text: bytes, wanted: Sequence[int]) -> Columns:
        rows = []
        for line, cells in self._data_lines(text, 0):
            try:
                rows.append(self._parse_row(cells, wanted))
            except ValueError as error:
                earlier = sum(len(block.splitlines()) for block in islice(self._texts(), index))
                raise InputError(f"{self.path}: line {self.first_line + earlier + line}: {error}") from None
        return list(np.array(rows, np.float64).reshape(-1, len(wanted)).T)

    def _parse_row(self, cells: Sequence[str], wanted: Sequence[int]) -> list[float]:
        width = len(self.fields)
        if len(cells) < width:
            raise ValueError(f"{self.fields[len(cells)]}: the row ends after {len(cells)} of {width} fields")
        if any(map(self.dialect.is_number, cells[width:])):
            raise ValueError(f"{len(cells)} fields, where {width} are expected")
        row = [math.nan] * len(wanted)
        for place, index in enumerate(wanted):
            try:
                clock = clock_seconds(cells[index]) if ":" in cells[index] else None
                row[place] = self.dialect.number(cells[index]) if clock is None else clock
            except ValueError as error:
                raise ValueError(f"{self.fields[index]}: {error}") from None
        return row
