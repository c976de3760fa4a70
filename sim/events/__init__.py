"""What can happen on a feeder. An `Event` with a new `kind`, in any module here, is open to studies."""

import importlib
import pkgutil
import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, ClassVar

from numpy.random import Generator
from pydantic import Field, field_validator

from hifrelay.base.schema import Schema
from hifrelay.sim.circuit import Probe
from hifrelay.sim.scene import Scene
from hifrelay.sim.site import Site


@dataclass(frozen=True)
class Outcome:
    """What an event did. A fault lists the `paths` of its current, and begins when one first conducts."""

    location: str | None = None
    phases: str = ""
    paths: list[Probe] = field(default_factory=list)
    truth: dict[str, Any] = field(default_factory=dict)  # further fields of the record's Truth


class Event(Schema):
    """One `[[events]]` table of a study."""

    default_label: ClassVar[str] = "normal"
    needs: ClassVar[str] = "a three-phase bus beyond the relay"

    kind: str
    label: str | None = None
    weight: int = Field(1, ge=1, le=1000)  # its turns among the events of its class
    optional: bool = False  # whether to leave it out, not fail, when no feeder suits it

    @field_validator("label")
    @classmethod
    def _fit_for_a_file_name(cls, label: str | None) -> str | None:
        if label is not None and not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", label):
            raise ValueError(
                "it names files: use up to 64 letters, digits, _ . or -, and start with A-Z or 0-9"
            )
        return label

    @property
    def class_name(self) -> str:
        return self.label or self.default_label

    @property
    def names(self) -> set[str]:
        """What `only` and `without` may call it."""
        return {self.kind, self.class_name}

    def suits(self, site: Site) -> bool:
        return bool(site.buses_with(3))

    def apply(self, scene: Scene, rng: Generator) -> Outcome:
        """Add the event to the scene's circuit, to begin at its onset."""
        raise NotImplementedError


@cache
def kinds() -> dict[str, type[Event]]:
    modules = [
        importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)
    ]
    classes = [value for module in modules for value in vars(module).values() if isinstance(value, type)]
    events = [cls for cls in classes if issubclass(cls, Event) and not cls.model_fields["kind"].is_required()]
    return {cls.model_fields["kind"].default: cls for cls in events}
