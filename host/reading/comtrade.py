"""COMTRADE records: a `.cfg` and `.dat` pair, or one `.cff`.

The `comtrade` package is not used. It holds the whole record in memory, parses it in Python, pads a
truncated file with zeros, leaves secondary values and kA unscaled, ignores the pauses between sections,
and fails on blank lines and loosely written CFF markers. The tests use it as an oracle.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.host.reading.comtrade_header import VALUE_TYPES, Analog, Header, parse_header
from hifrelay.host.reading.dialect import Dialect, text_lines
from hifrelay.host.reading.options import ReadOptions
from hifrelay.host.reading.rows import TextRows
from hifrelay.host.reading.source import BLOCK_BYTES, Block, Source, Times

MAX_HEADER_BYTES = 1 << 24
MISSING_STAMP = 0xFFFFFFFF
_MARKER = re.compile(
    rb"^[^\w\n-]*+-[^\w\n]*+file\W++type\W*+(CFG|INF|HDR|DAT)([^\r\n]*)(\r?\n|$)",
    re.IGNORECASE | re.MULTILINE,
)

Rows = tuple[NDArray, NDArray, Sequence[NDArray]]  # sample numbers, timestamps, stored values


def sibling(path: Path, suffix: str) -> Path | None:
    """The file of the same name with another suffix, in any letter case."""
    for spelling in (suffix, suffix.upper(), suffix.title()):
        if path.with_suffix(spelling).is_file():
            return path.with_suffix(spelling)
    name = (path.stem + suffix).lower()
    return next((other for other in path.parent.iterdir() if other.name.lower() == name), None)


def open_comtrade(path: Path, options: ReadOptions) -> Source:
    """`path` is the `.cfg` or the `.cff`."""
    if path.suffix.lower() == ".cff":
        return _open_combined(path, options)
    if path.stat().st_size > MAX_HEADER_BYTES:
        raise InputError(f"{path}: larger than the 16 MiB limit for a COMTRADE header")
    header = parse_header(path, text_lines(path.read_bytes()))
    data = sibling(path, ".dat")
    if data is None:
        raise InputError(f"{path}: its samples are missing; put {path.stem}.dat beside it")
    return _Record(path, header, options, data).source


def _open_combined(path: Path, options: ReadOptions) -> Source:
    with path.open("rb") as file:
        head = file.read(MAX_HEADER_BYTES)
    markers: dict[bytes, re.Match[bytes]] = {}
    for marker in _MARKER.finditer(head):
        markers.setdefault(marker[1].upper(), marker)
        if b"DAT" in markers:
            break
    if not {b"CFG", b"DAT"} <= markers.keys():
        raise InputError(f"{path}: a CFF file needs a '--- file type: CFG ---' part and then a DAT part")
    start, offset = markers[b"CFG"].end(), markers[b"DAT"].end()
    stop = min(marker.start() for marker in markers.values() if marker.start() >= start)
    header = parse_header(path, text_lines(head[start:stop]), head.count(b"\n", 0, start) + 1)
    return _Record(path, header, options, path, offset, head.count(b"\n", 0, offset) + 1).source


class _Record:
    def __init__(
        self, path: Path, header: Header, options: ReadOptions, data: Path, offset: int = 0, line: int = 1
    ) -> None:
        """The samples are in `data`, from byte `offset`, which begins that `line`."""
        self.header, self.data, self.offset = header, data, offset
        self.size = data.stat().st_size - offset
        self.text: TextRows | None = None
        if header.data_type == "ASCII":
            fields = ["sample number", "timestamp"]
            fields += [analog.channel.name or f"analog {analog.channel.number}" for analog in header.analogs]
            fields += [f"status {number}" for number in range(1, header.status_count + 1)]
            self.text = TextRows(data, Dialect(), fields, offset, line)
        else:
            values = ("values", VALUE_TYPES[header.data_type], (len(header.analogs),))
            status = ("status", "<u2", (-(-header.status_count // 16),))
            self.row = np.dtype([("number", "<u4"), ("stamp", "<u4"), values, status])
        one_rate = header.sections[0].rate_hz if len(header.sections) == 1 else None
        self.source = Source(
            path,
            [analog.channel for analog in header.analogs],
            self.blocks,
            self.locate,
            rate_hz=options.rate_hz or one_rate,
            line_hz=header.line_hz,
            tick_s=0.0 if header.sections else header.tick_s,
            trigger_s=header.trigger_s,
            slow=self.text is not None,
            block_count=self.size // BLOCK_BYTES + 1,
        )

    def locate(self, sample: int) -> str:
        place = (
            self.text.locate(sample) if self.text else f"offset {self.offset + sample * self.row.itemsize}"
        )
        return f"{self.data}: {place}"

    def blocks(self, indexes: Sequence[int]) -> Iterator[Block]:
        clock = _Clock(self.header)
        rows = self._text_rows(indexes) if self.text else self._binary_rows(indexes)
        for _, stamps, stored in self._checked(rows):
            values = np.empty((len(indexes), len(stamps)), np.float32)
            for row, index, column in zip(values, indexes, stored, strict=True):
                _to_primary(column, self.header.analogs[index], self.header.data_type, row)
            yield Block(values, None if self.source.rate_hz else clock.times(stamps))

    def _text_rows(self, indexes: Sequence[int]) -> Iterator[Rows]:
        assert self.text
        wanted = [0, 1, *(index + 2 for index in indexes)]
        for numbers, stamps, *stored in self.text.read(wanted, exact=wanted):
            yield np.nan_to_num(numbers).astype(np.int64), stamps, stored

    def _binary_rows(self, indexes: Sequence[int]) -> Iterator[Rows]:
        count = self._binary_count()
        step = max(1, BLOCK_BYTES // self.row.itemsize)
        with self.data.open("rb") as file:
            file.seek(self.offset)
            for start in range(0, count, step):
                rows = np.fromfile(file, self.row, min(step, count - start))
                yield rows["number"], rows["stamp"], [rows["values"][:, index] for index in indexes]

    def _binary_count(self) -> int:
        """The number of whole rows, less any padding after those that the header counts."""
        width, stated = self.row.itemsize, self.header.samples
        start = max(min(stated * width, self.size // width * width), self.size - BLOCK_BYTES)
        with self.data.open("rb") as file:
            file.seek(self.offset + start)
            used = start + len(file.read().rstrip(b"\x1a\0\r\n "))
        count = -(-used // width)
        if count * width > self.size or (count < stated and self.size % width):
            whole = self.size // width
            raise InputError(
                f"{self.locate(whole)}: sample {whole + 1}: the file ends inside a row of {width} bytes, and "
                f"the header promises {stated} samples; "
                "it is truncated, or the header's channels or data type are wrong"
            )
        return count

    def _checked(self, blocks: Iterator[Rows]) -> Iterator[Rows]:
        """Hold the rows against their own numbering and against the header's count."""
        stated, seen = self.header.samples, 0
        last: NDArray = np.empty(0, np.uint32)
        counted = True
        for numbers, stamps, stored in blocks:
            steps = np.diff(np.concatenate([last, numbers]))
            # Some writers leave the numbers at zero. Others count in 16 bits, or anew in each section.
            counted = counted and bool(self.header.sections) and not (seen == 0 and not steps.any())
            for jump in np.flatnonzero(steps != 1) if counted else ():
                row = int(jump) + 1 - len(last)
                if steps[jump] % 0x10000 != 1 and not (
                    0 <= numbers[row] <= 1 and self._starts_section(seen + row)
                ):
                    raise InputError(
                        f"{self.locate(seen + row)}: sample number: {numbers[row]} is out of sequence; "
                        "rows are lost, or the header's channels or data type are wrong"
                    )
            last = numbers[-1:]
            seen += len(numbers)
            yield numbers, stamps, stored
        # A pair of files can be mismatched or half copied. One file that ends on a whole row was trimmed.
        trimmed = self.text is not None and self.offset > 0
        if seen == 0 or (seen < stated - 1 and not trimmed):
            raise InputError(
                f"{self.locate(seen)}: sample count: the data ends after {seen} samples, "
                f"but the header promises {stated}; the file is truncated"
            )
        if stated and seen != stated:
            self.source.note(f"the header counts {stated} samples, but the data holds {seen}; all were read")

    def _starts_section(self, sample: int) -> bool:
        return any(section.end == sample for section in self.header.sections)


class _Clock:
    """The times of successive rows: from the sections' rates, or else from the timestamps."""

    def __init__(self, header: Header) -> None:
        self.tick_s = header.tick_s
        self.ends = np.array([section.end for section in header.sections[:-1]], np.int64)
        self.steps_s = np.array([1 / section.rate_hz for section in header.sections])
        self.seen = 0
        self.time_s = 0.0
        self.earlier = np.full(2, np.nan)  # the last two timestamps

    def times(self, stamps: NDArray) -> Times:
        ticks = np.concatenate([self.earlier, np.where(stamps == MISSING_STAMP, np.nan, stamps)])
        self.earlier = ticks[-2:]
        stamped = np.diff(ticks)
        stamped[stamped < -(2**31)] += 2**32  # nanoseconds overflow 32 bits in 4.3 s
        stamped *= self.tick_s
        if len(self.steps_s):
            rows = self.seen + np.arange(-1, len(stamps))
            steps = self.steps_s[np.searchsorted(self.ends, rows, "right")]
            # A recorder may pause between sections. Believe that of timestamps that were keeping time.
            paused = np.isin(rows[1:], self.ends) & (stamped[1:] > 1.5 * np.maximum(steps[1:], steps[:-1]))
            paused &= np.abs(stamped[:-1] - steps[:-1]) < 0.25 * steps[:-1]
            steps = np.where(paused, stamped[1:], steps[1:])
        else:
            steps = stamped[1:]
        if self.seen == 0:
            steps[0] = 0
        times = self.time_s + np.cumsum(steps)
        self.seen, self.time_s = self.seen + len(stamps), times[-1]
        return times


@np.errstate(all="ignore")  # damaged floats overflow, and then count as missing
def _to_primary(stored: NDArray, analog: Analog, data_type: str, out: NDArray[np.float32]) -> None:
    """Scale one channel into `out`, with NaN for the standard's missing-value codes."""
    stored = np.ascontiguousarray(stored)
    if analog.offset:
        out[:] = stored * np.float64(analog.gain) + analog.offset
    else:
        np.multiply(stored, analog.gain, out=out, casting="unsafe")
    if data_type == "ASCII":
        for code in (99_999, 999_999):
            if analog.highest <= code:
                out[stored == code] = np.nan
    elif data_type == "FLOAT32":
        out[np.abs(stored) > 3e38] = np.nan
    elif stored.min() == (code := np.iinfo(stored.dtype).min):
        missing = stored == code
        if analog.lowest <= code:
            missing &= ~_clipped(stored, missing, code)
        out[missing] = np.nan


def _clipped(stored: NDArray, coded: NDArray[np.bool_], code: int) -> NDArray[np.bool_]:
    """Where the code is also the channel's stated minimum, a run that the wave ran into is a flat peak."""
    edges = np.flatnonzero(np.diff(coded, prepend=False, append=False))
    clipped = np.zeros_like(coded)
    for start, stop in edges.reshape(-1, 2):
        beside = np.concatenate([stored[max(start - 1, 0) : start], stored[stop : stop + 1]])
        clipped[start:stop] = stop - start > 2 and beside.size and beside.max() < code / 2
    return clipped
