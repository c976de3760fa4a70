"""k nearest neighbours, as the model file stores them."""

from typing import TYPE_CHECKING, Literal

from hifrelay.base.errors import InputError
from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers.numbers import c_array
from hifrelay.codegen.classifiers.reference import Reference
from hifrelay.codegen.templating import render

if TYPE_CHECKING:
    from hifrelay.codegen.model import Model


class Neighbours(Schema):
    kind: Literal["neighbours"] = "neighbours"
    weights: Literal["uniform", "distance"] = "uniform"
    reference: Reference

    @property
    def members(self) -> tuple[str, ...]:
        return ("k-NN",)

    def check(self, feature_count: int, class_count: int, feature_bits: int = 32) -> None:
        self.reference.check(feature_count, class_count)

    def emit(self, model: "Model") -> dict[str, str]:
        return {"hif_classifier.c": render("hif_neighbours.c.j2", model=model, spec=self, array=c_array)}

    def describe(self, model: "Model", member: int, fired: int) -> str:
        """`fired` is the nearest row."""
        if fired >= len(self.reference.labels):
            raise InputError(f"k-NN: has no reference row {fired + 1}")
        return f"nearest to reference row {fired + 1}, which is {model.classes[self.reference.labels[fired]]}"

    def outline(self, model: "Model") -> list[str]:
        return [f"{self.reference.summary}, vote with {self.weights} weights"]
