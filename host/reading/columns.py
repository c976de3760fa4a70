"""Headings of columns and variables: which one is the time, and what unit each has."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.host.reading.options import ReadOptions
from hifrelay.host.reading.source import MAX_CHANNELS, Block, Channel, Source, base_unit

TIME_UNITS_S = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds", "秒"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds", "毫秒", "мс"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs", "usec", "micros", "microsecond", "microseconds", "微秒", "мкс"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanosecond", "nanoseconds"), 1e-9),
}
_TIME = re.compile(
    r"(?<![a-z])(t|tout|time|times|timestamp|datetime|zeit|temps|tiempo|tempo|domain)(?![a-z\d])|时间|время"
)
_COUNTER = re.compile(
    r"|#|n|no\.?|nr\.?|x|(sample|point|row|record)s?[ _]?(no\.?|number|index|#)?|index|unnamed: 0|点号|序号"
)
_TRAILING_UNIT = re.compile(
    r"(.*?)\s*(?:[(\[]\s*([^()\[\]]*?)\s*[)\]]|(?:/|\bin )\s*(\w+)|[_ ](k[AV]|m[AV]|[mun]?s|amps|volts))"
)


@dataclass(frozen=True, eq=False)
class Column:
    number: int  # 1-based
    name: str
    unit: str
    head: NDArray[np.floating]  # its first values


def is_unit(text: str) -> bool:
    return text.lower() in TIME_UNITS_S or base_unit(text)[0] in ("A", "V")


def split_unit(heading: str) -> tuple[str, str]:
    """`Ia (kA)`, `Ia [kA]`, `Ia/kA` and `Ia_kA` give `("Ia", "kA")`. In `I(A)` the A is a phase."""
    match = _TRAILING_UNIT.fullmatch(heading)
    if not match:
        return heading, ""
    name, unit = match[1], match[2] or match[3] or match[4] or ""
    known = is_unit(unit) or unit.lower() in ("pu", "p.u.", "hz", "deg", "°", "%", "w", "kw", "var", "kvar")
    phase = unit.upper() == "A" and name.lower() in ("i", "u", "v", "current", "voltage")
    return (name, unit) if known and not phase else (heading, "")


def check_column_count(path: Path, count: int) -> None:
    if count > MAX_CHANNELS:
        raise InputError(f"{path}: has over {MAX_CHANNELS} columns; samples must run down the rows")


def column_source(
    path: Path,
    columns: Sequence[Column],
    read: Callable[[Sequence[int], int | None], Iterator[Sequence[NDArray]]],
    locate: Callable[[int], str],
    options: ReadOptions,
    stated_rate_hz: float | None,
) -> Source:
    """`read(numbers, time)` yields blocks of the numbered columns; the one numbered `time` needs float64."""
    time = _time_column(columns)
    signals = [column for column in columns if column is not time and not _is_counter(column)]
    if not signals:
        raise InputError(f"{path}: has no column of samples")
    rate_hz = options.rate_hz or (None if time else stated_rate_hz) or None
    if rate_hz is None and time is None:
        unnamed = (
            "" if options.channels or signals[0].name else ", and the columns with --channels ia=1,ib=2,ic=3"
        )
        raise InputError(f"{path}: has no time column; give the sample rate with --rate HZ{unnamed}")
    units = [base_unit(column.unit) for column in signals]
    clock = None if rate_hz or time is None else time.number

    def blocks(indexes: Sequence[int]) -> Iterator[Block]:
        numbers = [signals[index].number for index in indexes]
        for block in read(numbers + ([clock] if clock else []), clock):
            with np.errstate(over="ignore"):
                values = np.array(block[: len(numbers)], np.float32)
            for row, index in zip(values, indexes, strict=True):
                if units[index][1] != 1:
                    row *= units[index][1]
            yield Block(values, np.asarray(block[-1], np.float64) if clock else None)

    channels = [
        Channel(column.number, column.name, unit) for column, (unit, _) in zip(signals, units, strict=True)
    ]
    time_unit_s = TIME_UNITS_S.get((time.unit or time.name).lower()) if time else 1.0
    return Source(path, channels, blocks, locate, rate_hz, time_unit_s=time_unit_s)


def _time_column(columns: Sequence[Column]) -> Column | None:
    """The column that is called time, or else a leading one that only rises."""
    named = [
        column
        for column in columns
        if (_TIME.search(column.name.lower()) or (column.unit or column.name).lower() in TIME_UNITS_S)
        and base_unit(column.unit)[0] not in ("A", "V")
    ]
    leading = next((column for column in columns if not _is_counter(column)), None)
    rising = [column for column in (*named, leading) if column and _rises(column.head)]
    exact = [column for column in named if _TIME.fullmatch(column.name.lower())]
    # A column that is called time is the time even when out of order: the fault is then named by its line.
    return next(iter([column for column in rising if column in named] or exact or rising), None)


def _rises(values: NDArray[np.floating]) -> bool:
    steps = np.diff(values)
    return len(steps) > 0 and bool((steps >= 0).all() and np.count_nonzero(steps) > len(steps) / 200)


def _is_counter(column: Column) -> bool:
    if column.number > 1 and not _COUNTER.fullmatch(column.name.lower()):
        return False
    return (
        not _TIME.search(column.name.lower())
        and len(column.head) > 1
        and bool((np.diff(column.head) == 1).all())
    )
