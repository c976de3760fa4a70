"""Recordings saved as arrays: MATLAB's `.mat` and NumPy's `.npz`. Nothing is ever unpickled."""

import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.host.reading.columns import Column, check_column_count, column_source, split_unit
from hifrelay.host.reading.options import ReadOptions
from hifrelay.host.reading.source import Source
from hifrelay.host.resample import CHUNK_SAMPLES

MAX_ARRAY_BYTES = 1 << 32
RATE_NAMES = ("fs", "rate", "ratehz", "samplerate", "sampleratehz", "samplingrate", "samplingfrequency", "sr")
STEP_NAMES = ("dt", "ts", "tinterval", "timestep", "sampletime")
LINE_NAMES = ("linehz", "f0", "fn", "fnom", "linefrequency")
HEADING_NAMES = ("names", "channels", "columns", "channelnames", "labels", "header")


def open_arrays(path: Path, options: ReadOptions) -> Source:
    return array_source(path, _load_mat(path) if path.suffix.lower() == ".mat" else _load_npz(path), options)


def array_source(path: Path, arrays: Mapping[str, Any], options: ReadOptions) -> Source:
    """`path` only names the arrays in messages."""
    variables = dict(_flattened("", arrays))
    numeric = {
        name: array for name, array in variables.items() if array.dtype.kind in "iuf" and array.ndim <= 2
    }
    length = max((max(array.shape, default=1) for array in numeric.values()), default=0)
    if length < 2:
        raise InputError(f"{path}: holds no array of samples")
    listed = next(
        (
            array
            for name, array in variables.items()
            if _key(name) in HEADING_NAMES and array.dtype.kind in "US"
        ),
        np.empty(0),
    )
    headings = [heading.strip() for heading in listed.astype(str).ravel()]
    vectors = [
        pair
        for name, array in numeric.items()
        if length in array.shape
        for pair in _vectors(name, array, length, headings)
    ]
    check_column_count(path, len(vectors))
    columns = [
        Column(number, *split_unit(name), vector[:1000].astype(np.float64))
        for number, (name, vector) in enumerate(vectors, 1)
    ]

    def read(numbers: Sequence[int], time: int | None) -> Iterator[list[NDArray]]:
        for start in range(0, length, CHUNK_SAMPLES):
            yield [vectors[number - 1][1][start : start + CHUNK_SAMPLES] for number in numbers]

    def scalar(names: Sequence[str]) -> float | None:
        found = (
            float(array.item()) for name, array in numeric.items() if array.size == 1 and _key(name) in names
        )
        return next((value for value in found if 0 < value < np.inf), None)

    step_s = scalar(STEP_NAMES)
    rate_hz = scalar(RATE_NAMES) or (round(1 / step_s, 6) if step_s else None)
    source = column_source(path, columns, read, lambda row: f"{path}: sample {row + 1}", options, rate_hz)
    return replace(source, line_hz=scalar(LINE_NAMES), block_count=length // CHUNK_SAMPLES + 1)


def _key(name: str) -> str:
    return name.rpartition(".")[2].lower().replace("_", "")


def _load_npz(path: Path) -> Mapping[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            _check_size(path, sum(member.file_size for member in archive.infolist()))
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    except InputError:
        raise
    except Exception as error:  # zipfile, zlib and NumPy each have several for a damaged file
        raise InputError(f"{path}: not an .npz file of plain arrays: {error}") from None


def _load_mat(path: Path) -> Mapping[str, Any]:
    from scipy.io.matlab import loadmat, whosmat

    try:
        _check_size(path, sum(8 * int(np.prod(shape, dtype=float)) for _, shape, _ in whosmat(path)))
        return {
            name: value
            for name, value in loadmat(path, simplify_cells=True).items()
            if not name.startswith("__")
        }
    except InputError:
        raise
    except NotImplementedError:
        raise InputError(f"{path}: is a version 7.3 MAT-file; save it again with -v7") from None
    except Exception as error:  # SciPy has no one error for a damaged file
        raise InputError(f"{path}: not a readable MAT-file: {error}") from None


def _check_size(path: Path, size: int) -> None:
    if size > MAX_ARRAY_BYTES:
        raise InputError(f"{path}: its arrays exceed the 4 GiB limit; COMTRADE and CSV have none")


def _flattened(name: str, value: Any) -> Iterator[tuple[str, NDArray]]:
    """Every array in nested structures, by dotted name."""
    if isinstance(value, Mapping):
        if "values" in value:  # a signal in Simulink's "structure with time"
            label = value.get("label")
            yield from _flattened(
                label if isinstance(label, str) and label else name.removesuffix(".signals"), value["values"]
            )
            return
        for key, inner in value.items():
            yield from _flattened(f"{name}.{key}" if name else key, inner)
    elif isinstance(value, list):
        for number, inner in enumerate(value, 1):
            yield from _flattened(f"{name}({number})", inner)
    elif (array := np.asarray(value)).dtype.names:
        yield from ((field, array[field]) for field in array.dtype.names)
    else:
        yield name, array.astype(str) if array.dtype == object and _key(name) in HEADING_NAMES else array


def _vectors(name: str, array: NDArray, length: int, headings: Sequence[str]) -> list[tuple[str, NDArray]]:
    """A matrix gives one vector for each of its shorter side. `Iabc` gives `Ia`, `Ib` and `Ic`."""
    rows = np.atleast_2d(array if array.shape[-1] == length else array.T)
    if len(rows) == 1:
        names: Sequence[str] = [name]
    elif len(rows) == len(headings):
        names = headings
    elif len(rows) == 3 and "abc" in name.lower():
        names = [re.sub("(?i)abc", phase, name) for phase in "abc"]
    else:
        names = [f"{name}:{number}" for number in range(1, len(rows) + 1)]
    return list(zip(names, rows, strict=True))
