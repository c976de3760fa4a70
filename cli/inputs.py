"""Opens the DATA argument for the commands that take one."""

from dataclasses import replace
from pathlib import Path

from hifrelay.base.errors import InputError
from hifrelay.cli import output
from hifrelay.codegen.features import feature_set
from hifrelay.host.reading import ReadOptions
from hifrelay.train.data import Data, open_data


def open_noting(path: Path, options: ReadOptions, label: str | None) -> Data:
    data = open_data(path, options, label)
    for note in getattr(data, "notes", ()):
        output.note(f"note: {path}: {note}")
    return data


def open_for_training(path: Path, features: str, options: ReadOptions, label: str | None) -> Data:
    return open_noting(path, replace(options, required=feature_set(features).roles), label)


def refuse_overwriting(out: Path, data: Path) -> None:
    if out.exists() and data.exists() and out.samefile(data):
        raise InputError(f"{out}: is also the input; write to another file")
