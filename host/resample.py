"""Band-limited resampling and fractional delay, whole or in pieces, with no transient at either end.

A filter needs samples from before the start and after the end of a record. Zeros or a mirror image
there would ring, and a relay would take the ringing for an arc, so they are predicted from the record.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import soxr
from numpy.typing import ArrayLike, NDArray

from hifrelay.host.recording import Recording

Samples = NDArray[np.float32]  # [channels, samples]

CHUNK_SAMPLES = 1 << 18
LONGEST_LEAD = 1 << 15
# These three count samples at the lower of the two rates.
FILTER_REACH = 128  # soxr's response is below -120 dB from here on
PREDICTOR_ORDER = 32
PREDICTOR_HISTORY = 768
DELAY_REACH = 16


def resample(samples: ArrayLike, from_hz: float, to_hz: float) -> Samples:
    """Resample along the last axis. Sample 0 keeps its instant."""
    array = np.asarray(samples, np.float32)
    pieces = resample_chunks([np.atleast_2d(array)], from_hz, to_hz)
    empty = np.atleast_2d(array)[:, :0]
    return np.concatenate([empty, *pieces], axis=1).reshape(*array.shape[:-1], -1)


def resample_recording(recording: Recording, rate_hz: float) -> Recording:
    rows = resample(list(recording.channels.values()), recording.rate_hz, rate_hz)
    return replace(recording, channels=dict(zip(recording.channels, rows, strict=True)), rate_hz=rate_hz)


def resampled_length(count: int, from_hz: float, to_hz: float) -> int:
    """Each input sample stands for one step of time, and the output spans the same time."""
    return round(count * to_hz / from_hz)


def resample_chunks(chunks: Iterable[Samples], from_hz: float, to_hz: float) -> Iterator[Samples]:
    """Resample successive pieces of one signal. No piece that comes out is much over CHUNK_SAMPLES."""
    ratio = to_hz / from_hz
    piece = max(1, int(CHUNK_SAMPLES / max(ratio, 1)))
    if from_hz == to_hz:
        yield from _split(chunks, piece)
        return
    stride = math.ceil(1 / ratio)
    # The lead-in is cut off again, so it must come to a whole number of output samples.
    leads = FILTER_REACH * stride + np.arange(LONGEST_LEAD)
    lead = int(leads[np.argmin(np.maximum(np.abs(leads * ratio - np.round(leads * ratio)), 1e-4))])
    skip = round(lead * ratio)
    taken = 0

    def counted() -> Iterator[Samples]:
        nonlocal taken
        for chunk in chunks:
            taken += chunk.shape[1]
            yield chunk

    made = 0
    # The filter lags its input, so only the predicted tail can take the output past the record's end.
    for chunk in _converted(_split(_extended(counted(), lead, stride), piece), from_hz, to_hz):
        end = skip + resampled_length(taken, from_hz, to_hz)
        wanted = chunk[:, max(skip - made, 0) : max(end - made, 0)]
        made += chunk.shape[1]
        if wanted.size:
            yield wanted


def delay_chunks(chunks: Iterable[Samples], delays: Sequence[float]) -> Iterator[Samples]:
    """Delay each channel by its own number of samples, which may be fractional or negative."""
    reach = DELAY_REACH + math.ceil(max(map(abs, delays)))
    offsets = np.arange(-reach, reach + 1) - np.array(delays)[:, None]
    window = np.i0(12 * np.sqrt(np.maximum(1 - (offsets / DELAY_REACH) ** 2, 0)))
    taps = np.where(np.abs(offsets) < DELAY_REACH, np.sinc(offsets) * window, 0)
    taps = (taps / taps.sum(axis=1, keepdims=True)).astype(np.float32)
    carry = np.empty((len(delays), 0), np.float32)
    for chunk in _extended(chunks, reach, 1):
        carry = np.concatenate([carry, chunk], axis=1)
        if carry.shape[1] > 2 * reach:
            yield np.stack([np.convolve(row, own, "valid") for row, own in zip(carry, taps, strict=True)])
            carry = carry[:, -2 * reach :]


def _split(chunks: Iterable[Samples], size: int) -> Iterator[Samples]:
    for chunk in chunks:
        for start in range(0, chunk.shape[1], size):
            yield chunk[:, start : start + size]


def _converted(chunks: Iterable[Samples], from_hz: float, to_hz: float) -> Iterator[Samples]:
    streams: list[soxr.ResampleStream] = []
    for chunk in chunks:
        streams = streams or [soxr.ResampleStream(from_hz, to_hz, 1) for _ in chunk]
        rows = np.ascontiguousarray(chunk, np.float32)
        yield np.stack([stream.resample_chunk(row) for stream, row in zip(streams, rows, strict=True)])
    if streams:
        yield np.stack([stream.resample_chunk(np.empty(0, np.float32), last=True) for stream in streams])


def _extended(chunks: Iterable[Samples], count: int, stride: int) -> Iterator[Samples]:
    """The same signal, with `count` predicted samples before it and after it."""
    history = PREDICTOR_HISTORY * stride
    rest = (chunk for chunk in chunks if chunk.size)
    head: list[Samples] = []
    for chunk in rest:
        head.append(chunk)
        if sum(piece.shape[1] for piece in head) >= history:
            break
    if not head:
        return
    start = np.concatenate([piece[:, :history] for piece in head], axis=1)[:, :history]
    yield _predicted(start[:, ::-1], count, stride)[:, ::-1]
    tail = start[:, :0]
    for chunk in chain(head, rest):
        yield chunk
        tail = np.concatenate([tail, chunk[:, -history:]], axis=1)[:, -history:]
    yield _predicted(tail, count, stride)


def _predicted(history: Samples, count: int, stride: int) -> Samples:
    """Continue each channel by linear prediction, as far as a filter reaches; then zeros.

    The predictor looks back in steps of `stride`, so that it spans enough of a heavily oversampled wave.
    """
    channels, length = history.shape
    stride = min(stride, length)
    past = history[:, length % stride :].astype(np.float64).reshape(channels, -1, stride)
    mean = past.mean(axis=(1, 2), keepdims=True)
    past -= mean
    order = min(PREDICTOR_ORDER, (past.shape[1] + 1) // 2)
    weights = _burg(past, order)[:, None, ::-1]
    steps = min(FILTER_REACH, math.ceil(count / stride))
    line = np.concatenate([past[:, -order:], np.zeros((channels, steps, stride))], axis=1)
    for step in range(steps):
        line[:, order + step] = (weights @ line[:, step : order + step])[:, 0]
    future = (line[:, order:] + mean).reshape(channels, -1)[:, :count]
    return np.pad(future, ((0, 0), (0, count - future.shape[1]))).astype(np.float32)


def _burg(past: NDArray[np.float64], order: int) -> NDArray[np.float64]:
    """Prediction weights, newest sample first. Burg's method, whose predictor is always stable."""
    polynomial = np.zeros((len(past), order + 1))
    polynomial[:, 0] = 1
    forward = backward = past
    for degree in range(1, order + 1):
        forward, backward = forward[:, 1:], backward[:, :-1]
        power = np.einsum("cij,cij->c", forward, forward) + np.einsum("cij,cij->c", backward, backward)
        reflection = -2 * np.einsum("cij,cij->c", forward, backward) / np.maximum(power, 1e-300)
        polynomial[:, : degree + 1] += reflection[:, None] * polynomial[:, degree::-1]
        gain = reflection[:, None, None]
        forward, backward = forward + gain * backward, backward + gain * forward
    return -polynomial[:, 1:]
