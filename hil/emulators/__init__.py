"""Runs the file that would be flashed on an emulated board."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import HifError, InputError, ToolError
from hifrelay.codegen.boards import PICO, Board, find_board
from hifrelay.codegen.image import Image
from hifrelay.hil.emulators import qemu, renode, rp2040js
from hifrelay.hil.emulators.observation import Emulator, Observation

MID_SCALE = 2048


@contextmanager
def _codes_file(board: Board, adc_codes: NDArray[np.integer] | None) -> Iterator[Path]:
    """One 12-bit code for each of the board's inputs in each frame, in a scratch folder."""
    if os.name != "posix":
        raise ToolError("the emulators need Linux, macOS or WSL; a real board works here, with --port")
    codes = np.full((1, 1), MID_SCALE) if adc_codes is None else adc_codes
    if codes.ndim != 2 or not codes.size or codes.shape[1] > board.adc_inputs:
        raise InputError(f"adc_codes: needs one or more frames of 1 to {board.adc_inputs} inputs")
    if codes.min() < 0 or codes.max() >= 2 * MID_SCALE:
        raise InputError(f"adc_codes: must be from 0 to {2 * MID_SCALE - 1}")
    wired = np.pad(codes, ((0, 0), (0, board.adc_inputs - codes.shape[1])), constant_values=MID_SCALE)
    with tempfile.TemporaryDirectory(prefix="hifrelay-") as folder:
        path = Path(folder) / "codes.bin"
        wired.astype("<u2").tofile(path)
        yield path


@contextmanager
def launch(board: str, image: Image, adc_codes: NDArray[np.integer] | None = None) -> Iterator[Emulator]:
    """Run `image` with its serial port on a pseudo-terminal. `adc_codes[frame, input]` play in a loop."""
    target = find_board(board)
    with _codes_file(target, adc_codes) as codes:
        if target is PICO:
            serving = rp2040js.serve(image, codes)
        else:
            serving = qemu.serve(image, codes.parent) if adc_codes is None else renode.serve(image, codes)
        with serving as (child, emulator):
            try:
                yield emulator
            except HifError:
                # A dead emulator is the cause of whatever the link then complained of. Its port
                # closes a moment before its exit can be seen.
                child.raise_if_failed(grace_s=2)
                raise


def observe(
    image: Image, adc_codes: NDArray[np.integer], seconds: float, hang_at_frame: int | None = None
) -> Observation:
    """Play `adc_codes` into the ADC from reset for `seconds` of the board's time, and watch the pins."""
    board = find_board(image.board)
    with _codes_file(board, adc_codes) as codes:
        run = rp2040js.observe if board is PICO else renode.observe
        return run(image, codes, seconds, hang_at_frame, 120 + 300 * seconds)
