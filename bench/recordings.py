"""Synthetic recordings of any length, written a second at a time."""

from pathlib import Path

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import csv

NAMES = ("IA", "IB", "IC", "IN", "VA", "VB", "VC")
GAIN = 0.02


def _second(rate_hz: int, channels: int) -> NDArray[np.int16]:
    """One second of noisy three-phase load, in counts."""
    angles = 2 * np.pi * (50 * np.arange(rate_hz)[:, None] / rate_hz - np.arange(3) / 3)
    phases = 15000 * np.sin(angles) + np.random.default_rng(0).normal(0, 5, angles.shape)
    return np.column_stack([phases, phases.sum(axis=1), phases])[:, :channels].astype(np.int16)


def write_file(folder: Path, kind: str, rate_hz: int, seconds: int, channels: int) -> Path:
    counts = _second(rate_hz, channels)
    path = folder / ("record.csv" if kind == "CSV" else "record.cfg")
    row = np.dtype([("lead", "<u4", 2), ("values", "<f4" if kind == "FLOAT32" else "<i2", channels)])
    with (path if kind == "CSV" else path.with_suffix(".dat")).open("wb") as file:
        if kind == "CSV":
            file.write(",".join(["time", *NAMES[:channels]]).lower().encode() + b"\n")
        for second in range(seconds):
            numbers = second * rate_hz + np.arange(rate_hz)
            lead = np.column_stack([numbers + 1, numbers * 1_000_000 // rate_hz])
            if kind in ("CSV", "ASCII"):
                plain = [np.round(numbers / rate_hz, 6), *np.round(counts.T * GAIN, 2)]
                columns = plain if kind == "CSV" else [*lead.T, *counts.T]
                table = pyarrow.table(columns, names=[str(index) for index in range(len(columns))])
                csv.write_csv(table, file, csv.WriteOptions(include_header=False))
            else:
                rows = np.empty(rate_hz, row)
                rows["lead"], rows["values"] = lead, counts
                file.write(rows.tobytes())
    if kind != "CSV":
        lines = ["bench,bench,2013", f"{channels},{channels}A,0D"]
        for number, name in enumerate(NAMES[:channels], 1):
            unit = "A" if name[0] == "I" else "V"
            lines.append(f"{number},{name},{name[1]},,{unit},{GAIN},0,0,-32767,32767,1,1,P")
        start = "01/01/2024,00:00:00.000000"
        lines += ["50", "1", f"{rate_hz},{rate_hz * seconds}", start, start, kind, "1", "0,0", "0,0"]
        path.write_text("\n".join(lines) + "\n")
    return path
