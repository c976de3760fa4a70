"""A study's ranges: `5` is fixed, `[1, 9]` is drawn evenly, and `{log = [1, 9]}` evenly in the logarithm."""

import math
from typing import Annotated, Any

from numpy.random import Generator
from pydantic import AfterValidator, model_validator

from hifrelay.base.schema import Schema


class Span(Schema):
    low: float
    high: float
    logarithmic: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, value: Any) -> Any:
        match value:
            case bool():
                pass
            case int() | float():
                return {"low": value, "high": value}
            case [low, high]:
                return {"low": low, "high": high}
            case {"log": [low, high], **others}:
                return {"low": low, "high": high, "logarithmic": True, **others}
            case {"low": _} | Span():
                return value
        raise ValueError("write a number, [low, high] or {log = [low, high]}")

    @model_validator(mode="after")
    def _ordered(self) -> "Span":
        if self.low > self.high:
            raise ValueError("the low end is above the high end")
        if self.logarithmic and self.low <= 0:
            raise ValueError("a log range must be above zero")
        return self

    def draw(self, rng: Generator, at_most: float = math.inf) -> float:
        """`at_most` lowers the high end, though never past the low one."""
        share, high = rng.random(), max(min(self.high, at_most), self.low)
        return (
            self.low * (high / self.low) ** share
            if self.logarithmic
            else self.low + (high - self.low) * share
        )


def span(low: float, high: float | None = None, log: bool = False) -> Span:
    return Span(low=low, high=low if high is None else high, logarithmic=log)


def within(low: float, high: float) -> AfterValidator:
    def check(value: Span) -> Span:
        if value.low < low or value.high > high:
            raise ValueError(f"must lie between {low:g} and {high:g}")
        return value

    return AfterValidator(check)


Positive = Annotated[Span, within(1e-6, 1e6)]
Share = Annotated[Span, within(0, 1)]
PowerFactor = Annotated[Span, within(0.1, 1)]
Seconds = Annotated[Span, within(0, 60)]
