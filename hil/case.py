"""A mismatch saved as the exact frames and settings that gave it, so that it can be run again."""

import hashlib
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field, ValidationError

from hifrelay.base.errors import InputError, invalid_file
from hifrelay.base.files import write_atomic
from hifrelay.base.schema import Schema
from hifrelay.codegen.layout import SETTINGS_DTYPE
from hifrelay.codegen.model import Model
from hifrelay.hil.difference import Difference
from hifrelay.host.stimulus import Stimulus

SUFFIX = ".hifcase"
VERSION = 1
MAX_CASE_BYTES = 1 << 30


class _Case(Schema):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64", protected_namespaces=())

    format: Literal["hifrelay-case"]
    version: Literal[1]
    model_hash: str
    record: str
    difference: str
    rate_hz: float = Field(gt=0)
    settings: bytes = Field(min_length=SETTINGS_DTYPE.itemsize, max_length=SETTINGS_DTYPE.itemsize)
    frames: bytes  # interleaved little-endian int16


def save_case(stimulus: Stimulus, difference: Difference, model: Model, folder: Path) -> Path:
    """The name comes from the content, so a case never replaces a different one."""
    text = _Case(
        format="hifrelay-case",
        version=1,
        model_hash=model.hash,
        record=stimulus.name,
        difference=str(difference),
        rate_hz=stimulus.rate_hz,
        settings=stimulus.config.tobytes(),
        frames=stimulus.frames[: difference.frame].astype("<i2").tobytes(),
    ).model_dump_json(indent=1)
    path = folder / f"mismatch-{hashlib.sha256(text.encode()).hexdigest()[:8]}{SUFFIX}"
    write_atomic(path, text + "\n")
    return path


def load_case(path: Path, model: Model) -> Stimulus:
    if path.stat().st_size > MAX_CASE_BYTES:
        raise InputError(f"{path}: larger than the 1 GiB limit for a case")
    try:
        case = _Case.model_validate_json(path.read_bytes())
    except ValidationError as error:
        versions = [each["input"] for each in error.errors() if each["loc"] == ("version",)]
        if versions and isinstance(versions[0], int) and versions[0] > VERSION:
            raise InputError(
                f"{path}: version: {versions[0]} is newer than this hifrelay reads ({VERSION}); upgrade it"
            ) from None
        raise invalid_file(path, error) from None
    if case.model_hash != model.hash:
        raise InputError(
            f"{path}: model_hash: the case is for model {case.model_hash[:16]}; name it with --model"
        )
    if len(case.frames) % (2 * model.channels):
        raise InputError(f"{path}: frames: not a whole number of frames")
    frames = np.frombuffer(case.frames, "<i2").reshape(-1, model.channels)
    return Stimulus(frames, np.frombuffer(case.settings, SETTINGS_DTYPE)[0], case.rate_hz, name=case.record)
