from pathlib import Path
from typing import Annotated

import typer

from hifrelay.cli import images, options, output


def command(
    board: options.Board,
    model: options.ModelFile = None,
    settings: options.SettingsFile = None,
    toolchain: options.Toolchain = "zig",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: build/firmware/BOARD.")] = None,
    json: options.Json = False,
) -> None:
    """Build a flashable image, and print its flash, RAM and worst-case stack."""
    from hifrelay.codegen.model import load_model
    from hifrelay.codegen.settings import load_settings
    from hifrelay.hil.firmware import build_firmware

    loaded = load_model(model)
    out = out or Path("build", "firmware", board.lower())
    image = build_firmware(loaded, board, load_settings(settings), toolchain, out)
    images.note_missing_inputs(image, loaded)
    if json:
        output.print_json(images.image_summary(image, loaded))
    else:
        images.print_image(image, loaded)
        print("", *image.files, sep="\n")
