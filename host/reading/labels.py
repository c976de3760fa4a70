"""A `path,label` list of the user's own recordings."""

import math
import os
from dataclasses import replace
from pathlib import Path
from unicodedata import normalize

from hifrelay.base.errors import InputError
from hifrelay.codegen.layout import BUILT_IN_KINDS
from hifrelay.host.reading.dialect import Dialect, read_head, text_lines
from hifrelay.host.reading.options import DEFAULT_OPTIONS, ReadOptions
from hifrelay.host.reading.stream import open_recording
from hifrelay.host.reading.table import Table, parse_table, read_table
from hifrelay.host.recording import LazyRecords, Record, Truth

COLUMNS = {
    **dict.fromkeys(("path", "file", "filename", "filepath", "recording"), "path"),
    **dict.fromkeys(("label", "class"), "label"),
    "group": "group",
    "onsets": "onset_s",
}
# The relay and the scores know these by name, so a list's `HIF` or `Load switching` must become them.
RELAY_CLASSES = (
    *BUILT_IN_KINDS,
    "normal",
    "load_switching",
    "capacitor_switching",
    "inrush",
    "series_arc",
    "internal",
    "external",
)


def is_label_list(path: Path) -> bool:
    """Looks only at the start of the file."""
    return (
        path.is_file()
        and {"path", "label"} <= _columns(parse_table(text_lines(read_head(path))[:200])).keys()
    )


def _columns(table: Table) -> dict[str, int]:
    keys = ("".join(filter(str.isalnum, heading.lower())) for heading in table.header)
    # Where a list has both `file` and `path`, the documented name wins.
    ranked = sorted(
        ((key in COLUMNS.values(), -index, key) for index, key in enumerate(keys) if key in COLUMNS)
    )
    return {COLUMNS[key]: -index for _, index, key in ranked}


class LabelList(LazyRecords):
    """The list is checked at once; each recording is read when it is asked for."""

    def __init__(self, path: Path | str, options: ReadOptions = DEFAULT_OPTIONS) -> None:
        self.path, self.options = Path(path), options
        self.paths: list[Path] = []
        self.truths: list[Truth] = []
        table = read_table(self.path)
        columns = _columns(table)
        if not {"path", "label"} <= columns.keys():
            raise InputError(
                f"{path}: a label list starts with the header path,label; "
                f"found {','.join(table.header)[:80]!r}"
            )
        lines: dict[tuple[Path, float | None], int] = {}
        spellings = {_spelling_key(name): name for name in RELAY_CLASSES}
        groups: dict[str, str] = {}
        for line, cells in table.rows:
            try:
                if any(cells[len(table.header) :]):
                    raise ValueError("more fields than the header has; quote a name that holds the separator")
                row = {name: cells[index] for name, index in columns.items()}
                file, truth = self._file(row["path"]), _truth(row, table.dialect)
                label = spellings.setdefault(_spelling_key(truth.label), truth.label)
                group = truth.group and groups.setdefault(_spelling_key(truth.group), truth.group)
                if (earlier := lines.setdefault((file.resolve(), truth.onset_s), line)) != line:
                    raise ValueError(f"path: {row['path']} is already on line {earlier}")
            except ValueError as error:
                raise InputError(f"{path}: line {line}: {error}") from None
            self.paths.append(file)
            self.truths.append(replace(truth, label=label, group=group))
        if not self.paths:
            raise InputError(f"{path}: lists no recordings")

    def _file(self, name: str) -> Path:
        if not name:
            raise ValueError("path: is empty")
        # pathlib's own methods raise for a name like `~old.cfg`, and for one that is too long.
        file = self.path.parent / os.path.expanduser(name.replace("\\", "/"))  # noqa: PTH111
        if not os.path.isfile(file):  # noqa: PTH113
            raise ValueError(f"path: no such file: {str(file)[:500]}")
        return file

    def __len__(self) -> int:
        return len(self.paths)

    def _load(self, index: int) -> Record:
        truth = self.truths[index]
        with open_recording(self.paths[index], self.options) as file:
            stretch = file.stretch_at(file.trigger_s if truth.onset_s is None else truth.onset_s)
            if truth.onset_s is not None:
                if not 0 <= truth.onset_s - stretch.start_s < stretch.duration_s:
                    raise InputError(
                        f"{self.path}: onset_s: {truth.onset_s:g} s is outside the waveform in {file.path}"
                    )
                truth = replace(truth, onset_s=truth.onset_s - stretch.start_s)
            return Record(stretch.load(), truth)


def _spelling_key(label: str) -> str:
    """`Tree contact`, `tree_contact` and `TREE CONTACT.` are one class or group, spelled as it first is."""
    return normalize("NFKC", label).casefold().replace("_", " ").removesuffix(".")


def _truth(row: dict[str, str], dialect: Dialect) -> Truth:
    if not row["label"]:
        raise ValueError("label: is empty")
    if "\x1b" in row["label"]:
        raise ValueError(f"label: {row['label'][:40]!r} holds terminal codes")
    try:
        onset_s = dialect.number(row.get("onset_s", ""))
    except ValueError as error:
        raise ValueError(f"onset_s: {error}") from None
    return Truth(
        " ".join(row["label"].split()),
        row.get("group") or None,
        onset_s=None if math.isnan(onset_s) else onset_s,
    )
