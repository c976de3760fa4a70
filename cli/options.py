"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from hifrelay.base.errors import InputError
from hifrelay.base.files import check_writable


def _output_of_kind(*suffixes: str) -> Callable[..., Path | None]:
    """Checked before the work. With the page's name forgotten, `--report a.cfg b.cfg` must not harm a.cfg."""

    def check(option: typer.CallbackParam, path: Path | None) -> Path | None:
        if path and path.is_file() and path.suffix.lower() not in suffixes:
            raise InputError(
                f"{option.opts[0]} {path}: exists and is not an {suffixes[0]} file; name another"
            )
        if path:
            check_writable(path)
        return path

    return check


Json = Annotated[bool, typer.Option("--json", help="Print one JSON value on standard output.")]
Data = Annotated[
    Path, typer.Argument(metavar="DATA", help="A simulated data set, a path,label list, or a feature table.")
]
ModelFile = Annotated[Path | None, typer.Option("--model", help="A model file. Default: the shipped model.")]
SettingsFile = Annotated[Path | None, typer.Option("--settings", help="Relay settings, as TOML.")]
Channels = Annotated[
    str | None,
    typer.Option(
        "--channels",
        help="Roles, like ia=NAME,ib=5: a name, or a 1-based column or analog channel. "
        "Add ct=400/5 or vt=100 for values that are not primary.",
    ),
]
Rate = Annotated[
    float | None, typer.Option("--rate", metavar="HZ", help="Sample rate, if the file lacks it.")
]
LineHz = Annotated[
    float | None, typer.Option("--line-hz", metavar="HZ", help="Line frequency, if the file's is wrong.")
]
Report = Annotated[
    Path | None,
    typer.Option(
        "--report",
        metavar="FILE.html",
        help="Also write an HTML page.",
        callback=_output_of_kind(".html", ".htm"),
    ),
]
Junit = Annotated[
    Path | None,
    typer.Option(
        "--junit", metavar="FILE.xml", help="Also write JUnit XML.", callback=_output_of_kind(".xml")
    ),
]
Board = Annotated[str, typer.Option("--board", help="pico or stm32f4.")]
Target = Annotated[
    str | None, typer.Option("--board", help="pico or stm32f4; emulated unless --port is given.")
]
Port = Annotated[str | None, typer.Option("--port", metavar="URL", help="A serial port, or a pyserial URL.")]
Toolchain = Annotated[str, typer.Option("--toolchain", help="zig, or gcc for arm-none-eabi-gcc.")]
Method = Annotated[
    str,
    typer.Option(
        "--method", help="The classifier; a wrong name lists them all. Default: the study's own, or vote."
    ),
]
Pool = Annotated[
    str | None, typer.Option("--pool", help="An ensemble's members: methods like forest,knn,part, or paper.")
]
Search = Annotated[
    int, typer.Option("--search", metavar="N", min=0, help="Try N points of each learner's grid, by 5 folds.")
]
Params = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting of the method, like k=9.")
]
Features = Annotated[
    str, typer.Option("--features", help="The feature set, such as paper. Default: the study's own.")
]
Select = Annotated[
    str | None,
    typer.Option(
        "--select",
        metavar="NAME[:COUNT]",
        help="Keep the best features, by fisher, fisher-mi, forest, mrmr, relieff or pruning; 10 by default.",
    ),
]
Seed = Annotated[int, typer.Option("--seed", min=0, max=2**31, help="Seeds the learners and the folds.")]
Label = Annotated[str | None, typer.Option("--label", help="A table's class column, by name or number.")]
