"""The integers that tables of constants hold, and the C types that they need."""

from collections.abc import Iterable
from typing import Annotated, TypeVar

from pydantic import Field

from hifrelay.codegen.classifiers.votes import MISSING

_Item = TypeVar("_Item")
# Without `fail_fast`, a long list of bad items would take gigabytes of error messages.
Listed = Annotated[tuple[_Item, ...], Field(fail_fast=True)]

SCORE_ONE = 4096  # a score counts this many steps for each doubling of the odds
Count = Annotated[int, Field(strict=True, ge=0)]
Value = Annotated[int, Field(strict=True, gt=MISSING, lt=-MISSING - 1)]
Byte = Annotated[int, Field(strict=True, ge=0, le=255)]
Score = Annotated[int, Field(strict=True, ge=-(1 << 18), le=1 << 18)]


def c_type(values: Iterable[int], signed: bool = False) -> str:
    """The narrowest type that holds them all."""
    listed = [0, *values]
    low, high = min(listed), max(listed)
    if low == 0 and not signed:
        return next(f"uint{bits}_t" for bits in (8, 16, 32) if high < 1 << bits)
    return next(f"int{bits}_t" for bits in (8, 16, 32) if max(high, ~low) < 1 << bits - 1)


def c_array(name: str, values: Iterable[int], element: str | None = None, signed: bool = False) -> str:
    """The definition of a constant array, 16 values to a line."""
    listed = list(values)
    lines = (", ".join(map(str, listed[start : start + 16])) for start in range(0, len(listed), 16))
    body = "".join(f"    {line},\n" for line in lines)
    return f"static const {element or c_type(listed, signed)} {name}[{len(listed)}] = {{\n{body}}};"
