"""The selectors and the network on recorded series arcs: github.com/Butters0727/BroadNet_Dataset."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.codegen.features.series_arc import ARC_CLASS
from hifrelay.codegen.model import QUIET_CLASS
from hifrelay.train.fitting import Recipe, train_model
from hifrelay.train.prediction import predict
from hifrelay.train.reproduce import Row
from hifrelay.train.tables import Column, FeatureTable

FILE = "Arc_Dataset.mat"
FEATURES = ("variance", "stagnation time", "integral", "mean square", "fundamental", "third harmonic")
LOADS = ("fan", "heating cable", "compressor", "connecting wire")  # each is healthy, and then arcing
SELECTORS = ("fisher", "fisher-mi", "mrmr", "relieff", "pruning")
KEPT = 3


@dataclass(frozen=True)
class ArcFeatures:
    table: FeatureTable
    loads: np.ndarray
    held_out: np.ndarray  # the authors' test rows


def read_arc_features(path: Path | None) -> ArcFeatures | None:
    """`path` is the file or its folder. Without one, it is looked for among the public data."""
    from scipy.io import loadmat
    from scipy.io.matlab import MatReadError

    if path is None:
        path = Path(os.environ.get("HIFRELAY_DATA", "../shared/data"), "arc-features")
        if not path.exists():
            return None
    path = path / FILE if path.is_dir() else path
    with path.open("rb") as file:
        try:
            content = loadmat(file)
            X, states = (np.vstack([content[f"train_{end}"], content[f"test_{end}"]]) for end in "xy")
            if X.shape != (len(states), len(FEATURES)) or states.shape[1] != 2 * len(LOADS):
                raise ValueError("other columns")
        except (KeyError, IndexError, ValueError, OSError, NotImplementedError, MatReadError):
            raise InputError(f"{path}: is not BroadNet's {FILE}") from None
    loads, arcing = np.divmod(states.argmax(axis=1), 2)
    columns = tuple(Column(name, values) for name, values in zip(FEATURES, X.T, strict=True))
    table = FeatureTable(path, columns, Column("class", arcing.astype(float), (QUIET_CLASS, ARC_CLASS)), None)
    return ArcFeatures(table, loads, np.arange(len(X)) >= len(content["train_x"]))


def recorded_rows(data: ArcFeatures | None) -> Iterator[Row]:
    if data is None:
        yield Row("arc-features", "accuracy", None, None, note=f"not run: give {FILE} with --data")
        return

    def row(case: str, held_out: np.ndarray, method: str = "ga-bp", select: str | None = None) -> Row:
        model = train_model(data.table.take(np.flatnonzero(~held_out)), Recipe(method, select=select))
        test = np.flatnonzero(held_out)
        right = float(np.mean(predict(model, data.table, test).verdicts == data.table.y[test]))
        kept = ": " + ", ".join(feature.name for feature in model.features) if select else ""
        return Row(f"arc-features, {case}", "accuracy", None, right, note=f"recorded{kept}")

    for name in SELECTORS:
        yield row(f"{name}, {KEPT} features", data.held_out, select=f"{name}:{KEPT}")
    yield row("all features", data.held_out)
    yield row("all features, 24 units", data.held_out, "network")
    for number, load in enumerate(LOADS):
        yield row(f"{load} left out", data.loads == number)
