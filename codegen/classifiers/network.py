"""A neural network with 8-bit weights and activations. firmware/core/hif_network.h states its arithmetic."""

from math import prod
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from hifrelay.base.errors import InputError
from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers.numbers import Listed
from hifrelay.codegen.templating import render

if TYPE_CHECKING:
    from hifrelay.codegen.model import Model

LOGIT_STEPS = 256  # to a doubling of the odds
MULTIPLIER_BITS = 16
MAX_SHIFT = 62
MAX_BIAS = 1 << 30
MAX_FAN_IN = 4096  # with MAX_BIAS, keeps every sum inside 32 bits
MAX_FLASH_BYTES = 96 * 1024
MAX_STACK_BYTES = 32 * 1024
MAX_MULTIPLIES = 2_000_000
CODE_BYTES = 2048

Shape = tuple[int, int, int]  # height, width, channels; the channel varies fastest in memory
Activation = Literal["relu", "sigmoid", "logits"]
_Side = Annotated[int, Field(ge=1, le=4096)]


class Scaled(Schema):
    """Multiplies by `multiplier / 2^shift`."""

    multiplier: int = Field(ge=0, le=1 << MULTIPLIER_BITS)
    shift: int = Field(ge=1, le=MAX_SHIFT)


class Input(Scaled):
    """One channel of the features. A missing value counts as `centre`."""

    centre: int = Field(ge=-(1 << 31) + 1, lt=1 << 31)


class Unit(Scaled):
    """A neuron or filter. Its weights run over height, width and channel."""

    bias: int = Field(ge=-MAX_BIAS, le=MAX_BIAS)
    weights: Listed[Annotated[int, Field(ge=-127, le=127)]] = Field(min_length=1, max_length=MAX_FAN_IN)


class Convolution(Schema):
    """With no `kernel` it is a dense layer: one position, which sees the whole input."""

    form: Literal["convolution"] = "convolution"
    activation: Activation
    kernel: tuple[_Side, _Side] | None = None
    padding: tuple[Annotated[int, Field(ge=0, le=16)], Annotated[int, Field(ge=0, le=16)]] = (0, 0)
    padding_value: int = Field(0, ge=-128, le=127)
    units: Listed[Unit] = Field(min_length=1, max_length=1024)

    def window(self, shape: Shape) -> tuple[int, int]:
        return self.kernel or shape[:2]

    def output(self, shape: Shape) -> Shape:
        height, width = (shape[k] + 2 * self.padding[k] - self.window(shape)[k] + 1 for k in range(2))
        return height, width, len(self.units)

    def fan_in(self, shape: Shape) -> int:
        return prod(self.window(shape)) * shape[2]


class Pooling(Schema):
    """The largest value of each tile. Rows and columns that fill no tile are dropped."""

    form: Literal["pooling"] = "pooling"
    size: tuple[_Side, _Side]

    def output(self, shape: Shape) -> Shape:
        return shape[0] // self.size[0], shape[1] // self.size[1], shape[2]


Layer = Convolution | Pooling


class Network(Schema):
    """The features, in order, fill `shape`. The last layer gives one logit for each class."""

    kind: Literal["network"] = "network"
    shape: tuple[_Side, _Side, _Side]
    inputs: Listed[Input]
    layers: Listed[Annotated[Layer, Field(discriminator="form")]] = Field(min_length=1, max_length=32)

    @model_validator(mode="after")
    def _layers_fit(self) -> Self:
        if len(self.inputs) != self.shape[2]:
            raise ValueError(f"inputs: expected one for each of {self.shape[2]} channels")
        for number, (layer, shape) in enumerate(self.stages):
            if min(layer.output(shape)) < 1:
                raise ValueError(f"layers.{number}: is larger than its input")
            gives_logits = False
            if isinstance(layer, Convolution):
                gives_logits = layer.activation == "logits"
                if any(len(unit.weights) != layer.fan_in(shape) for unit in layer.units):
                    raise ValueError(f"layers.{number}: each unit needs {layer.fan_in(shape)} weights")
            if gives_logits != (number == len(self.layers) - 1):
                raise ValueError(f"layers.{number}: the last layer gives logits, and no other does")
        if self.shapes[-1][:2] != (1, 1):
            raise ValueError("layers: the last must be dense")
        return self

    @property
    def shapes(self) -> list[Shape]:
        """Of the input, and then of each layer's output."""
        shapes = [self.shape]
        for layer in self.layers:
            shapes.append(layer.output(shapes[-1]))
        return shapes

    @property
    def stages(self) -> list[tuple[Layer, Shape]]:
        """Each layer, with the shape of its input."""
        return list(zip(self.layers, self.shapes, strict=False))

    @property
    def members(self) -> tuple[str, ...]:
        return ("network",)

    @property
    def buffer_bytes(self) -> tuple[int, int, int]:
        """Of the two buffers that layers take turns to fill, and of the largest window."""
        sizes = [prod(shape) for shape in self.shapes[:-1]]
        windows = (layer.fan_in(shape) for layer, shape in self._weighted)
        return max(sizes[::2]), max(sizes[1::2], default=0), max(windows)

    @property
    def multiplies(self) -> int:
        return sum(layer.fan_in(shape) * prod(layer.output(shape)) for layer, shape in self._weighted)

    @property
    def flash_bytes(self) -> int:
        """An estimate of the code and constants."""
        units = sum(len(layer.units) * (layer.fan_in(shape) + 12) for layer, shape in self._weighted)
        return CODE_BYTES + 12 * len(self.inputs) + units

    @property
    def _weighted(self) -> list[tuple[Convolution, Shape]]:
        return [(layer, shape) for layer, shape in self.stages if isinstance(layer, Convolution)]

    def check(self, feature_count: int, class_count: int, feature_bits: int = 32) -> None:
        """Raise `InputError` unless this suits a model of that shape and fits the device."""
        if prod(self.shape) != feature_count:
            raise InputError(f"shape: takes {prod(self.shape)} features, and the model has {feature_count}")
        if self.shapes[-1][2] != class_count:
            raise InputError(f"layers: give {self.shapes[-1][2]} outputs for {class_count} classes")
        for what, needed, limit in (
            ("bytes of flash", self.flash_bytes, MAX_FLASH_BYTES),
            ("bytes of stack", sum(self.buffer_bytes), MAX_STACK_BYTES),
            ("multiplies a decision", self.multiplies, MAX_MULTIPLIES),
        ):
            if needed > limit:
                raise InputError(f"layers: the network needs {needed:,} {what}, and the limit is {limit:,}")

    def emit(self, model: "Model") -> dict[str, str]:
        """The C that defines `hif_classify`."""
        return {"hif_classifier.c": render("hif_network_classifier.c.j2", network=self, model=model)}

    def describe(self, model: "Model", member: int, fired: int) -> str:
        """A network has no rules, so `fired` is the class that it favoured."""
        return f"favours {model.classes[fired]}"

    def outline(self, model: "Model") -> list[str]:
        units = " then ".join(str(len(layer.units)) for layer, _ in self._weighted)
        return [f"A network of {units} units in 8 bits, with {self.multiplies:,} multiplies a decision"]
