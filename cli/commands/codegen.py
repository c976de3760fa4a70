from pathlib import Path
from typing import Annotated

import typer

from hifrelay.cli import options, output


def command(
    out: Annotated[Path, typer.Option(metavar="DIR", help="A folder for the library alone.")],
    model: options.ModelFile = None,
    settings: options.SettingsFile = None,
    prefix: Annotated[
        str, typer.Option(help="Starts every C name, so two models can share a program.")
    ] = "hif",
    json: options.Json = False,
) -> None:
    """Write a model as a freestanding C library, with a CMakeLists file."""
    from hifrelay.codegen.export import export_library
    from hifrelay.codegen.model import load_model
    from hifrelay.codegen.settings import load_settings

    loaded = load_model(model)
    files = export_library(loaded, out, load_settings(settings), prefix)
    if json:
        output.print_json(
            {"model_hash": loaded.hash, "prefix": prefix, "files": [str(path) for path in files]}
        )
    else:
        print(f"Wrote {len(files)} files to {out}. Include {prefix}_relay.h and link {prefix}_relay.")
