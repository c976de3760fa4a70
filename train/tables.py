"""Feature tables: reading them, training a model on one, and turning rows into the device's integers."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.codegen.classifiers import MISSING
from hifrelay.codegen.features import Feature
from hifrelay.codegen.model import MAX_CLASSES, Model
from hifrelay.train.arff import read_arff
from hifrelay.train.columns import Column
from hifrelay.train.methods import DEFAULT_METHOD, TrainingSet, fit_classifier
from hifrelay.train.selection import select_columns
from hifrelay.train.table_csv import read_csv

MAX_BYTES = 256 << 20
MAX_CELLS = 30_000_000
MAX_COLUMNS = 4096
LARGEST = 2**31 - 3  # a rule's bound may be one more
LABEL_NAMES = ("class", "label", "target")
GROUP_NAME = "group"
ROW_NAMES = ("", "id", "index", "row", "unnamed: 0")


@dataclass(frozen=True)
class FeatureTable:
    """`label` and `group` are kept apart from `columns`, the features. `notes` say what was left out."""

    path: Path
    columns: tuple[Column, ...]
    label: Column | None
    group: Column | None
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0].values)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.label.levels if self.label else ()

    @property
    def y(self) -> np.ndarray:
        """Each row's index into `classes`."""
        if self.label is None:
            raise InputError(f"{self.path}: was read without labels")
        return self.label.values.astype(np.intp)

    @property
    def groups(self) -> np.ndarray | None:
        """A number shared by rows that must stay in one fold. A row with no group is a group by itself."""
        if self.group is None:
            return None
        return np.unique(self.group.values, return_inverse=True, equal_nan=False)[1]

    def take(self, rows: np.ndarray) -> "FeatureTable":
        """Some of the rows, with the same classes and levels."""
        label, group = (column and column.take(rows) for column in (self.label, self.group))
        return replace(
            self, columns=tuple(each.take(rows) for each in self.columns), label=label, group=group
        )


def is_table(path: Path) -> bool:
    """True for ARFF, and for delimited text that is not a `path,label` list of recordings."""
    from hifrelay.host.reading import is_label_list

    suffix = path.suffix.lower()
    return suffix == ".arff" or (suffix in (".csv", ".tsv", ".txt", ".data") and not is_label_list(path))


def read_table(path: Path | str, label_column: str | None = None, labelled: bool = True) -> FeatureTable:
    """Read CSV or ARFF.

    The label is `label_column` (a name, or a number from 1), else the column named class, label or target,
    else the last. With `labelled` false, every column and row is kept, for a model to pick from.
    """
    path = Path(path)
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path}: larger than the {MAX_BYTES >> 20} MiB limit for a table")
    columns, lines = (read_arff if path.suffix.lower() == ".arff" else read_csv)(path, MAX_CELLS)
    _check_columns(path, columns, lines)
    if not labelled:
        return FeatureTable(path, tuple(columns), None, None)

    label = _find_label(path, columns, label_column)
    group = next((each for each in columns if each is not label and _key(each.name) == GROUP_NAME), None)
    features, notes = [], []
    if label_column is None and _key(label.name) not in LABEL_NAMES:
        notes.append(f"the label is the last column, {label.name!r}; --label names another")
    for column in columns:
        if column is label or column is group:
            continue
        if _names_the_rows(column):
            notes.append(f"left out column {column.name!r}, which only names or numbers the rows")
        else:
            features.append(column)
    if not features:
        raise InputError(f"{path}: has no feature column beside the label, {label.name!r}")
    known = np.flatnonzero(~np.isnan(label.values))
    if not len(known):
        raise InputError(f"{path}: {label.name}: no row has a label")
    if len(known) < len(lines):
        notes.append(f"left out {len(lines) - len(known)} of {len(lines)} rows, which have no {label.name}")
    return FeatureTable(path, tuple(features), _as_classes(path, label), group, tuple(notes)).take(known)


def train_table(
    table: FeatureTable, method: str = DEFAULT_METHOD, seed: int = 0, select: str | None = None, **params: Any
) -> Model:
    """The learners see the same integers as the device will, so scaling cannot change a decision."""
    features = tuple(_feature(column) for column in table.columns)
    X = np.column_stack([_encode(*pair) for pair in zip(table.columns, features, strict=True)])
    nominal = [bool(feature.levels) for feature in features]
    kept = select_columns(
        select, TrainingSet(X, table.y, len(table.classes), None, table.groups, seed, nominal)
    )
    X, features, nominal = X[:, kept], tuple(features[k] for k in kept), [nominal[k] for k in kept]
    classifier = fit_classifier(
        method, X, table.y, len(table.classes), groups=table.groups, seed=seed, nominal=nominal, **params
    )
    return Model(
        front_end=None,
        feature_set="table",
        features=features,
        classes=table.classes,
        classifier=classifier,
        provenance={"data": table.path.name, "records": len(table), "method": method, "seed": seed},
    )


def encode_rows(table: FeatureTable, model: Model) -> np.ndarray:
    """The int32 features of each row, with columns matched to the model's by name."""
    if model.front_end is not None:
        raise InputError(f"{table.path}: is a feature table, and this model reads waveforms; give --model")
    columns = {_key(column.name): column for column in table.columns}
    encoded = []
    for feature in model.features:
        column = columns.get(_key(feature.name))
        if column is None:
            raise InputError(f"{table.path}: has no feature column {feature.name!r}, which the model needs")
        if column.levels and not feature.levels:
            raise InputError(
                f"{table.path}: {column.name}: holds words such as {column.levels[-1][:40]!r}, "
                "and the model expects numbers"
            )
        encoded.append(_encode(column, feature))
    return np.column_stack(encoded)


def _key(name: str) -> str:
    return " ".join(name.casefold().split())


def _number_text(value: float) -> str:
    return f"{value:.15g}"


def _check_columns(path: Path, columns: list[Column], lines: np.ndarray) -> None:
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"{path}: has {len(columns)} columns, and the limit is {MAX_COLUMNS}")
    seen = set()
    for column in columns:
        if _key(column.name) in seen:
            raise InputError(f"{path}: two columns are named {column.name!r}")
        seen.add(_key(column.name))
        if (infinite := np.isinf(column.values)).any():
            raise InputError(f"{path}: line {lines[infinite.argmax()]}: {column.name}: is infinite")


def _find_label(path: Path, columns: list[Column], wanted: str | None) -> Column:
    by_name = {_key(column.name): column for column in columns}
    if wanted is None:
        named = [by_name[name] for name in LABEL_NAMES if name in by_name]
        if len(named) > 1:
            raise InputError(f"{path}: {named[0].name} or {named[1].name} may be the label; give --label")
        others = [column for column in columns if _key(column.name) != GROUP_NAME]
        return (named or others or columns)[-1]
    if _key(wanted) in by_name:
        return by_name[_key(wanted)]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(columns):
        return columns[int(wanted) - 1]
    raise InputError(f"{path}: has no column {wanted!r} for --label")


def _as_classes(path: Path, label: Column) -> Column:
    if not label.levels:
        numbers = np.unique(label.values[~np.isnan(label.values)])
        if (numbers % 1).any():
            raise InputError(
                f"{path}: {label.name}: holds measurements, not classes; name the label with --label"
            )
        places = np.where(np.isnan(label.values), np.nan, np.searchsorted(numbers, label.values))
        label = Column(label.name, places, tuple(map(_number_text, numbers)))
    if len(label.levels) > MAX_CLASSES:
        raise InputError(
            f"{path}: {label.name}: has {len(label.levels)} classes, and the limit is {MAX_CLASSES}; "
            "if it is not the label, give --label"
        )
    return label


def _names_the_rows(column: Column) -> bool:
    """Files are often sorted by class, and then a model would learn the row number and nothing else."""
    if _key(column.name) in ROW_NAMES:
        repeats = len(np.unique(column.values)) < len(column.values)
        return _key(column.name) in ("", "id") or not (repeats or (column.values % 1).any())
    counts_up = not column.levels and (np.diff(column.values) == 1).all() and column.values[0] in (0, 1)
    return len(column.values) >= 50 and (bool(counts_up) or len(column.levels) == len(column.values))


def _feature(column: Column) -> Feature:
    """Numbers get the finest power of ten at which the column fits 32 bits: about nine digits.

    Outliers may be clipped for the sake of the rest, which keeps them above every threshold among the rest.
    """
    if column.levels:
        return Feature(name=column.name, levels=column.levels)
    values = np.unique(column.values[~np.isnan(column.values)])
    sizes = np.sort(np.abs(values[values != 0]))
    if not len(sizes):
        return Feature(name=column.name)

    def scaled_for(size: float) -> Feature:
        exponent = math.ceil(math.log10(size) - math.log10(LARGEST))
        return Feature(name=column.name, scale=float(f"1e{max(exponent, -300)}"))

    def distinct(feature: Feature) -> int:
        return len(np.unique(_encode(Column(column.name, values), feature)))

    candidates = dict.fromkeys(map(scaled_for, np.quantile(sizes, [1, 0.99, 0.9, 0.5], method="lower")))
    counts = {feature: distinct(feature) for feature in candidates}
    most = max(counts.values())
    return next(feature for feature, count in counts.items() if count >= 0.99 * most)


def _encode(column: Column, feature: Feature) -> np.ndarray:
    known = ~np.isnan(column.values)
    encoded = np.full(len(known), MISSING, np.int32)
    if feature.levels:
        distinct, places = np.unique(column.values[known], return_inverse=True)
        names = [column.levels[int(each)] if column.levels else _number_text(each) for each in distinct]
        exact = {level: index for index, level in enumerate(feature.levels)}
        loose = {_key(level): index for level, index in exact.items()}
        # A category that the model has never seen meets no test.
        encoded[known] = np.array([exact.get(name, loose.get(_key(name), -1)) for name in names])[places]
    else:
        limit = LARGEST * feature.scale
        encoded[known] = np.rint(np.clip(column.values[known], -limit, limit) / feature.scale)
    return encoded
