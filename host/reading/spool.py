"""Keeps parsed samples for further passes: in memory while small, then in a temporary file."""

import tempfile
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.files import cache_dir
from hifrelay.host.reading.source import Block

MEMORY_BYTES = 1 << 26


class Spool:
    def __init__(self) -> None:
        self._kept: list[Block] = []
        self._kept_bytes = 0
        self._file: IO[bytes] | None = None
        self._stored: list[tuple[int, tuple[int, ...], bool]] = []  # offset, shape, whether times follow

    def add(self, block: Block) -> None:
        self._kept_bytes += block.values.nbytes + (0 if block.times is None else block.times.nbytes)
        if self._kept_bytes <= MEMORY_BYTES:
            self._kept.append(block)
            return
        # Not the system's temporary folder, which is often held in memory.
        self._file = self._file or tempfile.TemporaryFile(dir=cache_dir("spool"))  # noqa: SIM115
        self._stored.append((self._file.tell(), block.values.shape, block.times is not None))
        self._file.write(np.ascontiguousarray(block.values).data)
        if block.times is not None:
            self._file.write(np.ascontiguousarray(block.times).data)

    def blocks(self, with_times: bool = True) -> Iterator[Block]:
        yield from self._kept
        for offset, shape, timed in self._stored:
            values = self._read(offset, np.empty(shape, np.float32))
            timed = timed and with_times
            yield Block(values, self._read(offset + values.nbytes, np.empty(shape[1])) if timed else None)

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _read(self, offset: int, array: NDArray) -> NDArray:
        assert self._file
        self._file.seek(offset)
        self._file.readinto(array.data)  # type: ignore[attr-defined]
        return array
