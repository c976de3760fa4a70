"""A decision tree, a forest or boosted trees, as the model file stores them."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from hifrelay.base.errors import InputError
from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers.checks import check_cuts, check_indices, check_votes, inside
from hifrelay.codegen.classifiers.numbers import Count, Listed, Score
from hifrelay.codegen.classifiers.rules import Condition
from hifrelay.codegen.classifiers.votes import MISSING, VOTE_ONE
from hifrelay.codegen.classifiers.wording import condition_text

if TYPE_CHECKING:
    from hifrelay.codegen.model import Model

MAX_SPLITS = 200_000  # about 1 MB of flash, which is more than an STM32F405 has
MAX_TREES = 4000  # so that no sum of scores reaches 2^30
Threshold = Annotated[int, Field(strict=True, ge=MISSING, lt=-MISSING - 1)]
Child = Annotated[int, Field(strict=True, ge=-(1 << 15), lt=1 << 15)]
_NAMES = {"single": "tree", "majority": "forest", "softmax": "boosted trees"}


class Tree(Schema):
    """Split `n` goes to `below[n]` if its feature is at most its threshold, or missing; else to `above[n]`.

    A child is a later split, or `-1 - leaf`. In a forest a leaf is a class; otherwise it is a line of
    `leaves`, which adds to the classes from `first_class` on. `rows` counts the training rows at each split.
    """

    feature: Listed[Count] = Field(min_length=1)
    threshold: Listed[Threshold]
    below: Listed[Child]
    above: Listed[Child]
    rows: Listed[Count] | None = None
    leaves: Listed[Listed[Score]] | None = None
    first_class: Count = 0

    @model_validator(mode="after")
    def _is_a_tree(self) -> Self:
        count = len(self.feature)
        if any(len(column) != count for column in (self.threshold, self.below, self.above)):
            raise ValueError("feature, threshold, below and above must be equally long")
        if self.rows is not None and len(self.rows) != count:
            raise ValueError("rows must be as long as feature")
        if any(0 <= child <= split for split in range(count) for child in self.children(split)):
            raise ValueError("a child must come after its parent")
        if sorted(child for child in self.below + self.above if child >= 0) != list(range(1, count)):
            raise ValueError("each split but the first must be the child of exactly one")
        return self

    def children(self, split: int) -> tuple[int, int]:
        return self.below[split], self.above[split]

    @property
    def last_leaf(self) -> int:
        return ~min(self.below + self.above)

    @property
    def is_constant(self) -> bool:
        """A tree that is only a leaf is stored as one split, with that leaf on both sides."""
        return self.below[0] == self.above[0]

    @cached_property
    def _parents(self) -> dict[int, int]:
        return {child: split for split in range(len(self.feature)) for child in self.children(split)}

    def check_splits(self, feature_count: int, feature_bits: int) -> None:
        check_indices("feature", "feature", self.feature, feature_count)
        check_cuts("threshold", self.threshold, feature_bits)

    def check_leaves(self, width: int) -> None:
        """A leaf at the end of exactly one path can be put into words."""
        reached = sorted(~child for child in self.below + self.above if child < 0)
        count = len(self.leaves or ())
        if (reached[:1] if self.is_constant else reached) != list(range(count)):
            raise InputError(f"leaves: below and above must name each of these {count} once")
        if any(len(leaf) != width for leaf in self.leaves or ()):
            raise InputError(f"leaves: each must have a length of {width}")

    def leaf_for(self, features: Sequence[int]) -> int:
        child = 0
        while child >= 0:
            child = self.children(child)[features[self.feature[child]] > self.threshold[child]]
        return ~child

    def path(self, leaf: int) -> list[Condition]:
        """What holds for the rows that reach a leaf, with one condition for each feature."""
        if self.is_constant:
            return []
        bounds: dict[int, dict[str, int]] = {}
        child = ~leaf
        while child:
            split = self._parents[child]
            threshold, known = self.threshold[split], bounds.setdefault(self.feature[split], {})
            known.setdefault(*(("max", threshold) if self.below[split] == child else ("min", threshold + 1)))
            child = split
        return [Condition.model_construct(None, feature=key, **bounds[key]) for key in reversed(bounds)]


class Trees(Schema):
    """`combine` is how leaves become votes.

    - single: the one tree's leaves hold the votes.
    - majority: each tree names a class. With `stop_early`, no more trees are asked once a class has over half
      of all of them. The winner is the same, and the votes are shares of the trees asked.
    - softmax: leaves add to `bias`, in 1/4096 of a doubling of the odds.
    """

    kind: Literal["trees"] = "trees"
    combine: Literal["single", "majority", "softmax"]
    stop_early: bool | None = None
    bias: Listed[Score] | None = None
    trees: Listed[Tree] = Field(min_length=1, max_length=MAX_TREES)

    @property
    def members(self) -> tuple[str, ...]:
        return (_NAMES[self.combine],)

    @property
    def features(self) -> set[int]:
        return {feature for tree in self.trees for feature in tree.feature}

    @property
    def splits(self) -> int:
        return sum(len(tree.feature) for tree in self.trees)

    @property
    def leaf_width(self) -> int:
        """How many classes each leaf scores. The first tree sets it for all."""
        leaves = self.trees[0].leaves
        return max(len(leaves[0]), 1) if leaves else 1

    def check(self, feature_count: int, class_count: int, feature_bits: int = 32) -> None:
        if self.splits > MAX_SPLITS:
            raise InputError(f"trees: have {self.splits:,} splits, and the limit is {MAX_SPLITS:,}")
        if self.combine == "single" and len(self.trees) > 1:
            raise InputError(f"trees: a single tree is expected, not {len(self.trees)}")
        if self.combine == "softmax" and len(self.bias or ()) != class_count:
            raise InputError(f"bias: expected {class_count} scores")
        for number, tree in enumerate(self.trees):
            with inside(f"trees.{number}"):
                tree.check_splits(feature_count, feature_bits)
                self._check_answers(tree, class_count)

    def _check_answers(self, tree: Tree, class_count: int) -> None:
        if self.combine == "majority":
            if tree.leaves is not None:
                raise InputError("leaves: a forest's trees name classes, and have none")
            check_indices("below", "class", (~child for child in tree.below), class_count)
            check_indices("above", "class", (~child for child in tree.above), class_count)
            return
        tree.check_leaves(class_count if self.combine == "single" else self.leaf_width)
        check_indices("first_class", "class", [tree.first_class + self.leaf_width - 1], class_count)
        if self.combine == "single":
            for number, leaf in enumerate(tree.leaves or ()):
                check_votes(f"leaves.{number}", leaf, class_count, VOTE_ONE)

    def emit(self, model: "Model") -> dict[str, str]:
        from hifrelay.codegen.classifiers.trees_c import emit

        return emit(self, model)

    def describe(self, model: "Model", member: int, fired: int) -> str:
        """`fired` is a single tree's leaf, the number of a forest's trees asked, or boosting's winner."""
        if self.combine == "majority":
            return f"asked {fired} of its {len(self.trees)} trees"
        if self.combine == "softmax":
            return f"{len(self.trees)} trees add up to {model.classes[fired]}"
        tree = self.trees[0]
        votes = (tree.leaves or ())[fired]
        then = f"{model.classes[votes.index(max(votes))]} ({max(votes) / sum(votes):.0%})"
        if tree.is_constant:
            return f"always {then}"
        return f"if {' and '.join(condition_text(model, each) for each in tree.path(fired))} then {then}"

    def outline(self, model: "Model") -> list[str]:
        if self.combine == "single":
            return [self.describe(model, 0, leaf) for leaf in range(self.trees[0].last_leaf + 1)]
        how = "the majority wins" if self.combine == "majority" else "their scores add up"
        return [f"{len(self.trees)} trees with {self.splits:,} splits; {how}"]
