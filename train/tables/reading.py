"""Reads a feature table, and tells its label and group from its features."""

from pathlib import Path

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.codegen.model import MAX_CLASSES
from hifrelay.train.tables.arff import read_arff
from hifrelay.train.tables.delimited import read_csv
from hifrelay.train.tables.table import Column, FeatureTable, name_key, number_text

MAX_BYTES = 256 << 20
MAX_CELLS = 30_000_000
MAX_COLUMNS = 4096
LABEL_NAMES = ("class", "label", "target")
GROUP_NAME = "group"
ROW_NAMES = ("", "id", "index", "row", "unnamed: 0")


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
    group = next((each for each in columns if each is not label and name_key(each.name) == GROUP_NAME), None)
    features, notes = [], []
    if label_column is None and name_key(label.name) not in LABEL_NAMES:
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


def _check_columns(path: Path, columns: list[Column], lines: np.ndarray) -> None:
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"{path}: has {len(columns)} columns, and the limit is {MAX_COLUMNS}")
    seen = set()
    for column in columns:
        if name_key(column.name) in seen:
            raise InputError(f"{path}: two columns are named {column.name!r}")
        seen.add(name_key(column.name))
        if (infinite := np.isinf(column.values)).any():
            raise InputError(f"{path}: line {lines[infinite.argmax()]}: {column.name}: is infinite")


def _find_label(path: Path, columns: list[Column], wanted: str | None) -> Column:
    by_name = {name_key(column.name): column for column in columns}
    if wanted is None:
        named = [by_name[name] for name in LABEL_NAMES if name in by_name]
        if len(named) > 1:
            raise InputError(f"{path}: {named[0].name} or {named[1].name} may be the label; give --label")
        others = [column for column in columns if name_key(column.name) != GROUP_NAME]
        return (named or others or columns)[-1]
    if name_key(wanted) in by_name:
        return by_name[name_key(wanted)]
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
        label = Column(label.name, places, tuple(map(number_text, numbers)))
    if len(label.levels) > MAX_CLASSES:
        raise InputError(
            f"{path}: {label.name}: has {len(label.levels)} classes, and the limit is {MAX_CLASSES}; "
            "if it is not the label, give --label"
        )
    return label


def _names_the_rows(column: Column) -> bool:
    """Files are often sorted by class, and then a model would learn the row number and nothing else."""
    if name_key(column.name) in ROW_NAMES:
        repeats = len(np.unique(column.values)) < len(column.values)
        return name_key(column.name) in ("", "id") or not (repeats or (column.values % 1).any())
    counts_up = not column.levels and (np.diff(column.values) == 1).all() and column.values[0] in (0, 1)
    return len(column.values) >= 50 and (bool(counts_up) or len(column.levels) == len(column.values))
