from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hifrelay.base.errors import CheckError, InputError
from hifrelay.cli import options, output

if TYPE_CHECKING:
    from hifrelay.api.replayer import Replayed

DRAWN_RECORDS = 12


def command(
    context: typer.Context,
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Recordings, or folders of them.")],
    model: options.ModelFile = None,
    settings: options.SettingsFile = None,
    board: options.Target = None,
    port: options.Port = None,
    rules: Annotated[bool, typer.Option("--rules", help="Show the rules that fired for each event.")] = False,
    channels: options.Channels = None,
    rate: options.Rate = None,
    line_hz: options.LineHz = None,
    report: options.Report = None,
    json: options.Json = False,
) -> None:
    """Run recordings through the relay, and list its events."""
    from hifrelay.api.replayer import Replayer
    from hifrelay.codegen.model import load_model
    from hifrelay.codegen.settings import load_settings
    from hifrelay.host.reading import ReadOptions

    loaded, chosen = load_model(model), load_settings(settings)
    with Replayer(loaded, chosen, board, port) as replayer:
        results = replayer.files(files, ReadOptions(channels, rate, line_hz), DRAWN_RECORDS if report else 0)
    if json:
        output.print_json([result.summary() for result in results])
    for result in results:
        for note in result.notes:
            output.note(f"note: {result.path}: {note}")
        if not json and not result.error:
            _print_events(result, rules)
    if report:
        from hifrelay.cli.report.page import write_page
        from hifrelay.cli.report.pages.replay import replay_page

        write_page(replay_page(context.obj, results, loaded, chosen, board), report)
    _raise_failures(results)


def _raise_failures(results: list["Replayed"]) -> None:
    errors = [result.error for result in results if result.error]
    if len(results) == 1 and errors:
        raise InputError(errors[0])
    for error in errors:
        output.note(f"error: {error}")
    for result in results:
        if result.first_mismatch:
            raise CheckError(
                f"{result.path}: {result.target} differs from the host at {result.first_mismatch}"
            )
    if errors:
        raise InputError(f"{len(errors)} of {len(results)} files could not be read")


def _print_events(result: "Replayed", rules: bool) -> None:
    lines = [f"{result.path}: {result.duration_s:.3f} s on the {result.target}"]
    for event in result.events:
        lines.append(
            f"  {event.time_s:10.4f} s  {event.level:6}  {event.kind} {event.phases}  ({event.element})"
        )
        lines += [f"{'':18}{rule}" for rule in event.rules if rules]
    if not result.events:
        lines.append("  no events" if result.verdict else "  too short for the relay to arm")
    output.say(*lines)
