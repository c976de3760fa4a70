"""Two classifiers in a row, as the model file stores them."""

from typing import TYPE_CHECKING, Literal

from hifrelay.base.errors import InputError
from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers.ensemble import Part, part_sources
from hifrelay.codegen.classifiers.rules import Count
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
    def _stages(self) -> dict[str, Part]:
        return {"stage 1": self.first, "stage 2": self.second}

    @property
    def members(self) -> tuple[str, ...]:
        return tuple(f"{name} {member}" for name, stage in self._stages.items() for member in stage.members)

    def check(self, feature_count: int, class_count: int) -> None:
        if self.parent == self.subclass or max(self.parent, self.subclass) >= class_count:
            raise InputError(f"parent and subclass: expected two of the classes 0 to {class_count - 1}")
        for name, stage in self._stages.items():
            try:
                stage.check(feature_count, class_count)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None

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
