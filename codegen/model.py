"""The model file: the contract between training and code generation."""

import hashlib
import json
import re
from functools import cached_property
from pathlib import Path
from typing import Any, Final, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from hifrelay.base.errors import InputError, invalid_file
from hifrelay.base.files import write_atomic
from hifrelay.base.schema import Schema
from hifrelay.codegen.classifiers import Classifier
from hifrelay.codegen.classifiers.checks import inside
from hifrelay.codegen.classifiers.numbers import Listed
from hifrelay.codegen.features import Feature, FrontEnd, feature_set

FORMAT: Final = "hifrelay-model"
VERSION: Final = 1
SHIPPED_MODEL = Path(__file__).parent / "shipped-model.json"
MAX_MODEL_BYTES = 64 << 20
MAX_CLASSES = 200
QUIET_CLASS = "normal"


class Model(Schema):
    """A table model has no front end. A model without a classifier only extracts features."""

    format: Literal["hifrelay-model"] = FORMAT
    version: Literal[1] = VERSION
    front_end: FrontEnd | None
    feature_set: str
    features: Listed[Feature] = Field(min_length=1, max_length=4096)
    classes: Listed[str] = Field(min_length=1, max_length=MAX_CLASSES)
    provenance: dict[str, Any] = Field(default_factory=dict)
    classifier: Classifier | None = None

    @field_validator("feature_set")
    @classmethod
    def _is_known(cls, name: str) -> str:
        feature_set(name)
        return name

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if len(set(self.classes)) < len(self.classes):
            raise ValueError("classes: a name is repeated")
        feature_set(self.feature_set).check(self.front_end, self.features)
        if self.classifier:
            with inside("classifier"):
                self.classifier.check(len(self.features), len(self.classes), 16 if self.front_end else 32)
        return self

    @cached_property
    def hash(self) -> str:
        """SHA-256 of all that affects a decision, which leaves out the provenance."""
        content = self.model_dump(mode="json", exclude={"provenance"}, exclude_none=True)
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()

    @property
    def members(self) -> tuple[str, ...]:
        return tuple(self.classifier.members) if self.classifier else ()

    @property
    def channels(self) -> int:
        """int16 values in a frame. A table row travels as the two halves of each int32."""
        return len(self.front_end.channels) if self.front_end else 2 * len(self.features)

    def replace(self, **changes: Any) -> "Model":
        """A validated copy. Unlike `model_copy`, it never carries a stale hash."""
        try:
            return Model(**{name: getattr(self, name) for name in Model.model_fields} | changes)
        except ValidationError as error:  # such as a trained classifier that is past the device's limits
            raise invalid_file("the model", error) from None


def load_model(path: Path | str | None = None) -> Model:
    """Read a model file, or the shipped model."""
    path = Path(path or SHIPPED_MODEL)
    with path.open("rb") as file:
        text = file.read(MAX_MODEL_BYTES + 1)  # a pipe or a device has no size to ask for
    if len(text) > MAX_MODEL_BYTES:
        raise InputError(f"{path}: larger than the {MAX_MODEL_BYTES >> 20} MiB limit for a model file")
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a model file: {error}") from None
    if not isinstance(content, dict) or content.get("format") != FORMAT:
        raise InputError(f'{path}: format: not a model file; expected "{FORMAT}"')
    if isinstance(content.get("version"), int) and content["version"] > VERSION:
        raise InputError(
            f"{path}: version: {content['version']} is newer than this hifrelay reads ({VERSION}); upgrade it"
        )
    stored_hash = content.pop("hash", None)
    try:
        model = Model.model_validate({"front_end": None} | content)
    except ValidationError as error:
        raise invalid_file(path, error) from None
    if stored_hash not in (None, model.hash):
        raise InputError(f'{path}: hash: the file was changed; if that is meant, delete its "hash" line')
    return model


def save_model(model: Model, path: Path | str) -> None:
    content = model.model_dump(mode="json", exclude_none=True)
    write_atomic(Path(path), _readable_json({"format": FORMAT, "hash": model.hash} | content) + "\n")


def _readable_json(value: object, indent: str = "") -> str:
    """JSON with each rule, feature or row of numbers on one line."""
    compact = json.dumps(value, allow_nan=False)
    if len(compact) <= 200 or not isinstance(value, dict | list) or re.fullmatch(r"[^{\"\[]*", compact[1:]):
        return compact
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _readable_json(item, inner) for item in value) + f"\n{indent}]"
    lines = (f"{inner}{json.dumps(key)}: {_readable_json(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
