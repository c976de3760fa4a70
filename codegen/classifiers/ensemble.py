"""A pool of classifiers and the way to combine them, as the model file stores them."""

import re
from itertools import accumulate
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field

from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers.checks import inside
from hifrelay.codegen.classifiers.combiners import Combiner, StackedTree
from hifrelay.codegen.classifiers.neighbours import Neighbours
from hifrelay.codegen.classifiers.network import Network
from hifrelay.codegen.classifiers.numbers import Listed, c_array
from hifrelay.codegen.classifiers.rules import Name, Rules
from hifrelay.codegen.classifiers.trees import Trees
from hifrelay.codegen.features.definition import Feature
from hifrelay.codegen.templating import render

if TYPE_CHECKING:
    from hifrelay.codegen.model import Model

MAX_POOL = 16  # `fired` has a bit for each
_ENTRY = re.compile(r"^void hif_classify\((.*)fired\[HIF_MEMBERS\]\)$", re.MULTILINE)


Part = Annotated[Rules | Trees | Neighbours | Network, Field(discriminator="kind")]


def part_sources(parts: dict[str, dict[str, str]]) -> dict[str, str]:
    """Each part keeps its own C, in a file of its own, with its entry point renamed."""
    return {
        f"hif_{part}_classifier.c": _ENTRY.sub(rf"void hif_{part}(\1*fired)", files["hif_classifier.c"])
        for part, files in parts.items()
    }


class Member(Schema):
    name: Name
    classifier: Part


class Ensemble(Schema):
    """`fired` holds what each member of the pool reports, and last a bit for each one that had a say."""

    kind: Literal["ensemble"] = "ensemble"
    pool: Listed[Member] = Field(min_length=2, max_length=MAX_POOL)
    combiner: Combiner

    @property
    def members(self) -> tuple[str, ...]:
        return (*(name for member in self.pool for name in member.classifier.members), self.combiner.form)

    def check(self, feature_count: int, class_count: int, feature_bits: int = 32) -> None:
        for number, member in enumerate(self.pool):
            with inside(f"pool.{number}.classifier"):
                member.classifier.check(feature_count, class_count, feature_bits)
        self.combiner.check(feature_count, class_count, len(self.pool))

    def emit(self, model: "Model") -> dict[str, str]:
        parts = {f"member{number}": member.classifier.emit(model) for number, member in enumerate(self.pool)}
        if isinstance(self.combiner, StackedTree):
            parts["stacked"] = self.combiner.tree.emit(self._on_outputs(model))
        sources = part_sources(parts)
        starts = list(accumulate((len(member.classifier.members) for member in self.pool), initial=0))
        context = {"pool": self.pool, "combiner": self.combiner, "starts": starts, "array": c_array}
        return sources | {"hif_classifier.c": render("hif_ensemble.c.j2", model=model, **context)}

    def _on_outputs(self, model: "Model") -> "Model":
        """Names the stacked tree's inputs, for its comments."""
        names = (f"{member.name} for {label}" for member in self.pool for label in model.classes)
        features = [Feature(name=name, unit="%", scale=100 / 255) for name in names]
        return model.model_copy(update={"features": features})

    def describe(self, model: "Model", member: int, fired: int) -> str:
        for each in self.pool:
            if member < len(each.classifier.members):
                return each.classifier.describe(model, member, fired)
            member -= len(each.classifier.members)
        return "heard " + ", ".join(each.name for bit, each in enumerate(self.pool) if fired >> bit & 1)

    def outline(self, model: "Model") -> list[str]:
        return [f"A pool of {', '.join(member.name for member in self.pool)}", self.combiner.summary]
