from typing import Annotated

import typer

from hifrelay.base.errors import InputError
from hifrelay.cli import options, output


def command(
    context: typer.Context,
    data: options.Data,
    model: options.ModelFile = None,
    settings: options.SettingsFile = None,
    folds: Annotated[
        int | None, typer.Option(help="Cross-validate --method with this many folds, in place of --model.")
    ] = None,
    repeats: Annotated[int, typer.Option(min=1, max=100, help="Repeat the cross-validation.")] = 1,
    method: options.Method = "default",
    pool: options.Pool = None,
    search: options.Search = 0,
    params: options.Params = None,
    features: options.Features = "default",
    select: options.Select = None,
    seed: options.Seed = 0,
    label: options.Label = None,
    channels: options.Channels = None,
    rate: options.Rate = None,
    line_hz: options.LineHz = None,
    report: options.Report = None,
    json: options.Json = False,
) -> None:
    """Score a model, or cross-validate a method, through the device's own C."""
    from hifrelay.cli import inputs
    from hifrelay.cli.score_tables import score_tables
    from hifrelay.codegen.model import load_model
    from hifrelay.codegen.settings import load_settings
    from hifrelay.host.reading import ReadOptions
    from hifrelay.train.data import options_for
    from hifrelay.train.evaluation import evaluate_model, evaluate_recipe
    from hifrelay.train.fitting import Recipe, train_model

    reading = ReadOptions(channels, rate, line_hz)
    recipe = Recipe(method, features, seed, params=inputs.method_params(pool, search, params), select=select)
    if folds is None:
        if recipe != Recipe() or repeats > 1:
            raise InputError("--method and the other training options are for cross-validation; add --folds")
        loaded = load_model(model)
        examples = inputs.open_noting(data, options_for(loaded, reading), label)
        result = evaluate_model(loaded, examples, load_settings(settings))
    elif model or settings:
        raise InputError("--folds trains its own models; leave out --model and --settings")
    else:
        examples = inputs.open_for_training(data, features, reading, label)
        result = evaluate_recipe(recipe, examples, folds, repeats)

    if json:
        output.print_json(result)
    else:
        for table in score_tables(result):
            output.print_table(table.header, table.rows, table.title)
    if report:
        from hifrelay.cli.report.page import write_page
        from hifrelay.cli.report.pages.evaluation import evaluation_page

        shown = loaded if folds is None else train_model(examples, recipe)
        write_page(
            evaluation_page(context.obj, data, examples, shown, load_settings(settings), result), report
        )
