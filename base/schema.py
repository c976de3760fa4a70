"""The base of everything that is stored in a validated file."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from hifrelay.base.errors import InputError

MAX_TOML_BYTES = 1 << 20


class Schema(BaseModel):
    """Immutable, and strict about unknown fields, so that a misspelt setting is never ignored."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def read_toml(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_TOML_BYTES:
        raise InputError(f"{path}: larger than the 1 MiB limit for a TOML file")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not a UTF-8 TOML file: {error}") from None
