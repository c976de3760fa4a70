"""The rule vote with an arc screen, as the model file stores it.

A rule list takes the first rule that holds, so it cannot add up many weak signs, and rare healthy events
slip through it. The screen is a set of rules that all count: small trees, whose leaves add to a score.
It says how likely an arc is. The vote divides that among the arc classes, and the rest among the others.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate
from typing import TYPE_CHECKING, ClassVar, Literal

from pydantic import Field

from hifrelay.base.errors import InputError
from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers.checks import inside
from hifrelay.codegen.classifiers.ensemble import part_sources
from hifrelay.codegen.classifiers.numbers import SCORE_ONE, Count, Listed, Score
from hifrelay.codegen.classifiers.rules import Condition, Rules
from hifrelay.codegen.classifiers.trees import Tree
from hifrelay.codegen.classifiers.wording import condition_text, cut_text
from hifrelay.codegen.templating import render

if TYPE_CHECKING:
    from hifrelay.codegen.model import Model

NAME = "arc screen"
MAX_LEAVES = 64
_SPLIT_BYTES, _LEAF_BYTES, _CODE_BYTES = 6, 2, 700


class Screen(Schema):
    """Each leaf holds one score. With `bias` they add up to log2 of the odds of an arc, times 4096."""

    classes: Listed[Count] = Field(min_length=1)
    bias: Score
    trees: Listed[Tree] = Field(min_length=1, max_length=500)

    def check(self, feature_count: int, class_count: int) -> None:
        if not set(self.classes) < set(range(class_count)):
            raise InputError(f"classes: must be some, and not all, of 0 to {class_count - 1}")
        for number, tree in enumerate(self.trees):
            with inside(f"trees.{number}"):
                tree.check_splits(feature_count, feature_bits=16)
                tree.check_leaves(width=1)
                if tree.last_leaf >= MAX_LEAVES or any(abs(score) >> 15 for (score,) in tree.leaves or ()):
                    raise InputError(f"leaves: expected at most {MAX_LEAVES}, with scores that fit 16 bits")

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
                return tree.path(rule)
            rule -= len(tree.leaves or ())
        raise InputError(f"{NAME}: has no such rule")

    def holding(self, features: Sequence[int]) -> Iterator[int]:
        """The rule of each tree that holds for these features."""
        first = 0
        for tree in self.trees:
            yield first + tree.leaf_for(features)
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

    def check(self, feature_count: int, class_count: int, feature_bits: int = 32) -> None:
        with inside("screen"):
            self.screen.check(feature_count, class_count)
        super().check(feature_count, class_count, feature_bits)

    def emit(self, model: "Model") -> dict[str, str]:
        trees = self.screen.trees
        context = {
            "screen": self.screen,
            "voters": len(self.voters),
            "first_splits": list(accumulate((len(tree.feature) for tree in trees), initial=0)),
            "first_rules": list(accumulate((len(tree.leaves or ()) for tree in trees), initial=0)),
            "cut_text": partial(cut_text, model),
            "healthy": min(set(range(len(model.classes))) - set(self.screen.classes)),
        }
        vote = part_sources({"vote": super().emit(model)})
        return vote | {"hif_classifier.c": render("hif_screen.c.j2", model=model, **context)}

    def describe(self, model: "Model", member: int, fired: int) -> str:
        if member < len(self.voters):
            return super().describe(model, member, fired)
        return self.screen.describe(model, fired)
