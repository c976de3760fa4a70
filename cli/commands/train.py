from pathlib import Path
from typing import Annotated

import typer

from hifrelay.base.files import check_writable, refuse_overwriting
from hifrelay.cli import options, output


def command(
    data: options.Data,
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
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
    json: options.Json = False,
) -> None:
    """Train a model on what the device's own C computes."""
    from hifrelay.cli.inputs import method_params, open_for_training
    from hifrelay.codegen.model import save_model
    from hifrelay.host.reading import ReadOptions
    from hifrelay.train.fitting import Recipe, train_model

    refuse_overwriting(out, data)
    check_writable(out)
    recipe = Recipe(method, features, seed, params=method_params(pool, search, params), select=select)
    examples = open_for_training(data, features, ReadOptions(channels, rate, line_hz), label)
    model = train_model(examples, recipe)
    save_model(model, out)
    summary = {
        "model": str(out),
        "hash": model.hash,
        "method": model.provenance["method"],
        "records": len(examples),
        "classes": model.classes,
        "features": len(model.features),
    }
    if select:
        summary["selected"] = [feature.name for feature in model.features]
    if json:
        output.print_json(summary)
    else:
        print(f"Trained {summary['method']} on {len(examples)} records of {len(model.classes)} classes")
        if select:
            output.say(f"Selected {', '.join(feature.name for feature in model.features)}")
        print(f"Wrote {out} (hash {model.hash[:16]})")
