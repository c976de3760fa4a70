"""Every command and Python function at a small size, the usual one, and ten times that: `make timings`."""

import argparse
import math
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from bench.recordings import write_file
from bench.timing import command_cost
from hifrelay import api
from hifrelay.cli.output import note, print_table

CLASSES = 8  # of the microgrid study
RATE_HZ = 24_000
RECORDS, STREAMED, SECONDS, ROWS = (96, 960, 9600), (8, 48, 480), (1, 60, 600), (200, 2000, 20_000)
ONE_SIZE = (0,)

# In a command, a word that names one of `Inputs` stands for that input at the size being timed.
COMMANDS: Sequence[tuple[str, str, Sequence[int]]] = (
    ("simulate microgrid --per-class PER_CLASS --out made.hifdata", "records", RECORDS),
    ("train DATA --out made.json", "records", RECORDS),
    ("evaluate DATA", "records", RECORDS),
    ("evaluate DATA --report made.html", "records", RECORDS),
    ("evaluate DATA --folds 5", "records", RECORDS),
    ("compare DATA --methods vote,forest --board pico", "records", RECORDS),
    ("explain DATA --index 5", "records", RECORDS),
    ("train TABLE --out made.json", "rows", ROWS),
    ("hil DATA --board pico", "records", STREAMED),
    ("hil DATA --board stm32f4", "records", STREAMED),
    ("inspect COMTRADE", "seconds", SECONDS),
    ("replay COMTRADE", "seconds", SECONDS),
    ("replay CSV", "seconds", SECONDS),
    ("replay COMTRADE --report made.html", "seconds", SECONDS),
    ("replay FOLDER", "files", RECORDS),
    ("replay COMTRADE --board pico", "seconds", (1, 10, 100)),
    ("reproduce recurrence --per-class SIZE", "a class", (10, 100)),
    ("--help", "", ONE_SIZE),
    ("doctor", "", ONE_SIZE),
    ("explain", "", ONE_SIZE),
    ("codegen --out made", "", ONE_SIZE),
    ("build --board pico", "", ONE_SIZE),
    ("build --board stm32f4", "", ONE_SIZE),
    ("monitor --board pico --json", "", ONE_SIZE),
)


class Inputs:
    """Each is made once, when first asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        makers: dict[str, Callable[[int], object]] = {
            "SIZE": int,
            "PER_CLASS": lambda records: records // CLASSES,
            "DATA": self._data,
            "FOLDER": self._exported,
            "TABLE": self._table,
            "COMTRADE": partial(self._recording, "BINARY"),
            "CSV": partial(self._recording, "CSV"),
        }
        self._makers = {word: cache(maker) for word, maker in makers.items()}

    def named(self, word: str, size: int) -> str:
        return str(self._makers[word](size)) if word in self._makers else word

    def _data(self, records: int, *options: object) -> Path:
        path = self.folder / f"{records}.hifdata"
        command_cost(
            "simulate", "microgrid", "--seed", 31, "--per-class", records // CLASSES, "--out", path, *options
        )
        return path

    def _exported(self, records: int) -> Path:
        folder = self.folder / f"{records}-files"
        self._data(records, "--comtrade", folder)
        return folder

    def _table(self, rows: int) -> Path:
        random, path = np.random.default_rng(0), self.folder / f"{rows}.csv"
        labels = random.integers(CLASSES, size=rows)
        values = random.normal(0, 1.5, (CLASSES, 27))[labels] + random.normal(size=(rows, 27))
        header = ",".join([*(f"x{column}" for column in range(27)), "class"])
        np.savetxt(path, np.column_stack([values, labels]), "%.4g", ",", header=header, comments="")
        return path

    def _recording(self, kind: str, seconds: int) -> Path:
        folder = self.folder / f"{kind}-{seconds}"
        folder.mkdir()
        return write_file(folder, kind, RATE_HZ, seconds, 4)


def _command_row(inputs: Inputs, command: str, unit: str, sizes: Sequence[int]) -> list[str]:
    """An untimed first run fills the caches."""
    costs = [
        command_cost(*(inputs.named(word, size) for word in command.split()), folder=inputs.folder)
        for size in (sizes[0], *sizes)
    ][1:]
    memory = " / ".join(f"{cost.peak_mb:.0f}" for cost in costs)
    return [*_row(command, unit, sizes, [cost.wall_s for cost in costs]), memory]


def _row(job: str, unit: str, sizes: Sequence[int], times_s: Sequence[float]) -> list[str]:
    shown = (f"{each:.{max(0, 1 - math.floor(math.log10(each)))}f}" for each in times_s)
    return [job, " / ".join(f"{size:,}" for size in sizes) + f" {unit}" if unit else "", " / ".join(shown)]


def _calls(inputs: Inputs) -> Iterator[tuple[str, str, Sequence[int], Callable[[int], Callable[[], object]]]]:
    """For each function, what makes its call at a size."""
    data, file, out = partial(inputs.named, "DATA"), partial(inputs.named, "COMTRADE"), inputs.folder / "made"
    model = api.load_model()

    def amps(seconds: int) -> np.ndarray:
        return np.array(list(api.read(file(seconds)).channels.values()))

    yield "detect", "seconds", SECONDS, lambda size: partial(api.detect, amps(size), RATE_HZ)
    yield "labelled", "seconds", SECONDS, lambda size: partial(api.labelled, amps(size), "normal", RATE_HZ)
    for suffix in (".cfg", ".csv"):
        saving = partial(api.write, path=out.with_suffix(suffix))
        yield (
            f"write {suffix}",
            "seconds",
            SECONDS,
            partial(_applied, saving, lambda size: api.read(file(size))),
        )
    for name in ("read", "replay"):
        yield name, "seconds", SECONDS, partial(_applied, getattr(api, name), file)
    yield (
        "simulate",
        "records",
        RECORDS,
        lambda size: partial(
            api.simulate, "microgrid", out.with_suffix(".hifdata"), per_class=size // CLASSES
        ),
    )
    for name, function in (
        ("train", api.train),
        ("evaluate", api.evaluate),
        ("cross_validate", partial(api.cross_validate, folds=5)),
    ):
        yield name, "records", RECORDS, partial(_applied, function, data)
    yield "hil", "records", STREAMED, lambda size: partial(api.hil, data(size), "pico")
    yield "load_model", "", ONE_SIZE, lambda _: api.load_model
    yield "save_model", "", ONE_SIZE, lambda _: partial(api.save_model, model, out.with_suffix(".json"))
    yield "generate_c", "", ONE_SIZE, lambda _: partial(api.generate_c, model, out)
    yield "build", "", ONE_SIZE, lambda _: partial(api.build, model, "pico")


def _applied(
    function: Callable[..., object], argument: Callable[[int], object], size: int
) -> Callable[[], object]:
    return partial(function, argument(size))


def _wall_s(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.scale", description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="time just the jobs that hold this text")
    only, rows = parser.parse_args().only, []
    warnings.filterwarnings("ignore", "samples")
    with tempfile.TemporaryDirectory() as folder:
        inputs = Inputs(Path(folder))
        for command, unit, sizes in COMMANDS:
            if only in f"hifrelay {command}":
                rows.append(_command_row(inputs, command, unit, sizes))
                note("  ".join(rows[-1]))
        for name, unit, sizes, call_at in _calls(inputs):
            if only in f"api.{name}":
                times_s = [_wall_s(call_at(size)) for size in (sizes[0], *sizes)][1:]
                rows.append(_row(f"api.{name}", unit, sizes, times_s))
                note("  ".join(rows[-1]))
    print_table(("job", "size", "seconds, warm", "peak MB"), rows)


if __name__ == "__main__":
    main()
