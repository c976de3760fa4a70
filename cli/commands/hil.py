from pathlib import Path
from typing import Annotated

import typer

from hifrelay.base.errors import CheckError
from hifrelay.base.files import refuse_overwriting
from hifrelay.cli import options, output


def command(
    context: typer.Context,
    data: Annotated[
        Path,
        typer.Argument(metavar="DATA", help="A data set, a path,label list, a feature table or a .hifcase."),
    ],
    board: Annotated[str, typer.Option(help="pico or stm32f4; emulated unless --port is given.")],
    model: options.ModelFile = None,
    port: options.Port = None,
    settings: options.SettingsFile = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Run a fixed random sample of this many records.")
    ] = None,
    emulators: Annotated[int, typer.Option(min=1, max=64, help="How many emulators share the records.")] = 2,
    drive_outputs: Annotated[
        bool, typer.Option("--drive-outputs", help="Let the test move the trip and alarm pins.")
    ] = False,
    junit: options.Junit = None,
    case_dir: Annotated[Path, typer.Option(metavar="DIR", help="Where to save the first mismatch.")] = Path(),
    channels: options.Channels = None,
    rate: options.Rate = None,
    line_hz: options.LineHz = None,
    label: options.Label = None,
    report: options.Report = None,
    json: options.Json = False,
) -> None:
    """Stream records to a device, and compare its every decision with the host's."""
    from hifrelay.cli.inputs import open_noting
    from hifrelay.cli.score_tables import comparison_rows
    from hifrelay.codegen.model import load_model
    from hifrelay.codegen.settings import load_settings
    from hifrelay.hil.case import SUFFIX, load_case
    from hifrelay.hil.junit import errors_as_junit
    from hifrelay.hil.session import Rig, run_session
    from hifrelay.host.reading import ReadOptions
    from hifrelay.train.data import options_for

    if junit:
        refuse_overwriting(junit, data)
    with errors_as_junit(junit):
        loaded = load_model(model)
        reading = options_for(loaded, ReadOptions(channels, rate, line_hz))
        opened = load_case(data, loaded) if data.suffix == SUFFIX else open_noting(data, reading, label)
        rig = Rig(board, port, emulators, drive_outputs)
        comparison, case = run_session(opened, loaded, rig, load_settings(settings), limit, junit, case_dir)
    if json:
        output.print_json(comparison.summary() | {"case": case and str(case)})
    else:
        output.print_table(("Target", comparison.target), comparison_rows(comparison.summary()).items())
    if report:
        from hifrelay.cli.report.page import write_page
        from hifrelay.cli.report.pages.hil import hil_page

        write_page(
            hil_page(context.obj, data, opened, loaded, load_settings(settings), board, comparison), report
        )
    if comparison.failure:
        raise CheckError(comparison.failure + (f"; saved as {case}" if case else ""))
