from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from hifrelay.cli import options, output

if TYPE_CHECKING:
    from hifrelay.api.compare import Entry


def command(
    data: options.Data,
    methods: Annotated[
        str | None, typer.Option(help="Such as vote,forest,knora-u, or all. Default: one of each family.")
    ] = None,
    board: Annotated[str | None, typer.Option(help="pico, stm32f4 or none. Default: both boards.")] = None,
    snr_db: Annotated[float, typer.Option(help="The noise added for the second accuracy.")] = 20,
    folds: Annotated[
        int | None, typer.Option(help="Cross-validate. Default: test on a fifth of the data.")
    ] = None,
    pool: options.Pool = None,
    search: options.Search = 0,
    features: options.Features = "default",
    seed: options.Seed = 0,
    label: options.Label = None,
    channels: options.Channels = None,
    rate: options.Rate = None,
    line_hz: options.LineHz = None,
    json: options.Json = False,
) -> None:
    """Set methods side by side: accuracy, accuracy under noise, and the cost on each board."""
    from hifrelay.api.compare import USUAL_METHODS, compare_methods
    from hifrelay.cli.inputs import method_params, open_for_training
    from hifrelay.codegen.boards import BOARDS
    from hifrelay.host.reading import ReadOptions
    from hifrelay.train.fitting import Recipe

    examples = open_for_training(data, features, ReadOptions(channels, rate, line_hz), label)
    names = [name.strip() for name in methods.split(",")] if methods else USUAL_METHODS
    boards = [] if board == "none" else [board] if board else list(BOARDS)
    recipe = Recipe(features=features, seed=seed, params=method_params(pool, search))
    entries = compare_methods(examples, names, recipe, snr_db, folds, boards)
    if json:
        output.print_json([asdict(entry) for entry in entries])
    else:
        _print_entries(entries, snr_db)


def _print_entries(entries: list["Entry"], snr_db: float) -> None:
    fullest = max(entries, key=lambda entry: entry.tested)
    header = ["method", "accuracy", f"at {snr_db:g} dB"]
    header += [f"{board}\n{what}" for board in fullest.boards for what in ("flash", "RAM", "instr.")]
    rows, notes = [], []
    for entry in entries:
        row = [entry.method + " *" * (entry.bit_exact is False)]
        row += map(output.percent, (entry.accuracy, entry.noisy_accuracy))
        for board, cost in entry.boards.items():
            figures = (cost.flash_bytes, cost.ram_bytes, cost.worst_instructions)
            row += ["-" if figure is None else f"{figure:,}" for figure in figures]
            notes += [f"{entry.method} on {board}: {cost.problem}"] if cost.problem else []
        notes += [f"{entry.method}: {entry.problem}"] if entry.problem else []
        rows.append(row)
    output.print_table(header, rows, f"Tested on {fullest.tested:,} records that training did not see")
    if fullest.boards:
        print("Bytes are of the whole image. Instructions are the most seen in one classification.")
    if any(entry.bit_exact is False for entry in entries):
        print("* In floating point, and not bit-exact.")
    for note in notes:
        output.say(note)
