"""A bounded set of training rows that the device searches for a row's neighbours."""

from typing import Literal, Self

from pydantic import Field, model_validator

from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers.checks import check_indices
from hifrelay.codegen.classifiers.numbers import Byte, Count, Listed, Value

MAX_REFERENCE_BYTES = 256 * 1024
MAX_NEIGHBOURS = 32
MAX_AXES = 256  # so that a squared distance stays under 2^24


class Axis(Schema):
    """A coordinate that runs from 0 at `low` to about `span` at `high`, and stops there.

    If `low` equals `high` the feature is a category, and the coordinate is `span` for it and 0 for any other.
    """

    feature: Count
    low: Value
    high: Value
    span: Byte = 255
    if_missing: Byte = 0

    @model_validator(mode="after")
    def _ascends(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low {self.low} is above high {self.high}")
        return self

    @property
    def shift(self) -> int:
        return max((self.high - self.low).bit_length() - 16, 0)

    @property
    def gain(self) -> int:
        """Q16, rounded up so that `high` reaches `span`."""
        return -(-(self.span << 16) // max((self.high - self.low) >> self.shift, 1))


class Reference(Schema):
    k: int = Field(strict=True, ge=1, le=MAX_NEIGHBOURS)
    metric: Literal["euclidean", "manhattan"] = "euclidean"
    axes: Listed[Axis] = Field(min_length=1, max_length=MAX_AXES)
    labels: Listed[Byte] = Field(max_length=65535)
    points: Listed[Listed[Byte]]

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        if len(self.points) != len(self.labels) or any(len(row) != len(self.axes) for row in self.points):
            raise ValueError("expected a point for each label, with a coordinate for each axis")
        if self.k > len(self.points):
            raise ValueError(f"k is {self.k}, and there are only {len(self.points)} points")
        if len(self.points) * len(self.axes) > MAX_REFERENCE_BYTES:
            raise ValueError(f"the points take more than the limit of {MAX_REFERENCE_BYTES // 1024} KiB")
        return self

    @property
    def features(self) -> set[int]:
        return {axis.feature for axis in self.axes}

    @property
    def summary(self) -> str:
        return f"the {self.k} nearest of {len(self.points):,} reference rows, on {len(self.axes)} axes"

    def check(self, feature_count: int, class_count: int) -> None:
        check_indices("reference.axes", "feature", self.features, feature_count)
        check_indices("reference.labels", "class", self.labels, class_count)
