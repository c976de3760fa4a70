import math
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from hifrelay.cli import options, output

if TYPE_CHECKING:
    from hifrelay.hil.monitor import Reading, Update


def command(
    port: options.Port = None,
    board: options.Target = None,
    model: options.ModelFile = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to save disturbance records.")] = Path(
        "records"
    ),
    seconds: Annotated[
        float | None,
        typer.Option(min=0, help="Stop after this long. Default: at Ctrl-C, or at once with --json."),
    ] = None,
    play: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Loop this recording into an emulated board's ADC.")
    ] = None,
    channels: options.Channels = None,
    rate: options.Rate = None,
    line_hz: options.LineHz = None,
    json: options.Json = False,
) -> None:
    """Show a device's currents, percent to alarm and events, and save its records as COMTRADE."""
    from hifrelay.codegen.model import load_model
    from hifrelay.hil.monitor import open_monitor
    from hifrelay.host.reading import ReadOptions, read_recording
    from hifrelay.host.stimulus import required_roles

    loaded = load_model(model)
    reading = ReadOptions(channels, rate, line_hz, required_roles(loaded))
    recording = read_recording(play, reading) if play else None
    with open_monitor(loaded, board, port, out, recording) as monitor:
        if json:
            output.print_json({"target": monitor.description, **_gather(monitor.watch(seconds or 0))})
        else:
            print(f"Watching {monitor.description}")
            _show(monitor.watch(math.inf if seconds is None else seconds))


def _gather(updates: Iterable["Update"]) -> dict[str, Any]:
    gathered: dict[str, Any] = {"events": [], "records": [], "notes": []}
    with suppress(KeyboardInterrupt):
        for update in updates:
            gathered |= asdict(update.reading)
            gathered["events"] += map(asdict, update.events)
            gathered["records"] += map(str, update.records)
            gathered["notes"] += update.notes
    return gathered


def _meter(reading: "Reading") -> str:
    currents = " ".join(f"{amps:5.1f}" for amps in reading.currents_a)
    percent = " ".join(f"{percent:3d}" for percent in reading.percent_to_alarm)
    state = [
        *reading.outputs,
        *(f"fault:{name}" for name in reading.faults),
        *["test mode"] * reading.testing,
    ]
    if reading.adc_overruns:
        state.append(f"{reading.adc_overruns} ADC overruns")
    return (
        f"{reading.uptime_s:9.2f} s  {currents} n {reading.residual_a:.1f} A  "
        f"{percent} % to alarm  {', '.join(state) or 'not healthy'}"
    )


def _news(update: "Update") -> Iterable[str]:
    yield from update.notes
    for event in update.events:
        yield f"{event.time_s:9.2f} s  {event.level.upper()} {event.kind} {event.phases} ({event.element})"
        yield from (f"{'':13}{rule}" for rule in event.rules)
    yield from (f"{'':13}saved {path}" for path in update.records)


def _show(updates: Iterable["Update"]) -> None:
    """A terminal keeps one live meter under the news; a log gets a meter line for each second."""
    from rich.console import Console
    from rich.live import Live

    console, logged_s = Console(markup=False, emoji=False, highlight=False), None
    with suppress(KeyboardInterrupt), Live(console=console, auto_refresh=False) as live:
        for update in updates:
            for line in _news(update):
                console.print(output.printable(line), soft_wrap=True)
            if sys.stdout.isatty():
                live.update(console.render_str(_meter(update.reading)), refresh=True)
            elif logged_s != (logged_s := int(update.reading.uptime_s)):
                print(_meter(update.reading), flush=True)
