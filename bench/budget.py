"""The whole relay's share of each board, in service: ADC interrupts, offset removal and recorder included.

Simulated faults of every class are played into the emulated ADC of the image that is flashed.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from bench.core_relay import core_relay, decide
from bench.m4_timing import CycleCounter
from bench.row import Row
from hifrelay.base.progress import track
from hifrelay.codegen.boards import BOARDS, PICO, STM32F4, Board
from hifrelay.codegen.image import Image
from hifrelay.codegen.model import Model, load_model
from hifrelay.codegen.settings import Settings, lower_settings
from hifrelay.hil.emulators import MID_SCALE, observe
from hifrelay.hil.firmware import build_firmware
from hifrelay.hil.tools import RENODE
from hifrelay.host.recording import PHASE_CURRENTS
from hifrelay.host.stimulus import Stimulus
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study

LINE_HZ = 60  # its cycle is the shorter
MISS_CYCLES = 100  # two quad reads of 20 clocks at half the core's rate, and the controller's overhead
SEED = 11
TIMED_FRAMES = 48_000


def fault_codes(model: Model, per_class: int) -> NDArray[np.int64]:
    """Records end to end. Each joint is one more disturbance for the relay."""
    assert model.front_end
    records = Simulation(load_study("microgrid", seed=SEED, per_class=per_class))
    amps = np.hstack([[record.recording.channels[role] for role in PHASE_CURRENTS] for record in records]).T
    codes = np.rint(amps / model.front_end.full_scale_a * MID_SCALE).astype(np.int64) + MID_SCALE
    return np.clip(codes, 0, 2 * MID_SCALE - 1)


def _m4_cycles_per_instruction(model: Model, codes: NDArray[np.int64]) -> float:
    """Renode counts no cycles, so the library alone is timed on the first few records."""
    assert model.front_end
    frames = np.zeros((len(codes[:TIMED_FRAMES]), model.channels), np.int16)
    frames[:, :3] = (codes[:TIMED_FRAMES] - MID_SCALE) * (2**15 // MID_SCALE)
    program = core_relay(model, STM32F4)
    counter = CycleCounter(program)
    settings = lower_settings(Settings(), model.front_end)
    decide(program, model, Stimulus(frames, settings, model.front_end.rate_hz))
    return counter.cycles / program.instructions


def _load_rows(board: Board, model: Model, image: Image, codes: NDArray[np.int64]) -> Iterator[Row]:
    assert model.front_end
    rate_hz = model.front_end.rate_hz
    seen = observe(image, codes, len(codes) / rate_hz)
    if seen.resets_s:
        raise RuntimeError(f"the {board.name} reset during the measurement")
    frames = rate_hz // LINE_HZ

    def worst_percent(totals: NDArray[np.int64]) -> float:
        return float(100 * np.max(totals[frames:] - totals[:-frames]) * LINE_HZ / board.clock_hz)

    busy = np.array(seen.busy_cycles)
    counted = "rp2040js's cycles" if board is PICO else "Renode's instructions"
    unit = f"% of {board.clock_hz // 10**6} MHz"
    mean_percent = 100 * float(np.mean(np.diff(busy))) * rate_hz / board.clock_hz
    yield Row(f"{board.name} mean load", mean_percent, None, unit, counted)
    yield Row(f"{board.name} worst line cycle", worst_percent(busy), None, unit, counted)
    if board is PICO:
        estimate = worst_percent(busy + MISS_CYCLES * np.array(seen.flash_misses))
        note = f"with a model of the flash cache, at {MISS_CYCLES} cycles a miss"
    else:
        cycles = _m4_cycles_per_instruction(model, codes)
        estimate = cycles * worst_percent(busy)
        note = f"at {cycles:.2f} cycles an instruction, by Arm's timings"
    yield Row(f"{board.name} worst line cycle, estimate for silicon", estimate, None, unit, note)


def measure(model: Model, per_class: int = 3) -> Iterator[Row]:
    codes = fault_codes(model, per_class)
    for board in track(BOARDS.values(), "Running the images"):
        image = build_firmware(model, board.name)
        yield Row(f"{board.name} flash", image.flash_bytes, None, "bytes")
        yield Row(f"{board.name} RAM", image.ram_bytes, None, "bytes", f"with {image.stack_bytes} of stack")
        if board is PICO or RENODE.find():
            yield from _load_rows(board, model, image, codes)


def run() -> Iterator[Row]:
    return measure(load_model())
