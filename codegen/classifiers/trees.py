"""A decision tree, a forest or boosted trees, as the model file stores them."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import Field, model_validator

from hifrelay.base.errors import InputError
from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers.numbers import Score
from hifrelay.codegen.classifiers.rules import Condition, Count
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

    feature: tuple[Count, ...] = Field(min_length=1)
    threshold: tuple[Threshold, ...]
    below: tuple[Child, ...]
    above: tuple[Child, ...]
    rows: tuple[Count, ...] | None = None
    leaves: tuple[tuple[Score, ...], ...] | None = None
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

    def path(self, leaf: int) -> list[Condition]:
        """What holds for the rows that reach a leaf, with one condition for each feature."""
        parents = {child: split for split in range(len(self.feature)) for child in self.children(split)}
        bounds: dict[int, dict[str, int]] = {}
        child = ~leaf
        while child:
            split = parents[child]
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
    bias: tuple[Score, ...] | None = None
    trees: tuple[Tree, ...] = Field(min_length=1, max_length=MAX_TREES)

    @property
    def members(self) -> tuple[str, ...]:
        return (_NAMES[self.combine],)

    @property
    def features(self) -> set[int]:
        return {feature for tree in self.trees for feature in tree.feature}

    @property
    def splits(self) -> int:
        return sum(len(tree.feature) for tree in self.trees)

    def check(self, feature_count: int, class_count: int) -> None:
        if (last := max(self.features)) >= feature_count:
            raise InputError(f"trees: use feature {last}; the model has 0 to {feature_count - 1}")
        if self.splits > MAX_SPLITS:
            raise InputError(f"trees: have {self.splits:,} splits, and the limit is {MAX_SPLITS:,}")
        if self.combine == "single" and len(self.trees) > 1:
            raise InputError(f"trees: a single tree is expected, not {len(self.trees)}")
        if self.combine == "softmax" and len(self.bias or ()) != class_count:
            raise InputError(f"bias: expected {class_count} scores")
        for number, tree in enumerate(self.trees):
            if problem := self._problem(tree, class_count):
                raise InputError(f"trees.{number}: {problem}")

    def _problem(self, tree: Tree, class_count: int) -> str | None:
        if self.combine == "majority":
            if tree.leaves is not None:
                return "a forest's trees name classes, and have no leaves"
            return f"names class {tree.last_leaf} of {class_count}" if tree.last_leaf >= class_count else None
        if not tree.leaves or tree.last_leaf >= len(tree.leaves):
            return f"has no leaf {tree.last_leaf}"
        width = len((self.trees[0].leaves or tree.leaves)[0])
        if any(len(leaf) != width for leaf in tree.leaves) or not 0 < width <= class_count - tree.first_class:
            return f"its leaves must all be as wide as the first tree's, and fit {class_count} classes"
        if self.combine == "single" and any(
            len(leaf) != class_count or min(leaf) < 0 or abs(sum(leaf) - VOTE_ONE) > class_count
            for leaf in tree.leaves
        ):
            return f"each leaf needs {class_count} votes that add up to {VOTE_ONE}"
        return None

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
        if tree.below[0] == tree.above[0]:
            return f"always {then}"
        return f"if {' and '.join(condition_text(model, each) for each in tree.path(fired))} then {then}"

    def outline(self, model: "Model") -> list[str]:
        if self.combine == "single":
            return [self.describe(model, 0, leaf) for leaf in range(self.trees[0].last_leaf + 1)]
        how = "the majority wins" if self.combine == "majority" else "their scores add up"
        return [f"{len(self.trees)} trees with {self.splits:,} splits; {how}"]
