"""A feature table and its columns."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from hifrelay.base.errors import InputError


@dataclass(frozen=True)
class Column:
    """`values` are numbers, or indices into `levels` when there are any. NaN is a missing value."""

    name: str
    values: np.ndarray
    levels: tuple[str, ...] = ()

    def take(self, rows: np.ndarray) -> "Column":
        return replace(self, values=self.values[rows])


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


def name_key(name: str) -> str:
    """Names are the same whatever their case and spacing."""
    return " ".join(name.casefold().split())


def number_text(value: float) -> str:
    return f"{value:.15g}"
