"""Simulated records as COMTRADE files, with a list that `train` and `evaluate` read."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from hifrelay.base.errors import InputError
from hifrelay.base.files import check_writable, write_atomic
from hifrelay.base.progress import track
from hifrelay.host.recording import Record
from hifrelay.host.writing import write_comtrade

LIST_NAME = "labels.csv"
_EXPORTED_LINE = re.compile(r"(path,label|(?P<label>.+)-\d{5,}\.cfg,(?P=label))\n")


def check_export_folder(folder: Path) -> None:
    """An earlier export may be replaced, but not a list that the user wrote or edited."""
    listing = folder / LIST_NAME
    check_writable(listing)
    if listing.exists():
        with listing.open(encoding="utf-8", errors="replace") as lines:
            if not all(map(_EXPORTED_LINE.fullmatch, lines)):
                raise InputError(f"{listing}: is not from an export, and would be lost; name another folder")


def export_comtrade(records: Sequence[Record], folder: Path) -> Path:
    """Each record's trigger time is its true onset. Returns the `path,label` list, which is written last."""
    check_export_folder(folder)
    listing = io.StringIO()
    rows = csv.writer(listing, lineterminator="\n")
    rows.writerow(["path", "label"])
    for record in track(records, "Writing COMTRADE", len(records)):
        name = f"{record.recording.name}.cfg"
        write_comtrade(record.recording, folder / name, trigger_s=record.truth.onset_s or 0.0)
        rows.writerow([name, record.truth.label])
    write_atomic(folder / LIST_NAME, listing.getvalue())
    return folder / LIST_NAME
