import math
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from hifrelay.cli import options, output

NAMES = "classes, event kinds, arc models or surfaces, separated by commas"


def _names(text: str | None) -> list[str] | None:
    return None if text is None else text.replace(",", " ").split()


def command(
    study: Annotated[
        str,
        typer.Argument(
            metavar="STUDY",
            help="A TOML file, or a built-in study such as microgrid or field; a wrong name lists them all.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="The data set file to write.")],
    per_class: Annotated[int | None, typer.Option(metavar="N", help="Records of each class.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same data.")] = None,
    snr_db: Annotated[
        float | None,
        typer.Option(metavar="X", help="Add white noise, relative to each phase's pre-event rms."),
    ] = None,
    split: Annotated[
        str | None, typer.Option(metavar="train|test", help="Use the feeders that the study marks so.")
    ] = None,
    only: Annotated[str | None, typer.Option(metavar="NAMES", help=f"Keep only these {NAMES}.")] = None,
    without: Annotated[str | None, typer.Option(metavar="NAMES", help=f"Leave out these {NAMES}.")] = None,
    comtrade: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write COMTRADE files and a path,label list here.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=256, help="Default: every core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Simulate a study's faults and healthy events, and save them as a data set."""
    from hifrelay.api.workflow import simulation_for
    from hifrelay.sim.dataset import DataSet, write_dataset
    from hifrelay.sim.export import check_export_folder, export_comtrade
    from hifrelay.sim.parallel import simulate

    simulation = simulation_for(
        study,
        out,
        snr_db,
        per_class=per_class,
        seed=seed,
        split=split,
        only=_names(only),
        without=_names(without),
    )
    if comtrade:
        check_export_folder(comtrade)
    skipped = {event.kind: event.needs for event in simulation.skipped}
    for kind, needs in skipped.items():
        output.note(f"note: left out {kind} events that need {needs}")
    truths = write_dataset(out, simulation.study, simulate(simulation, workers, scheduler))
    full_scale_a = simulation.study.sensor.full_scale_a
    if clipped := sum(math.sqrt(2) * (truth.load_a or 0) > full_scale_a for truth in truths):
        output.note(
            f"note: load alone clips the ADC in {clipped} of {len(truths)} records; "
            f"raise sensor.full_scale_a from {full_scale_a:g}"
        )
    counts = Counter(truth.label for truth in truths)
    result = {
        "path": str(out),
        "study": simulation.study.name,
        "seed": simulation.study.seed,
        "records": len(truths),
        "classes": counts,
        "kinds": Counter(truth.kind for truth in truths),
        "feeders": Counter(truth.feeder for truth in truths),
        "skipped": list(skipped),
    }
    if comtrade:
        result["comtrade"] = str(export_comtrade(DataSet(out), comtrade))
    if as_json:
        output.print_json(result)
        return
    classes = f"{simulation.study.per_class} each of {', '.join(simulation.classes)}"
    if simulation.study.counts:
        classes = ", ".join(f"{count} {label}" for label, count in counts.items())
    output.say(f"{out}: {len(truths)} simulated records, {classes}")
    if comtrade:
        print(f"{result['comtrade']}: lists the COMTRADE files")
