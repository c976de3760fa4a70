from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from hifrelay.cli import options
from hifrelay.cli.output import print_json, print_table, say


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="COMTRADE, CSV or text, .mat or .npz.")],
    channels: options.Channels = None,
    rate: options.Rate = None,
    line_hz: options.LineHz = None,
    as_json: options.Json = False,
) -> None:
    """Show a recording's rate, channels and roles, and anything that would stop a replay."""
    from hifrelay.host.reading import ReadOptions, inspect_recording

    summary = inspect_recording(file, ReadOptions(channels, rate, line_hz))
    if as_json:
        print_json(asdict(summary))
        return
    line = f"{summary.line_hz:g} Hz" if summary.line_hz else "unknown"
    say(
        f"{summary.path}: {summary.samples} samples at {summary.rate_hz:g} Hz, "
        f"{summary.duration_s:.6g} s, line frequency {line}",
        "",
    )
    print_table(
        ("number", "name", "role", "unit", "rms", "peak", "missing"),
        (
            (
                c.number,
                c.name,
                c.role or "-",
                c.unit,
                "-" if c.rms is None else f"{c.rms:.6g}",
                f"{c.peak:.6g}",
                c.missing,
            )
            for c in summary.channels
        ),
    )
    if len(summary.candidates) > 1:
        say("", "Sets of currents:", *(f"  --channels {candidate}" for candidate in summary.candidates))
    for kind, messages in (("note", summary.notes), ("problem", summary.problems)):
        for message in messages:
            say("", f"{kind}: {message}")
