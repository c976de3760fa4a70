"""The cost of a call in this process, and of a whole command in its own."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from timeit import repeat

from hifrelay.base.errors import ToolError


def cpu_s(work: Callable[[], object], repeats: int = 1) -> float:
    """The least of `repeats` runs."""
    return min(repeat(work, timer=time.process_time, number=1, repeat=repeats))


@dataclass(frozen=True)
class CommandCost:
    wall_s: float
    cpu_s: float
    peak_mb: float  # of its largest process; never less than the caller's own memory


def command_cost(*arguments: object, folder: Path | None = None) -> CommandCost:
    """Of `hifrelay ARGUMENTS`, start-up included."""
    command = [sys.executable, "-m", "hifrelay.cli", *map(str, arguments)]
    start = time.perf_counter()
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=errors) as child,
    ):
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            errors.seek(0)
            raise ToolError(f"{' '.join(command[3:])} failed:\n{errors.read()}")
    peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return CommandCost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_mb)
