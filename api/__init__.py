"""The Python interface, described in docs/python.md. Bad input raises `InputError`, a `ValueError`."""

from hifrelay.api.signals import detect, labelled, read, replay, write
from hifrelay.api.workflow import build, cross_validate, evaluate, generate_c, hil, simulate, train
from hifrelay.base.errors import CheckError, HifError, InputError, ToolError
from hifrelay.codegen.model import Model, load_model, save_model
from hifrelay.codegen.settings import Settings, load_settings
from hifrelay.host.events import Event
from hifrelay.host.recording import Record, Recording

__all__ = [
    "CheckError",
    "Event",
    "HifError",
    "InputError",
    "Model",
    "Record",
    "Recording",
    "Settings",
    "ToolError",
    "build",
    "cross_validate",
    "detect",
    "evaluate",
    "generate_c",
    "hil",
    "labelled",
    "load_model",
    "load_settings",
    "read",
    "replay",
    "save_model",
    "simulate",
    "train",
    "write",
]
