"""Ways to turn a pool's answers into votes.

A member's *answer* is its winning class. The pool's *outputs* are all the members' votes, a line of classes
for each member, as bytes in which 255 is certainty.
"""

from itertools import chain
from typing import Annotated, Literal

from pydantic import Field

from hifrelay.base.errors import InputError
from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers.checks import check_indices, inside
from hifrelay.codegen.classifiers.numbers import Byte, Listed
from hifrelay.codegen.classifiers.reference import MAX_AXES, MAX_NEIGHBOURS, MAX_REFERENCE_BYTES, Reference
from hifrelay.codegen.classifiers.trees import Trees

WEIGHT_STEPS = 16  # a weight is this many times as fine as a score
Weight = Annotated[int, Field(strict=True, gt=-(1 << 30), lt=1 << 30)]


def check_outputs(class_count: int, pool_size: int) -> int:
    if (count := class_count * pool_size) > MAX_AXES:
        raise InputError(f"combiner: members times classes is {count}, and this one's limit is {MAX_AXES}")
    return count


def _check_sum(largest: int) -> None:
    if largest >= 1 << 31:
        raise InputError("combiner: its weights could overflow 32 bits")


class Majority(Schema):
    form: Literal["majority"] = "majority"

    @property
    def summary(self) -> str:
        return "Each member has one vote"

    def check(self, feature_count: int, class_count: int, pool_size: int) -> None:
        """Any pool can vote."""


class StackedTree(Schema):
    form: Literal["stacked-tree"] = "stacked-tree"
    tree: Trees

    @property
    def summary(self) -> str:
        return f"A tree of {self.tree.splits} splits reads the members' votes"

    def check(self, feature_count: int, class_count: int, pool_size: int) -> None:
        count = check_outputs(class_count, pool_size)
        with inside("combiner.tree"):
            self.tree.check(count, class_count, feature_bits=16)


class StackedLogistic(Schema):
    """A class's score is its bias plus its line of weights times the outputs, all over `WEIGHT_STEPS`."""

    form: Literal["stacked-logistic"] = "stacked-logistic"
    bias: Listed[Weight]
    weights: Listed[Listed[Weight]]

    @property
    def summary(self) -> str:
        return "Logistic regression weighs the members' votes"

    def check(self, feature_count: int, class_count: int, pool_size: int) -> None:
        count = check_outputs(class_count, pool_size)
        if len(self.bias) != class_count or [len(line) for line in self.weights] != [count] * class_count:
            raise InputError(
                f"combiner: expected a bias and {count} weights for each of {class_count} classes"
            )
        _check_sum(max(map(abs, self.bias)) + 255 * max(sum(map(abs, line)) for line in self.weights))


class _Selection(Schema):
    """`answers` has each member's answer for each reference row."""

    reference: Reference
    answers: Listed[Listed[Byte]]

    @property
    def summary(self) -> str:
        return f"Members are chosen by their record on {self.reference.summary}"

    def check(self, feature_count: int, class_count: int, pool_size: int) -> None:
        with inside("combiner"):
            self.reference.check(feature_count, class_count)
        self._check_lines("answers", self.answers, pool_size)
        check_indices("combiner.answers", "class", chain.from_iterable(self.answers), class_count)

    def _check_lines(self, name: str, lines: tuple[tuple[int, ...], ...], width: int) -> None:
        if [len(line) for line in lines] != [width] * len(self.reference.labels):
            raise InputError(f"combiner.{name}: expected {width} for each reference row")
        if width * len(lines) > MAX_REFERENCE_BYTES:
            raise InputError(
                f"combiner.{name}: take more than the limit of {MAX_REFERENCE_BYTES // 1024} KiB"
            )


class LocalAccuracy(_Selection):
    form: Literal["ola", "desp", "knora-e", "knora-u"]


class Behaviour(_Selection):
    """A neighbour counts if `least_alike` members answered it as they do the row."""

    form: Literal["mcb"] = "mcb"
    least_alike: Byte


class MetaSelection(_Selection):
    """A member has a say if `bias` and its evidence add up to more than 0.

    Evidence is `if_right` for each neighbour that it got right, `support` for each tenth of its vote for that
    neighbour's class, `by_hits` at the number that it got right, `if_right_alike` for each row with the most
    alike `outputs` that it got right, and `confidence` for each tenth of its highest vote now.
    """

    form: Literal["meta-des"] = "meta-des"
    bias: Weight
    if_right: Listed[Weight]
    support: Listed[Weight]
    by_hits: Listed[Weight]
    if_right_alike: Listed[Weight] = Field(min_length=1, max_length=MAX_NEIGHBOURS)
    confidence: Weight
    outputs: Listed[Listed[Byte]]

    def check(self, feature_count: int, class_count: int, pool_size: int) -> None:
        super().check(feature_count, class_count, pool_size)
        self._check_lines("outputs", self.outputs, check_outputs(class_count, pool_size))
        k = self.reference.k
        if (len(self.if_right), len(self.support), len(self.by_hits)) != (k, k, k + 1):
            raise InputError(f"combiner: if_right and support need {k} weights, and by_hits {k + 1}")
        if len(self.if_right_alike) > len(self.outputs):
            raise InputError("combiner.if_right_alike: is longer than the reference set")
        once = (self.bias, *self.if_right, *self.by_hits, *self.if_right_alike)
        _check_sum(sum(map(abs, once)) + 10 * sum(map(abs, (*self.support, self.confidence))))


Combiner = Annotated[
    Majority | StackedTree | StackedLogistic | LocalAccuracy | Behaviour | MetaSelection,
    Field(discriminator="form"),
]
