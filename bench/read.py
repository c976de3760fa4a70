"""Loading COMTRADE beside the `comtrade` package, and streaming long recordings. All files are synthetic."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import comtrade
import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import csv

from bench.row import Row
from hifrelay.host.reading import read_recording

NAMES = ("IA", "IB", "IC", "IN", "VA", "VB", "VC")
LOAD_RATE_HZ = 4800
LOAD_SECONDS = {"ASCII": 100, "BINARY": 200, "FLOAT32": 200}
HOUR_S = 3600
HOUR_CASES = (("BINARY", 4000), ("BINARY", 24000), ("CSV", 4000), ("CSV", 24000))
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


def _cpu_s(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _load(path: Path, kind: str) -> Row:
    """Both read every channel: the file has no status channels, and each analog one has a role."""
    theirs = comtrade.load(str(path), use_numpy_arrays=True)
    np.testing.assert_allclose(list(read_recording(path).channels.values()), theirs.analog, rtol=1e-6)
    ours_s = min(_cpu_s(lambda: read_recording(path)) for _ in range(3))
    peer_s = min(
        _cpu_s(partial(comtrade.load, str(path), use_numpy_arrays=arrays, use_double_precision=double))
        for arrays in (True, False)
        for double in (True, False)
    )
    size_mb = path.with_suffix(".dat").stat().st_size / 1e6
    return Row(f"load {kind}", ours_s, peer_s, "CPU s", f"{theirs.total_samples} samples, {size_mb:.0f} MB")


def _replay(path: Path, case: str, duration_s: float) -> Row:
    """The whole command in its own process, start-up included."""
    with subprocess.Popen(
        [sys.executable, "-m", "hifrelay.cli", "replay", "--json", str(path)], stdout=subprocess.DEVNULL
    ) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"replay of {path} failed")
    cpu_s = usage.ru_utime + usage.ru_stime
    peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Row(case, cpu_s, None, "CPU s", f"{duration_s / cpu_s:.0f}x real time, {peak_mb:.0f} MB")


def run() -> Iterable[Row]:
    # Replays go first, while this process is small: a child's peak memory starts from its parent's.
    with tempfile.TemporaryDirectory() as folder:
        path = write_file(Path(folder), "BINARY", LOAD_RATE_HZ, 1, len(NAMES))
        _replay(path, "compile the host twin", 1)
        yield _replay(path, "replay one second, BINARY, warm cache", 1)
    for kind, rate_hz in HOUR_CASES:
        with tempfile.TemporaryDirectory() as folder:
            path = write_file(Path(folder), kind, rate_hz, HOUR_S, 4)
            yield _replay(path, f"replay one hour, {kind}, {rate_hz} Hz", HOUR_S)
    for kind, seconds in LOAD_SECONDS.items():
        with tempfile.TemporaryDirectory() as folder:
            yield _load(write_file(Path(folder), kind, LOAD_RATE_HZ, seconds, len(NAMES)), kind)
