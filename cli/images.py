"""What the `build` and `flash` commands share."""

from typing import TYPE_CHECKING, Any

from hifrelay.cli import output

if TYPE_CHECKING:
    from hifrelay.codegen.image import Image
    from hifrelay.codegen.model import Model


def image_summary(image: "Image", model: "Model") -> dict[str, Any]:
    return {
        "board": image.board,
        "model_hash": model.hash,
        "flash_bytes": image.flash_bytes,
        "ram_bytes": image.ram_bytes,
        "stack_bytes": image.stack_bytes,
        "files": [str(path) for path in image.files],
    }


def print_image(image: "Image", model: "Model") -> None:
    from hifrelay.codegen.boards import find_board

    board = find_board(image.board)
    rows = [
        ("Model", model.hash[:16]),
        ("Flash", f"{image.flash_bytes:,} of {board.flash_bytes:,} bytes"),
        ("RAM, stack included", f"{image.ram_bytes:,} of {board.ram_bytes:,} bytes"),
        ("Worst-case stack", f"{image.stack_bytes:,} bytes"),
    ]
    output.print_table(("Board", board.title), rows)


def note_missing_inputs(image: "Image", model: "Model") -> None:
    from hifrelay.hil.firmware import missing_inputs

    if missing := missing_inputs(model, image.board):
        output.note(
            f"note: the {image.board} has no input for {', '.join(missing)}, so this image answers `hil` "
            "but does not protect, and keeps its healthy pin low"
        )
