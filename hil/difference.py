"""Where two runs of decisions part."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hifrelay.codegen.model import Model


@dataclass(frozen=True)
class Difference:
    """The first of `mismatches` decisions that differ. A missing or extra decision counts as one."""

    mismatches: int
    decision: int
    frame: int
    field: str
    host: int
    device: int

    def __str__(self) -> str:
        return (
            f"decision {self.decision} (frame {self.frame}): {self.field} is {self.host} on the host "
            f"and {self.device} on the device"
        )


def _fields(value: Any, name: str, model: Model) -> Iterator[tuple[str, int]]:
    """Every integer in a decision, by name. Features come before the votes and events that they cause."""
    if value.shape:
        features = [feature.name for feature in model.features]
        labels = {"features": features, "votes": model.classes, "fired": model.members}.get(name)
        for label, item in zip(labels or range(len(value)), value, strict=True):
            yield from _fields(item, f"{name}[{label}]", model)
    elif value.dtype.names:
        for member in value.dtype.names:
            yield from _fields(value[member], f"{name}.{member}" if name else member, model)
    else:
        yield name, value.item()


def find_difference(host: NDArray[np.void], device: NDArray[np.void], model: Model) -> Difference | None:
    """Compares every byte of every decision, with no tolerance."""
    shared = min(len(host), len(device))
    raw = f"V{host.dtype.itemsize}"
    differing = np.flatnonzero(host[:shared].view(raw) != device[:shared].view(raw))
    mismatches = len(differing) + abs(len(host) - len(device))
    if not mismatches:
        return None
    if not len(differing):
        frame = int(max(host, device, key=len)[shared]["frame"])
        return Difference(mismatches, shared, frame, "the number of decisions", len(host), len(device))
    index = int(differing[0])
    pairs = zip(_fields(host[index], "", model), _fields(device[index], "", model), strict=True)
    field, ours, theirs = next((name, ours, theirs) for (name, ours), (_, theirs) in pairs if ours != theirs)
    return Difference(mismatches, index, int(host[index]["frame"]), field, ours, theirs)
