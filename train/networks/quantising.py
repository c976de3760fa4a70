"""A network with float weights, run in NumPy and lowered to the device's 8-bit form."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray

from hifrelay.codegen.classifiers import MISSING
from hifrelay.codegen.classifiers.network import (
    LOGIT_STEPS,
    MAX_BIAS,
    MAX_SHIFT,
    MULTIPLIER_BITS,
    Activation,
    Convolution,
    Input,
    Layer,
    Network,
    Pooling,
    Unit,
)

Floats = NDArray[np.floating]
MAX_CALIBRATION_ROWS = 4096
KEPT_SHARE = 0.9999  # of a channel's values; rarer ones saturate, so that the rest get finer steps
_BATCH_ROWS = 512
_ZERO = -128  # what stands for 0 after an activation


@dataclass(frozen=True)
class FloatLayer:
    """`weights` are [unit, height, width, channel], or [unit, input] for a dense layer."""

    weights: Floats
    biases: Floats
    activation: Activation
    padding: tuple[int, int] = (0, 0)


@dataclass(frozen=True)
class FloatNetwork:
    """Takes `(feature - centre) / spread`, with one of each for a channel. Missing features give 0.

    `plane` is the height and width of an image, whose features run over height, width and channel.
    """

    centres: ArrayLike
    spreads: ArrayLike
    layers: tuple[FloatLayer | Pooling, ...]
    plane: tuple[int, int] = (1, 1)

    def standardised(self, rows: NDArray[np.number]) -> Floats:
        images = rows.reshape(len(rows), *self.plane, -1)
        return np.where(images == MISSING, 0, (images - np.asarray(self.centres)) / np.asarray(self.spreads))

    def logits(self, rows: NDArray[np.number]) -> Floats:
        values = self.standardised(rows)
        for layer in self.layers:
            values = _apply(layer, values)
        return values[:, 0, 0]


def quantise(network: FloatNetwork, rows: NDArray[np.integer]) -> Network:
    """`rows` are integer features like those to come, such as the training rows. They set every range."""
    values = network.standardised(rows[:: math.ceil(len(rows) / MAX_CALIBRATION_ROWS)])
    shape = values.shape[1:]
    centres, spreads = np.asarray(network.centres, float), np.asarray(network.spreads, float)
    # No step is finer than the features' own, and the centre moves to a whole number.
    steps = np.maximum(_ranges(values) / 127, 1 / spreads)
    inputs = [
        Input(centre=round(centre), **_scaling(1 / size))
        for centre, size in zip(centres, steps * spreads, strict=True)
    ]
    origins, zero = (np.rint(centres) - centres) / spreads, 0

    layers: list[Layer] = []
    for layer in network.layers:
        positions = values.shape[1] * values.shape[2]
        values = _apply(layer, values)
        if isinstance(layer, Pooling):
            layers.append(layer)
            continue
        count = len(layer.biases)
        if layer.activation == "relu":
            sum_steps = out_steps = _ranges(values) / 255
        else:
            sum_steps, out_steps = np.full(count, math.log(2) / LOGIT_STEPS), np.full(count, 1 / 255)
        dense = layer.weights.ndim == 2
        weights = layer.weights.reshape(count, positions if dense else -1, len(steps)).astype(float)
        biases = layer.biases + (weights * origins).sum(axis=(1, 2))
        units = zip((weights * steps).reshape(count, -1), biases, sum_steps, strict=True)
        layers.append(
            Convolution(
                activation=layer.activation,
                kernel=None if dense else layer.weights.shape[1:3],
                padding=layer.padding,
                padding_value=zero,
                units=tuple(_unit(*each, zero) for each in units),
            )
        )
        steps, origins, zero = out_steps, np.zeros(count), _ZERO
    return Network(shape=shape, inputs=tuple(inputs), layers=tuple(layers))


def _unit(weights: Floats, bias: float, sum_step: float, zero: int) -> Unit:
    """`weights` are for one step of each input, and `zero` is the input that stands for 0."""
    step = max(np.abs(weights).max() / 127, 2 * abs(bias) / MAX_BIAS) or 1.0
    whole = np.rint(weights / step).astype(int)
    return Unit(
        weights=whole.tolist(), bias=round(bias / step) - zero * int(whole.sum()), **_scaling(step / sum_step)
    )


def _scaling(factor: float) -> dict[str, int]:
    shift = min(max(MULTIPLIER_BITS - math.frexp(factor)[1], 1), MAX_SHIFT)
    return {"multiplier": min(round(math.ldexp(factor, shift)), 1 << MULTIPLIER_BITS), "shift": shift}


def _ranges(values: Floats) -> Floats:
    """For each channel. One that the rows leave silent takes the range of a typical one."""
    ranges = np.quantile(np.abs(values).reshape(-1, values.shape[-1]), KEPT_SHARE, axis=0)
    return np.where(ranges > 0, ranges, np.median(ranges) or 1.0)


def _apply(layer: FloatLayer | Pooling, values: Floats) -> Floats:
    batches = range(0, len(values), _BATCH_ROWS)
    return np.concatenate([_apply_to_batch(layer, values[at : at + _BATCH_ROWS]) for at in batches])


def _apply_to_batch(layer: FloatLayer | Pooling, values: Floats) -> Floats:
    if isinstance(layer, Pooling):
        tiles = sliding_window_view(values, layer.size, axis=(1, 2))
        return tiles[:, :: layer.size[0], :: layer.size[1]].max(axis=(4, 5))
    kernel = values.shape[1:3] if layer.weights.ndim == 2 else layer.weights.shape[1:3]
    padded = np.pad(values, [(0, 0), *((side, side) for side in layer.padding), (0, 0)])
    windows = sliding_window_view(padded, kernel, axis=(1, 2))
    weights = layer.weights.reshape(len(layer.biases), *kernel, -1)
    sums = np.tensordot(windows, weights, ([4, 5, 3], [1, 2, 3])) + layer.biases
    if layer.activation == "sigmoid":
        return (1 + np.tanh(sums / 2)) / 2
    return np.maximum(sums, 0) if layer.activation == "relu" else sums
