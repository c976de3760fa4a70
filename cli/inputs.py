"""Opens the DATA argument for the commands that take one."""

import json
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Any

from hifrelay.base.errors import InputError
from hifrelay.cli import output
from hifrelay.codegen.features import feature_set
from hifrelay.host.reading import ReadOptions
from hifrelay.train.data import Data, open_data
from hifrelay.train.methods import fit_classifier


def open_noting(path: Path, options: ReadOptions, label: str | None) -> Data:
    data = open_data(path, options, label)
    for note in getattr(data, "notes", ()):
        output.note(f"note: {path}: {note}")
    return data


def open_for_training(path: Path, features: str, options: ReadOptions, label: str | None) -> Data:
    return open_noting(path, replace(options, required=feature_set(features).roles), label)


def method_params(pool: str | None, search: int, pairs: list[str] | None = None) -> dict[str, Any]:
    """A value is a JSON number, true, false or null, or else text."""
    params: dict[str, Any] = {key: value for key, value in {"pool": pool, "search": search}.items() if value}
    for pair in pairs or ():
        key, equals, text = pair.partition("=")
        if not equals or key in signature(fit_classifier).parameters:
            raise InputError(f"--set {pair}: expected KEY=VALUE, for a setting of the method")
        try:
            params[key] = json.loads(text.lower(), parse_constant=str)
        except ValueError:
            params[key] = text
    return params
