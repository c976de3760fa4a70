"""One measured comparison."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    """`ours` and `peer` are costs, so a ratio above 1 means that we lead."""

    case: str
    ours: float
    peer: float | None
    unit: str
    note: str = ""

    @property
    def ratio(self) -> float | None:
        return None if self.peer is None else self.peer / self.ours
