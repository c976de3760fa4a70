"""The scalogram network's memory on each board, and its time on an emulated core."""

from collections.abc import Iterator
from dataclasses import replace

from bench.core_relay import core_relay, decide
from bench.m4_timing import CycleCounter
from bench.row import Row
from hifrelay.base.errors import ToolError
from hifrelay.codegen.boards import BOARDS, STM32F4
from hifrelay.codegen.model import Model
from hifrelay.hil.firmware import build_firmware
from hifrelay.host.recording import Recording
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train.fitting import Recipe, train_model
from hifrelay.train.networks.cnn import require_torch

# The layers set the cost, and the weights hardly do, so a short training serves.
RECIPE = Recipe("cnn", "scalogram", params={"batches": 100})


def m4_times_ms(model: Model, recording: Recording) -> tuple[float, float]:
    """The step that draws and classifies the last image, and the work for each second before any image."""
    stimulus = prepare(recording, model)
    first, *_, last = Relay(model).run(stimulus)["frame"].tolist()
    program = core_relay(model, STM32F4)
    counter, spent_ms = CycleCounter(program), []
    for frames in (first // 2, first - 1, last - 1, last):
        counter.cycles = 0
        decide(program, model, replace(stimulus, frames=stimulus.frames[:frames]))
        spent_ms.append(1e3 * counter.cycles / STM32F4.clock_hz)
    watching_s = (first - 1 - first // 2) / stimulus.rate_hz
    return spent_ms[3] - spent_ms[2], (spent_ms[1] - spent_ms[0]) / watching_s


def run() -> Iterator[Row]:
    try:
        require_torch()
    except ToolError as error:
        yield Row("scalogram network", 0, None, "", f"not run: {error}")
        return
    records = list(Simulation(load_study("zones", per_class=2)))
    model = train_model(records, RECIPE)
    for board in BOARDS:
        image = build_firmware(model, board)
        yield Row(f"{board}: flash", image.flash_bytes, None, "bytes", "the whole image")
        yield Row(f"{board}: RAM", image.ram_bytes, None, "bytes", "with the worst-case stack")
    deciding_ms, watching_ms = m4_times_ms(model, records[1].recording)
    yield Row("M4: image and network", deciding_ms, None, "ms", "estimated cycles at 168 MHz")
    yield Row("M4: between disturbances", watching_ms / 10, None, "% of 168 MHz")
