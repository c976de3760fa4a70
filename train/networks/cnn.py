"""The scalogram paper's convolutional network in PyTorch. The order of layers is its own; sizes are ours."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hifrelay.base.errors import InputError
from hifrelay.base.progress import track
from hifrelay.codegen.classifiers import MISSING
from hifrelay.codegen.classifiers.network import Network, Pooling
from hifrelay.codegen.features.scalogram import BANDS, COLUMNS
from hifrelay.train.extras import import_extra
from hifrelay.train.methods import TrainingSet
from hifrelay.train.networks.quantising import FloatLayer, FloatNetwork, quantise

BATCH_ROWS = 128
LEARNING_RATE = 0.01  # at the top of its one cycle
WEIGHT_DECAY = 0.05
DROPOUT = 0.1
LABEL_SMOOTHING = 0.02  # keeps the logits small, so that rounding to 8 bits moves them little
TALL = 8  # rows from which the first pooling halves the height too
MAX_FILTERS = 128


def require_torch() -> Any:
    return import_extra("torch", "cnn")


@dataclass(frozen=True)
class Design:
    """A row of features is an image of `height` by `width`, with as many channels as that leaves."""

    height: int = len(BANDS)
    width: int = COLUMNS
    filters: int = 32
    batches: int = 4000

    def __post_init__(self) -> None:
        limits = {"height": (2, 64), "width": (4, 64), "filters": (1, MAX_FILTERS), "batches": (10, 10**6)}
        for name, (low, high) in limits.items():
            if type(value := getattr(self, name)) is not int or not low <= value <= high:
                raise InputError(f"cnn: {name}: {value!r} is not a whole number from {low} to {high}")

    def channels(self, feature_count: int) -> int:
        if feature_count % (self.height * self.width):
            raise InputError(
                f"cnn: {feature_count} features are no image of {self.height} by {self.width}; "
                "use --features scalogram without --select, or --set height=N --set width=N"
            )
        return feature_count // (self.height * self.width)


def build_module(design: Design, channels: int, class_count: int) -> Any:
    nn, filters = require_torch().nn, design.filters

    def convolution(inputs: int) -> list[Any]:
        return [nn.Conv2d(inputs, filters, 3, padding=1, bias=False), nn.BatchNorm2d(filters), nn.ReLU()]

    tile = (2 if design.height >= TALL else 1, 2)
    positions = (design.height // tile[0] // 2) * (design.width // 4)
    return nn.Sequential(
        *convolution(channels),
        nn.MaxPool2d(tile),
        *convolution(filters),
        *convolution(filters),
        nn.MaxPool2d((2, 2)),
        nn.Flatten(),
        nn.Dropout(DROPOUT),
        nn.Linear(positions * filters, class_count),
    )


def lower_module(module: Any) -> tuple[FloatLayer | Pooling, ...]:
    """Folds each batch normalisation into its convolution, and puts the channel last."""
    nn, steps = require_torch().nn, list(module.eval())
    layers: list[FloatLayer | Pooling] = []
    for step, following in zip(steps, [*steps[1:], None], strict=True):
        if isinstance(step, nn.MaxPool2d):
            layers.append(Pooling(size=step.kernel_size))
        elif isinstance(step, nn.Conv2d):
            fused = nn.utils.fuse_conv_bn_eval(step, following)
            weights, biases = (each.detach().numpy() for each in (fused.weight, fused.bias))
            layers.append(FloatLayer(weights.transpose(0, 2, 3, 1), biases, "relu", step.padding))
            filters = len(biases)
        elif isinstance(step, nn.Linear):
            weights, biases = (each.detach().numpy() for each in (step.weight, step.bias))
            by_position = weights.reshape(len(biases), filters, -1).transpose(0, 2, 1)
            layers.append(FloatLayer(by_position.reshape(len(biases), -1), biases, "logits"))
    return tuple(layers)


def _learn(module: Any, images: Any, labels: Any, weights: Any, batches: int) -> None:
    torch = require_torch()
    optimiser = torch.optim.AdamW(module.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=batches)
    loss = torch.nn.CrossEntropyLoss(label_smoothing=LABEL_SMOOTHING)
    for _ in track(range(batches), "Training the network", batches):
        rows = torch.multinomial(weights, BATCH_ROWS, replacement=True)
        optimiser.zero_grad()
        loss(module(images[rows].permute(0, 3, 1, 2)), labels[rows]).backward()
        optimiser.step()
        schedule.step()


def fit_cnn(
    X: NDArray[Any],
    y: NDArray[np.integer],
    class_count: int,
    design: Design,
    seed: int = 0,
    sample_weight: ArrayLike | None = None,
) -> FloatNetwork:
    """Each class is drawn as often as the square root of its weight says, so that none swamps the rest."""
    channels, plane = design.channels(X.shape[1]), (design.height, design.width)
    values = np.ma.masked_where(X == MISSING, X).reshape(-1, channels)
    centres, spreads = values.mean(axis=0).filled(0), values.std(axis=0).filled(0)
    spreads[spreads == 0] = 1
    images = FloatNetwork(centres, spreads, (), plane).standardised(X).astype(np.float32)
    weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight, float)
    weights = weights / np.sqrt(np.maximum(np.bincount(y, weights), 1e-12))[y]

    torch = require_torch()
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # more would gain little on so small a network, and change the rounding
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            module = build_module(design, channels, class_count).to(memory_format=torch.channels_last)
            _learn(
                module, torch.tensor(images), torch.tensor(y).long(), torch.tensor(weights), design.batches
            )
    finally:
        torch.set_num_threads(threads)
    return FloatNetwork(centres, spreads, lower_module(module), plane)


def cnn(data: TrainingSet, **params: int) -> Network:
    network = fit_cnn(data.X, data.y, data.class_count, Design(**params), data.seed, data.sample_weight)
    return quantise(network, data.X)
