"""The rule vote with an arc screen, as the model file stores it.

A rule list takes the first rule that holds, so it cannot add up many weak signs, and rare healthy events
slip through it. The screen is a set of rules that all count: small trees, whose leaves add to a score.
It says how likely an arc is. The vote divides that among the arc classes, and the rest among the others.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, ClassVar, Literal, Self

from pydantic import Field, model_validator

from hifrelay.base.errors import InputError
from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers.ensemble import part_sources
from hifrelay.codegen.classifiers.numbers import SCORE_ONE, Score
from hifrelay.codegen.classifiers.rules import Condition, Count, Rules
from hifrelay.codegen.classifiers.trees import Tree
from hifrelay.codegen.classifiers.wording import condition_text
from hifrelay.codegen.templating import render

if TYPE_CHECKING:
    from hifrelay.codegen.model import Model

NAME = "arc screen"
MAX_LEAVES = 64
_SPLIT_BYTES, _LEAF_BYTES, _CODE_BYTES = 6, 2, 700


class Screen(Schema):
    """Each leaf holds one score. With `bias` they add up to log2 of the odds of an arc, times 4096."""

    classes: tuple[Count, ...] = Field(min_length=1)
    bias: Score
    trees: tuple[Tree, ...] = Field(min_length=1, max_length=500)

    @model_validator(mode="after")
    def _fits_its_tables(self) -> Self:
        for number, tree in enumerate(self.trees):
            leaves = tree.leaves or ()
            if not tree.last_leaf < len(leaves) <= MAX_LEAVES or len(tree.feature) > MAX_LEAVES:
                raise ValueError(f"trees.{number}: needs a score for each leaf, and at most {MAX_LEAVES}")
            if any(len(leaf) != 1 for leaf in leaves):
                raise ValueError(f"trees.{number}: each leaf holds one score")
            if any(abs(value) >= 1 << 15 for value in (*tree.threshold, *tree.feature, *sum(leaves, ()))):
                raise ValueError(f"trees.{number}: thresholds and scores must fit 16 bits")
        return self

    @cached_property
    def scores(self) -> list[int]:
        """Rules are numbered through all the trees, leaf by leaf."""
        return [score for tree in self.trees for (score,) in tree.leaves or ()]

    @property
    def features(self) -> set[int]:
        return {feature for tree in self.trees for feature in tree.feature}

    @property
    def flash_bytes(self) -> int:
        splits = sum(len(tree.feature) for tree in self.trees)
        return _CODE_BYTES + _SPLIT_BYTES * splits + _LEAF_BYTES * len(self.scores) + 4 * len(self.trees)

    def conditions(self, rule: int) -> list[Condition]:
        for tree in self.trees:
            if rule < len(tree.leaves or ()):
                return [] if tree.below[0] == tree.above[0] else tree.path(rule)
            rule -= len(tree.leaves or ())
        raise InputError(f"{NAME}: has no such rule")

    def holding(self, features: Sequence[int]) -> Iterator[int]:
        """The rule of each tree that holds for these features."""
        first = 0
        for tree in self.trees:
            at = 0
            while (at := tree.children(at)[features[tree.feature[at]] > tree.threshold[at]]) >= 0:
                pass
            yield first + ~at
            first += len(tree.leaves or ())

    def odds(self, rule: int) -> float:
        """The factor by which a rule changes the odds of an arc."""
        return 2 ** (self.scores[rule] / SCORE_ONE)

    def describe(self, model: "Model", rule: int) -> str:
        when = " and ".join(condition_text(model, each) for each in self.conditions(rule)) or "anything"
        return f"if {when} then the odds of an arc x {self.odds(rule):.3g}"


class ScreenedRules(Rules):
    """The screen's entry in `fired` is its strongest rule on the side that won."""

    kind: Literal["screened-rules"] = "screened-rules"  # type: ignore[assignment]
    screen: Screen
    # Its odds are finely graded, so a vote must get halfway from the pickup vote to certainty.
    evidence_margin: ClassVar[float] = 0.5

    @property
    def members(self) -> tuple[str, ...]:
        return (*super().members, NAME)

    @property
    def flash_bytes(self) -> int:
        return super().flash_bytes + self.screen.flash_bytes

    def check(self, feature_count: int, class_count: int) -> None:
        super().check(feature_count, class_count)
        if max(self.screen.features) >= feature_count:
            raise InputError(f"{NAME}: uses a feature that the model lacks")
        if not set(self.screen.classes) < set(range(class_count)):
            raise InputError(f"{NAME}: classes: must be some, and not all, of 0 to {class_count - 1}")

    def emit(self, model: "Model") -> dict[str, str]:
        trees = self.screen.trees
        context = {
            "screen": self.screen,
            "voters": len(self.voters),
            "first_splits": list(accumulate((len(tree.feature) for tree in trees), initial=0)),
            "first_rules": list(accumulate((len(tree.leaves or ()) for tree in trees), initial=0)),
            "cut_text": lambda feature, cut: condition_text(model, Condition(feature=feature, max=cut)),
            "healthy": min(set(range(len(model.classes))) - set(self.screen.classes)),
        }
        vote = part_sources({"vote": super().emit(model)})
        return vote | {"hif_classifier.c": render("hif_screen.c.j2", model=model, **context)}

    def describe(self, model: "Model", member: int, fired: int) -> str:
        if member < len(self.voters):
            return super().describe(model, member, fired)
        return self.screen.describe(model, fired)
