"""Runs a whole relay on an emulated core."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bench.counting import build
from hifrelay.codegen.boards import Board
from hifrelay.codegen.image import HOT_FILES, board_sources
from hifrelay.codegen.layout import decision_dtype
from hifrelay.codegen.library import library_sources
from hifrelay.codegen.model import Model
from hifrelay.hil.counting import Program
from hifrelay.host.stimulus import Stimulus

ENTRY_POINTS = ("relay_start", "relay_run")


def with_driver(sources: Mapping[str, str]) -> dict[str, str]:
    return {**sources, "relay_driver.c": Path(__file__).with_name("relay_driver.c").read_text()}


def core_relay(model: Model, board: Board) -> Program:
    """The library, compiled as in the board's image."""
    sources = with_driver(library_sources(model)) | {"memory.c": board_sources(board)["board/memory.c"]}
    return build(sources, ENTRY_POINTS, board.cpu, for_speed=HOT_FILES)


def decide(program: Program, model: Model, stimulus: Stimulus) -> NDArray[np.void]:
    """Adds the cost of the steps, and not of starting, to `program.instructions`."""
    before = program.instructions
    program.call("relay_start", program.allocate(stimulus.config.tobytes()))
    program.instructions = before
    dtype, count = decision_dtype(model), len(stimulus.frames)
    out = program.allocate(bytes(count // 15 * dtype.itemsize))
    made = program.call("relay_run", program.allocate(stimulus.frames.tobytes()), count, out)
    return np.frombuffer(program.read(out, made * dtype.itemsize), dtype)
