"""One column of a feature table."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Column:
    """`values` are numbers, or indices into `levels` when there are any. NaN is a missing value."""

    name: str
    values: np.ndarray
    levels: tuple[str, ...] = ()

    def take(self, rows: np.ndarray) -> "Column":
        return replace(self, values=self.values[rows])
