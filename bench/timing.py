"""The cost of a call in this process, and of a whole command in its own."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from timeit import repeat

from hifrelay.codegen.compiler import run_tool


def cpu_s(work: Callable[[], object], repeats: int = 1) -> float:
    """The least of `repeats` runs."""
    return min(repeat(work, timer=time.process_time, number=1, repeat=repeats))


@dataclass(frozen=True)
class CommandCost:
    wall_s: float
    cpu_s: float
    peak_mb: float  # of its largest process


# A child's peak memory starts from its parent's, so a small process starts the command and measures it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
peak_mb = used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, peak_mb)
sys.exit(status)
"""


def command_cost(*arguments: object, folder: Path | None = None) -> CommandCost:
    """Of `hifrelay ARGUMENTS`, start-up included."""
    command = [sys.executable, "-c", _MEASURE, sys.executable, "-m", "hifrelay.cli", *map(str, arguments)]
    return CommandCost(*map(float, run_tool(command, folder or Path(), timeout_s=3600).split()))
