"""The interface takes a model, settings or data as an object or as a path."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from hifrelay.base.errors import InputError
from hifrelay.codegen.model import Model, load_model
from hifrelay.codegen.settings import Settings, load_settings
from hifrelay.host.reading import ReadOptions
from hifrelay.host.recording import Record

if TYPE_CHECKING:
    from hifrelay.train.data import Data

PathName = Path | str
ModelLike = Model | PathName | None  # None: the shipped model
SettingsLike = Settings | PathName | None  # None: the defaults
DataLike = Sequence[Record] | PathName


def as_model(model: ModelLike) -> Model:
    return model if isinstance(model, Model) else load_model(model)


def as_settings(settings: SettingsLike) -> Settings:
    return settings if isinstance(settings, Settings) else load_settings(settings)


def as_data(data: DataLike, options: ReadOptions) -> "Data":
    from hifrelay.train.data import open_data

    if isinstance(data, str | PathLike):
        return open_data(data, options)
    if not len(data) or not isinstance(data[0], Record):
        raise InputError("data: expected a path, or a list of records from `labelled`")
    return data
