"""From arrays and files to events."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hifrelay.api.arguments import ModelLike, PathName, SettingsLike, as_model, as_settings
from hifrelay.api.replayer import Replayed, Replayer
from hifrelay.base.errors import CheckError, InputError
from hifrelay.host.events import Event
from hifrelay.host.reading import ReadOptions, RecordingFile, open_samples, read_recording
from hifrelay.host.reading.roles import OTHER_ROLES, ROLES
from hifrelay.host.recording import PHASE_CURRENTS, PHASE_VOLTAGES, Record, Recording, Truth
from hifrelay.host.stimulus import required_roles
from hifrelay.host.writing import write_comtrade, write_csv

Samples = ArrayLike | Mapping[str, ArrayLike] | Recording

_LAYOUTS = {
    len(roles): roles
    for roles in (("ia",), PHASE_CURRENTS, (*PHASE_CURRENTS, "in"), PHASE_CURRENTS + PHASE_VOLTAGES, ROLES)
}


def detect(
    samples: Samples,
    rate_hz: float | None = None,
    *,
    line_hz: float | None = None,
    model: ModelLike = None,
    settings: SettingsLike = None,
    board: str | None = None,
    port: str | None = None,
) -> list[Event]:
    """The events that the relay raises on a waveform in primary amps and volts.

    `samples` is a `Recording`, arrays by role, or one array with these channels along its shorter axis:
    ia; ia, ib, ic; those and in; ia, ib, ic, va, vb, vc; or ia, ib, ic, in, va, vb, vc.
    NaN marks a missing value. `line_hz` is measured unless given. What mending and scaling did comes as
    warnings. With a `board` or `port` the device decides, and a difference from the host is a `CheckError`.
    """
    loaded = as_model(model)
    with (
        _opened(samples, rate_hz, line_hz, required_roles(loaded)) as file,
        Replayer(loaded, as_settings(settings), board, port) as replayer,
    ):
        result = replayer.recording(file)
    if result.first_mismatch:
        raise CheckError(f"{result.target} differs from the host at {result.first_mismatch}")
    for note in result.notes + ([] if result.verdict else ["too short for the relay to arm"]):
        warnings.warn(f"samples: {note}", stacklevel=2)
    return result.events


def labelled(
    samples: Samples,
    label: str,
    rate_hz: float | None = None,
    *,
    line_hz: float | None = None,
    onset_s: float | None = None,
    group: str | None = None,
) -> Record:
    """A waveform, as `detect` takes it, with its class. A list of these is data to train on or score."""
    if not isinstance(label, str) or not label.strip():
        raise InputError(f"label: expected the name of a class, not {label!r}")
    with _opened(samples, rate_hz, line_hz, None) as file:
        if len(file.stretches) > 1:
            raise InputError("samples: a long run of missing values breaks the waveform; label each part")
        stretch = file.stretches[0]
        if onset_s is not None:
            onset_s -= stretch.start_s
            if not 0 <= onset_s < stretch.duration_s:
                raise InputError("onset_s: is outside the waveform")
        return Record(stretch.load(), Truth(label, group, onset_s=onset_s))


def read(
    path: PathName, *, channels: str | None = None, rate_hz: float | None = None, line_hz: float | None = None
) -> Recording:
    """A COMTRADE, CSV, `.mat` or `.npz` file in primary units. The options are those of the commands."""
    return read_recording(path, ReadOptions(channels, rate_hz, line_hz, required=("ia",)))


def write(recording: Recording, path: PathName) -> Path:
    """Save as the plain CSV if `path` ends in `.csv`, or as a COMTRADE pair if in `.cfg`."""
    writers: dict[str, Callable[[Recording, Path], Path]] = {".csv": write_csv, ".cfg": write_comtrade}
    if not (writer := writers.get(Path(path).suffix.lower())):
        raise InputError(f"{path}: name a .csv or .cfg file to write")
    return writer(recording, Path(path))


def replay(
    paths: PathName | Iterable[PathName],
    *,
    model: ModelLike = None,
    settings: SettingsLike = None,
    board: str | None = None,
    port: str | None = None,
    channels: str | None = None,
    rate_hz: float | None = None,
    line_hz: float | None = None,
) -> list[Replayed]:
    """A result for each file, of any length, and for each in a folder. A bad file's result has `error`."""
    listed = [paths] if isinstance(paths, str | PathLike) else paths
    with Replayer(as_model(model), as_settings(settings), board, port) as replayer:
        return replayer.files(listed, ReadOptions(channels, rate_hz, line_hz))


def _opened(
    samples: Samples, rate_hz: float | None, line_hz: float | None, required: tuple[str, ...] | None
) -> AbstractContextManager[RecordingFile]:
    """With no roles `required`, all that are given are."""
    name = "samples"
    if isinstance(samples, Recording):
        name, rate_hz, line_hz = samples.name, rate_hz or samples.rate_hz, line_hz or samples.line_hz
        samples = samples.channels
    if rate_hz is None:
        raise InputError("rate_hz: give the sample rate of the array")
    channels = _by_role(samples)
    if absent := [role for role in required or () if role not in channels]:
        raise InputError(f"samples: the model needs {', '.join(absent)}, and was given {', '.join(channels)}")
    naming = ",".join(f"{role}={role}" for role in channels)
    return open_samples(channels, ReadOptions(naming, rate_hz, line_hz, required or tuple(channels)), name)


def _by_role(samples: Any) -> dict[str, NDArray]:
    if hasattr(samples, "keys"):  # a data frame too
        channels = {str(role).lower(): _numbers(samples[role], f"samples[{role!r}]") for role in samples}
        channels.pop("time", None)
        if unknown := [role for role in channels if role not in ROLES + OTHER_ROLES]:
            raise InputError(f"samples: {unknown[0]!r} is not one of the roles {', '.join(ROLES)}")
        shapes = {wave.shape for wave in channels.values()}
        if len(shapes) != 1 or len(min(shapes)) != 1:
            raise InputError(f"samples: expected one-dimensional arrays of one length, not {sorted(shapes)}")
        return channels
    array = np.atleast_2d(_numbers(samples, "samples"))
    rows = array if array.shape[0] <= array.shape[1] else array.T
    if rows.ndim != 2 or len(rows) not in _LAYOUTS:
        raise InputError(f"samples: expected 1, 3, 4, 6 or 7 channels, not an array of shape {array.shape}")
    return dict(zip(_LAYOUTS[len(rows)], rows, strict=True))


def _numbers(values: Any, name: str) -> NDArray:
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"{name}: the channels differ in length") from None
    if array.dtype.kind not in "iuf":
        raise InputError(f"{name}: expected real numbers, not {array.dtype}")
    return np.where(values.mask, np.nan, array) if np.ma.is_masked(values) else array
