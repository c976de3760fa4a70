"""Two classifiers in a row, as the model file stores them."""

from typing import TYPE_CHECKING, Literal

from hifrelay.base.errors import InputError
from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers.checks import check_indices, inside
from hifrelay.codegen.classifiers.ensemble import Part, part_sources
from hifrelay.codegen.classifiers.numbers import Count
from hifrelay.codegen.templating import render

if TYPE_CHECKING:
    from hifrelay.codegen.model import Model


class Stages(Schema):
    """`first` takes `subclass` for `parent`. `second` then shares out that vote between the two."""

    kind: Literal["stages"] = "stages"
    parent: Count
    subclass: Count
    first: Part
    second: Part

    @property
    def members(self) -> tuple[str, ...]:
        stages = enumerate((self.first, self.second), 1)
        return tuple(f"stage {number} {member}" for number, stage in stages for member in stage.members)

    def check(self, feature_count: int, class_count: int, feature_bits: int = 32) -> None:
        check_indices("parent", "class", [self.parent], class_count)
        check_indices("subclass", "class", [self.subclass], class_count)
        if self.parent == self.subclass:
            raise InputError("subclass: must differ from parent")
        for field, stage in (("first", self.first), ("second", self.second)):
            with inside(field):
                stage.check(feature_count, class_count, feature_bits)

    def emit(self, model: "Model") -> dict[str, str]:
        parts = part_sources({"stage1": self.first.emit(model), "stage2": self.second.emit(model)})
        return parts | {"hif_classifier.c": render("hif_stages.c.j2", model=model, stages=self)}

    def describe(self, model: "Model", member: int, fired: int) -> str:
        if member < len(self.first.members):
            return self.first.describe(model, member, fired)
        return self.second.describe(model, member - len(self.first.members), fired)

    def outline(self, model: "Model") -> list[str]:
        parent, subclass = model.classes[self.parent], model.classes[self.subclass]
        lines = []
        for title, stage in (
            (f"Stage 1, in which {subclass} counts as {parent}:", self.first),
            (f"Stage 2, {subclass} or {parent}:", self.second),
        ):
            details = stage.outline(model) if hasattr(stage, "outline") else stage.members
            lines += [title, *(f"  {line}" for line in details)]
        return lines
