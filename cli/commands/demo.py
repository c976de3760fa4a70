from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hifrelay.base.errors import CheckError
from hifrelay.cli import options, output

if TYPE_CHECKING:
    from hifrelay.api.demo import Demo


def command(
    context: typer.Context,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="For the data, model, C, images and report.")
    ] = Path("build", "demo"),
    json: options.Json = False,
) -> None:
    """Simulate, train, generate C, build both images, and check them on unseen waveforms."""
    from hifrelay.api.demo import run_demo

    demo = run_demo(out, output.note)

    from hifrelay.cli.report.page import write_page
    from hifrelay.cli.report.pages.demo import demo_page

    demo.files["report"] = out / "report.html"
    write_page(demo_page(context.obj, demo), demo.files["report"])
    if json:
        output.print_json(demo.summary())
    else:
        _print_demo(demo)
    failed = [run.comparison for run in demo.boards if run.comparison and not run.comparison.passed]
    errors = [CheckError(f"{each.target}: {each.failure}") for each in failed]
    problems = [*errors, *(run.error for run in demo.boards if run.error)]
    for problem in problems[1:]:
        output.note(f"error: {problem}")
    if problems:
        raise problems[0]


def _print_demo(demo: "Demo") -> None:
    print(
        f"\nOn {len(demo.test)} simulated records of an unseen seed, the host's accuracy is "
        f"{output.percent(demo.scores['accuracy'])}, and it finds "
        f"{output.percent(demo.scores['hif_success_rate'])} of the high-impedance faults."
    )
    rows = [
        (
            summary["target"],
            summary["records"],
            output.percent(summary["host_accuracy"]),
            output.percent(summary["device_accuracy"]),
            f"{summary['mismatches']} of {summary['decisions']}",
            f"{summary['flash_bytes'] / 1024:.0f} KiB",
            f"{summary['ram_bytes'] / 1024:.0f} KiB",
        )
        for summary in demo.summary()["boards"]
        if "error" not in summary
    ]
    if rows:
        header = ("target", "records", "host accuracy", "device accuracy", "mismatches", "flash", "RAM")
        output.print_table(header, rows, "The first of those records, streamed over serial")
    print("", *(f"{name:9} {path}" for name, path in demo.files.items()), sep="\n")
