"""Lossless coding of int16 frames, so that a serial link keeps up with the signal.

Each block holds a header byte for each channel, then each channel's first or second differences in the
fewest bits that hold them. docs/protocol.md gives the format; firmware/app/sample_coding.c decodes it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MAX_SHIFT_BITS = 7
BLOCKS_AT_ONCE = 512  # bounds the memory that one byte for each bit takes


@dataclass(frozen=True)
class Chunk:
    """Whole blocks, which code the frames from `start` up to `stop`."""

    start: int
    stop: int
    coded: bytes


def block_frames(channels: int) -> int:
    """A table model's row is a very wide frame, and the device decodes a block at a time."""
    return min(32, max(1, 256 // channels))


def _bit_length(values: NDArray[np.integer]) -> NDArray[np.int32]:
    return np.frexp(values)[1]


def _pack(differences: NDArray[np.int16]) -> tuple[bytes, NDArray[np.int64]]:
    """Codes differences indexed [order, block, channel, frame]; also returns each block's size in bytes."""
    set_bits = np.bitwise_or.reduce(differences, axis=-1).astype(np.int32)
    shift = np.clip(_bit_length(set_bits & -set_bits) - 1, 0, MAX_SHIFT_BITS)
    magnitude = np.maximum(differences.max(axis=-1), ~differences.min(axis=-1)) >> shift
    width = np.where(set_bits == 0, 0, _bit_length(magnitude) + 1)
    width[width == 15] = 16  # four bits name seventeen widths but one

    second = width[1] < width[0]
    width, shift = np.where(second, width[1], width[0]), np.where(second, shift[1], shift[0])
    chosen = np.where(second[..., None], differences[1], differences[0])
    codes = ((chosen >> shift[..., None]) + (1 << width >> 1)[..., None]).astype("<u2")
    headers = (np.minimum(width, 15) | shift << 4 | second << 7).astype("<u2")

    # A block is a row of fields: headers, codes, and zeros up to a whole byte.
    count, channels, frames = codes.shape
    code_bits = width.sum(axis=1) * frames
    fields = np.hstack([headers, codes.reshape(count, -1), np.zeros((count, 1), "<u2")])
    widths = np.hstack([np.full((count, channels), 8), width.repeat(frames, 1), -code_bits[:, None] % 8])
    bits = np.unpackbits(fields.ravel().view(np.uint8), bitorder="little").reshape(-1, 16)
    used = np.arange(16, dtype=np.uint8) < widths.astype(np.uint8).reshape(-1, 1)
    return np.packbits(bits[used], bitorder="little").tobytes(), channels + (code_bits + 7) // 8


def blocks(frames: NDArray[np.int16]) -> Iterator[tuple[int, bytes]]:
    """Yields the frame that follows each block, and the block."""
    count, channels = frames.shape
    length = block_frames(channels)
    start = 0
    while start < count:
        length = min(length, count - start)
        whole = min(BLOCKS_AT_ONCE, (count - start) // length)
        history = min(start, 2)
        piece = np.pad(frames[start - history : start + whole * length], ((2 - history, 0), (0, 0)))
        first = np.diff(piece, axis=0)
        both = np.stack([first[1:], np.diff(first, axis=0)]).reshape(2, whole, length, channels)
        coded, sizes = _pack(np.ascontiguousarray(both.swapaxes(2, 3)))
        offset = 0
        for size in sizes.tolist():
            start += length
            yield start, coded[offset : offset + size]
            offset += size


def encode(frames: NDArray[np.int16], max_bytes: int, max_frames: int) -> Iterator[Chunk]:
    """Codes `frames` as chunks within both limits, except that a chunk always holds a block."""
    start, stop, coded = 0, 0, b""
    for block_stop, block in blocks(frames):
        if coded and (len(coded) + len(block) > max_bytes or block_stop - start > max_frames):
            yield Chunk(start, stop, coded)
            start, coded = stop, b""
        stop, coded = block_stop, coded + block
    if coded:
        yield Chunk(start, stop, coded)
