from pathlib import Path
from typing import Annotated

import typer

from hifrelay.cli import options, output


def command(
    context: typer.Context,
    paper: Annotated[str, typer.Argument(help="Such as hif-ensemble; a wrong name lists them all.")],
    per_class: Annotated[
        int | None, typer.Option(min=2, help="Fewer records a class, for a quick look.")
    ] = None,
    folds: Annotated[int | None, typer.Option(min=2, help="Default: as in the paper.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**31, help="Default: the study's own.")] = None,
    data: Annotated[
        Path | None, typer.Option(help="A data set of the paper's that is not simulated.")
    ] = None,
    search: options.Search = 0,
    report: options.Report = None,
    json: options.Json = False,
) -> None:
    """Rerun a paper's experiments, and show its figures beside ours."""
    from dataclasses import asdict

    from hifrelay.cli.score_tables import reproduction_table
    from hifrelay.train.reproduce import Plan, reproduce

    plan = Plan(per_class, folds, seed, data, search)
    rows = reproduce(paper, plan)
    if json:
        output.print_json([asdict(row) for row in rows])
    else:
        table = reproduction_table(paper, rows)
        output.print_table(table.header, table.rows, table.title)
    if report:
        from hifrelay.cli.report.page import write_page
        from hifrelay.cli.report.pages.reproduction import reproduction_page

        write_page(reproduction_page(context.obj, paper, plan, rows), report)
