"""The data set file: a ZIP archive of `index.json` and one member of ADC counts for each record."""

import json
import zipfile
import zlib
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import Field, PositiveFloat, ValidationError

from hifrelay.base.errors import InputError, invalid_file
from hifrelay.base.files import atomic_path
from hifrelay.base.schema import Schema
from hifrelay.host.recording import LazyRecords, Record, Recording, Truth

if TYPE_CHECKING:
    from hifrelay.sim.study import Study

FORMAT, VERSION = "hifrelay data set", 1
INDEX = "index.json"
MAX_MEMBER_BYTES = 1 << 30
FULL_SCALE_COUNTS = 32768
# zipfile raises RuntimeError where a damaged header claims encryption or an unknown compression.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError)


class _Entry(Schema):
    name: str
    rate_hz: float = Field(ge=400, le=1e6)
    line_hz: PositiveFloat
    samples: int = Field(gt=0)
    full_scale: dict[str, PositiveFloat] = Field(min_length=1)  # by role, in the order of the stored rows
    truth: Truth


class _Index(Schema):
    format: str = FORMAT
    version: int = VERSION
    study: dict[str, Any]
    records: list[_Entry] = Field(min_length=1)


def _member(number: int) -> str:
    return f"records/{number:07d}.int16"


def write_dataset(path: Path, study: "Study", records: Iterable[Record]) -> list[Truth]:
    """Write records as they come. The file appears only when it is whole."""
    entries = []
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:
        for number, record in enumerate(records):
            recording = record.recording
            full_scale = {role: recording.full_scale[role] for role in recording.channels}
            counts = [
                wave * (FULL_SCALE_COUNTS / full_scale[role]) for role, wave in recording.channels.items()
            ]
            archive.writestr(zipfile.ZipInfo(_member(number)), np.rint(counts).astype("<i2").tobytes())
            entries.append(
                _Entry(
                    name=recording.name,
                    rate_hz=recording.rate_hz,
                    line_hz=recording.line_hz,
                    samples=recording.samples,
                    full_scale=full_scale,
                    truth=record.truth,
                )
            )
        index = _Index(study=study.model_dump(mode="json"), records=entries)
        archive.writestr(zipfile.ZipInfo(INDEX), index.model_dump_json())
    return [entry.truth for entry in entries]


def is_dataset(path: Path) -> bool:
    """Whether a file begins as a data set does, even if the rest of it is damaged."""
    with path.open("rb") as file:
        head = file.read(64)
    return head.startswith(b"PK") and head[30:].startswith(_member(0).encode())


class DataSet(LazyRecords):
    """Reads a record when it is asked for. It may be sent to other processes, which open the file again."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        try:
            self._archive = zipfile.ZipFile(self.path)
            content = json.loads(self._read(INDEX))
        except (*_DAMAGE, json.JSONDecodeError):
            raise InputError(f"{self.path}: is not a whole data set from `hifrelay simulate`") from None
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise InputError(f"{self.path}: is not a data set from `hifrelay simulate`")
        if content.get("version") != VERSION:
            raise InputError(
                f"{self.path}: is a version {content.get('version')} data set, "
                f"and this hifrelay reads version {VERSION}; upgrade hifrelay"
            )
        try:
            self._index = _Index.model_validate(content)
        except ValidationError as error:
            raise invalid_file(self.path, error) from None

    def __reduce__(self) -> tuple[type["DataSet"], tuple[Path]]:
        return DataSet, (self.path.absolute(),)

    def _read(self, member: str) -> bytes:
        try:
            if self._archive.getinfo(member).file_size > MAX_MEMBER_BYTES:
                raise InputError(f"{self.path}: {member}: is past the limit of 1 GiB")
            return self._archive.read(member)
        except KeyError:
            raise InputError(f"{self.path}: has no {member}, so it is not a whole data set") from None
        except (*_DAMAGE, OSError) as error:
            raise InputError(f"{self.path}: is damaged: {error}") from None

    @property
    def settings(self) -> dict[str, Any]:
        """The study that made it, as plain values. Unlike `study`, this does not load the simulator."""
        return self._index.study

    @cached_property
    def study(self) -> "Study":
        from hifrelay.sim.study import Study

        try:
            return Study.model_validate(self._index.study)
        except ValidationError as error:
            raise invalid_file(self.path, error) from None

    @property
    def truths(self) -> list[Truth]:
        return [entry.truth for entry in self._index.records]

    def __len__(self) -> int:
        return len(self._index.records)

    def _load(self, number: int) -> Record:
        entry, content = self._index.records[number], self._read(_member(number))
        if len(content) != 2 * entry.samples * len(entry.full_scale):
            raise InputError(
                f"{self.path}: {_member(number)}: does not hold {entry.samples} samples a channel"
            )
        rows = np.frombuffer(content, "<i2").reshape(len(entry.full_scale), -1)
        channels = {
            role: row * np.float32(full_scale / FULL_SCALE_COUNTS)
            for (role, full_scale), row in zip(entry.full_scale.items(), rows, strict=True)
        }
        return Record(
            Recording(channels, entry.rate_hz, entry.line_hz, entry.name, dict(entry.full_scale)), entry.truth
        )
