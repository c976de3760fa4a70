"""The drivers under a small program of their own."""

from pathlib import Path

import numpy as np
import pytest

from hifrelay.codegen.boards import find_board
from hifrelay.codegen.image import build_image
from hifrelay.hil import tools

PROGRAM = {"main.c": Path(__file__).with_name("bench_program.c").read_text()}


def needs(tool):
    return pytest.mark.skipif(not tool.find(), reason=f"needs {tool.program}: {tool.install_command}")


TOOLCHAINS = ["zig", pytest.param("gcc", marks=needs(tools.GCC))]
WITH_PINS = ["pico", pytest.param("stm32f4", marks=[pytest.mark.slow, needs(tools.RENODE)])]


def bench_image(board, toolchain="zig"):
    return build_image(PROGRAM, board, toolchain=toolchain)


def ramps(board):
    return np.arange(512)[:, None] + 500 * np.arange(find_board(board).adc_inputs)
