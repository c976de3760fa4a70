"""Simulated records as COMTRADE files, with a list that `train` and `evaluate` read."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from hifrelay.base.files import write_atomic
from hifrelay.base.progress import track
from hifrelay.host.recording import Record
from hifrelay.host.writing import write_comtrade

LIST_NAME = "labels.csv"


def export_comtrade(records: Sequence[Record], folder: Path) -> Path:
    """Each record's trigger time is its true onset. Returns the `path,label` list, which is written last."""
    listing = io.StringIO()
    rows = csv.writer(listing, lineterminator="\n")
    rows.writerow(["path", "label"])
    for record in track(records, "Writing COMTRADE", len(records)):
        name = f"{record.recording.name}.cfg"
        write_comtrade(record.recording, folder / name, trigger_s=record.truth.onset_s or 0.0)
        rows.writerow([name, record.truth.label])
    write_atomic(folder / LIST_NAME, listing.getvalue())
    return folder / LIST_NAME
