"""Opens DATA: a simulated data set, a list of recordings, or a feature table."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hifrelay.base.errors import InputError
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.host.reading import LabelList, ReadOptions, is_label_list
from hifrelay.host.reading.options import DEFAULT_OPTIONS
from hifrelay.host.recording import Record, Truth
from hifrelay.host.stimulus import Stimulus, prepare, required_roles, table_stimulus
from hifrelay.sim.dataset import DataSet, is_dataset
from hifrelay.train.methods import DEFAULT_METHOD
from hifrelay.train.tables import FeatureTable, encode_rows, is_table, read_table

Data = Sequence[Record] | FeatureTable
KEPT_BYTES = 256 << 20


class _KeptList(LabelList):
    """Training and scoring go over the records several times, so as many as fit are parsed only once."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        super().__init__(path, options)
        self._kept: dict[int, Record] = {}
        self._room_bytes = KEPT_BYTES

    def _load(self, index: int) -> Record:
        if index in self._kept:
            return self._kept[index]
        record = super()._load(index)
        self._room_bytes -= sum(wave.nbytes for wave in record.recording.channels.values())
        if self._room_bytes >= 0:
            self._kept[index] = record
        return record


def open_data(path: Path | str, options: ReadOptions = DEFAULT_OPTIONS, label: str | None = None) -> Data:
    """Records are read when they are asked for. `label` names a table's class column."""
    path = Path(path)
    if is_dataset(path) or is_label_list(path):
        if label is not None:
            raise InputError(f"--label: names a column of a feature table, and {path} holds waveforms")
        return DataSet(path) if is_dataset(path) else _KeptList(path, options)
    if is_table(path):
        return read_table(path, label)
    raise InputError(f"{path}: is not a simulated data set, a path,label list, or a CSV or ARFF table")


def open_records(path: Path | str, options: ReadOptions = DEFAULT_OPTIONS) -> Sequence[Record]:
    data = open_data(path, options)
    if isinstance(data, FeatureTable):
        raise InputError(f"{path}: is a feature table, and waveforms are needed here")
    return data


def options_for(model: Model, options: ReadOptions) -> ReadOptions:
    """Makes a reader insist on the channels that `model` needs."""
    return replace(options, required=required_roles(model))


def truths_of(data: Data) -> list[Truth]:
    if isinstance(data, FeatureTable):
        groups = [None] * len(data) if data.groups is None else [str(group) for group in data.groups]
        return [Truth(data.classes[y], group) for y, group in zip(data.y, groups, strict=True)]
    return list(data.truths) if hasattr(data, "truths") else [record.truth for record in data]


def features_for(data: Data, asked: str = "default") -> str:
    """The feature set to train with. By default, simulated records get the one that their study names."""
    return _studys_choice(data, "features", "default") if asked == "default" else asked


def method_for(data: Data, asked: str = "default") -> str:
    """The same for the method."""
    return _studys_choice(data, "method", DEFAULT_METHOD) if asked == "default" else asked


def _studys_choice(data: Data, field: str, otherwise: str) -> str:
    if isinstance(data, DataSet):
        return str(data.settings.get(field, otherwise))
    study = getattr(data, "study", None)  # a simulation that was never written to a file
    return getattr(study, field, otherwise)


def source_of(data: Data) -> dict[str, object]:
    """Enough to find or remake the data, with no folder names."""
    if isinstance(data, DataSet):
        return {"study": data.settings["name"], "seed": data.settings["seed"], "origin": "simulated"}
    path = getattr(data, "path", None)
    return {"file": path.name, "origin": "the user's files"} if path else {}


def stimuli(
    data: Data, model: Model, indices: Iterable[int], settings: Settings | None = None
) -> Iterator[Stimulus]:
    """What a device is given for each chosen record or row."""
    if isinstance(data, FeatureTable):
        rows = encode_rows(data, model)
        return (table_stimulus(rows[index : index + 1], f"row {index + 1}") for index in indices)
    return (prepare(data[index].recording, model, settings) for index in indices)
