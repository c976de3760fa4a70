"""A complete firmware image for a model: the relay library, the application and its golden vectors."""

from pathlib import Path
from typing import TYPE_CHECKING

import hifrelay.firmware
from hifrelay.base.errors import InputError
from hifrelay.codegen.boards import find_board
from hifrelay.codegen.library import library_sources
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.codegen.templating import render
from hifrelay.hil import protocol, sample_coding
from hifrelay.hil.golden import golden_header

if TYPE_CHECKING:
    from hifrelay.codegen.image import Image

APPLICATION = Path(hifrelay.firmware.__file__).parent / "app"
BOARD_INPUTS = ("ia", "ib", "ic", "in", "va", "vb", "vc")
MAX_TABLE_FEATURES = 320  # the worst coding of such a row just fits the device's serial ring
LEAST_RECORDER_HZ = 5000


def missing_inputs(model: Model, board: str) -> list[str]:
    """Channels that the model needs and the board lacks. Such an image can be tested, but never protects."""
    available = ("in", *BOARD_INPUTS[: find_board(board).adc_inputs])
    channels = model.front_end.channels if model.front_end else ("table rows",)
    return [role for role in channels if role not in available]


def _wiring(model: Model, board: str, settings: Settings) -> list[int | None]:
    """The board input behind each channel, or None where it reads zero. Empty if the board cannot serve."""
    if model.front_end is None or missing_inputs(model, board):
        return []
    has_residual = bool(settings.inputs.residual_full_scale_a) and "in" in model.front_end.channels
    if has_residual and find_board(board).adc_inputs <= BOARD_INPUTS.index("in"):
        raise InputError(
            f"settings: inputs.residual_full_scale_a: the {board} has no residual input; remove it"
        )
    return [
        BOARD_INPUTS.index(role) if role != "in" or has_residual else None
        for role in model.front_end.channels
    ]


def _configuration_header(model: Model, board: str, settings: Settings) -> str:
    wiring = _wiring(model, board, settings)
    wired = {channel: index for channel, index in enumerate(wiring) if index is not None}
    rate_hz = model.front_end.rate_hz if model.front_end else 0
    return render(
        "app_config.h.j2",
        inputs=max(wired.values(), default=-1) + 1,
        # C has no empty array, so an image that cannot serve keeps one idle channel.
        input_of_channel=[index or 0 for index in wiring] or [0],
        wired_bits=sum(1 << channel for channel in wired),
        wired_count=len(wired) or 1,
        decimation=next((step for step in (4, 2) if rate_hz / step >= LEAST_RECORDER_HZ), 1),
        block_frames=sample_coding.block_frames(model.channels),
        test_timeout_ms=protocol.TEST_TIMEOUT_S * 1000,
    )


def application_sources(model: Model, board: str, settings: Settings | None = None) -> dict[str, str]:
    """Everything but the board's own code. `settings` are those used in service."""
    if model.front_end is None and len(model.features) > MAX_TABLE_FEATURES:
        raise InputError(
            f"the serial link carries rows of up to {MAX_TABLE_FEATURES} features, and this model has "
            f"{len(model.features)}; `hifrelay codegen` still writes its library"
        )
    settings = settings or Settings()
    return {
        **library_sources(model, settings),
        **{path.name: path.read_text() for path in sorted(APPLICATION.glob("*.[ch]"))},
        "app_config.h": _configuration_header(model, board, settings),
        "golden_vectors.h": golden_header(model, settings),
    }


def build_firmware(
    model: Model,
    board: str,
    settings: Settings | None = None,
    toolchain: str = "zig",
    out_dir: Path | None = None,
) -> "Image":
    from hifrelay.codegen.image import build_image

    return build_image(application_sources(model, board, settings), board, out_dir, toolchain)
