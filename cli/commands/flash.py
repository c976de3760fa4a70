from pathlib import Path
from typing import Annotated

import typer

from hifrelay.cli import images, options, output


def command(
    board: options.Board,
    model: options.ModelFile = None,
    settings: options.SettingsFile = None,
    toolchain: options.Toolchain = "zig",
    port: Annotated[
        str | None, typer.Option(metavar="URL", help="Where to check it. Default: the only USB serial port.")
    ] = None,
    drive: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The Pico's RPI-RP2 drive, if it is not found.")
    ] = None,
    json: options.Json = False,
) -> None:
    """Build an image, write it to a board, and check its model hash over serial."""
    from hifrelay.codegen.model import load_model
    from hifrelay.codegen.settings import load_settings
    from hifrelay.hil.flash import flash

    loaded = load_model(model)
    done = flash(loaded, board, load_settings(settings), toolchain, port, drive)
    images.note_missing_inputs(done.image, loaded)
    if done.port is None:
        output.note("note: written but not checked; wire up a USB serial adapter and name it with --port")
    if json:
        result = {
            "through": done.through,
            "verified": bool(done.port),
            "port": done.port,
            "faults": done.faults,
        }
        output.print_json(images.image_summary(done.image, loaded) | result)
        return
    images.print_image(done.image, loaded)
    print(f"\nWritten through {done.through}.")
    if done.port:
        print(
            f"{done.port} reports this model and these settings. Faults: {', '.join(done.faults) or 'none'}."
        )
