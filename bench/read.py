"""Loading COMTRADE beside the `comtrade` package, and streaming long recordings. All files are synthetic."""

import tempfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import comtrade
import numpy as np

from bench.recordings import NAMES, write_file
from bench.row import Row
from bench.timing import command_cost, cpu_s
from hifrelay.host.reading import read_recording

LOAD_RATE_HZ = 4800
LOAD_SECONDS = {"ASCII": 100, "BINARY": 200, "FLOAT32": 200}
HOUR_S = 3600
HOUR_CASES = (("BINARY", 4000), ("BINARY", 24000), ("CSV", 4000), ("CSV", 24000))


def _load(path: Path, kind: str) -> Row:
    """Both read every channel: the file has no status channels, and each analog one has a role."""
    theirs = comtrade.load(str(path), use_numpy_arrays=True)
    np.testing.assert_allclose(list(read_recording(path).channels.values()), theirs.analog, rtol=1e-6)
    ours_s = cpu_s(lambda: read_recording(path), 3)
    peer_s = min(
        cpu_s(partial(comtrade.load, str(path), use_numpy_arrays=arrays, use_double_precision=double))
        for arrays in (True, False)
        for double in (True, False)
    )
    size_mb = path.with_suffix(".dat").stat().st_size / 1e6
    return Row(f"load {kind}", ours_s, peer_s, "CPU s", f"{theirs.total_samples} samples, {size_mb:.0f} MB")


def _replay(path: Path, case: str, duration_s: float) -> Row:
    cost = command_cost("replay", "--json", path)
    return Row(
        case, cost.cpu_s, None, "CPU s", f"{duration_s / cost.cpu_s:.0f}x real time, {cost.peak_mb:.0f} MB"
    )


def run() -> Iterable[Row]:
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
