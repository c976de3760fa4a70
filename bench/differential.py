"""The differential relay's share of each core, and its features beside tsfresh's on this computer."""

import sys
import time
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module

import numpy as np
from scipy.spatial.distance import pdist

from bench.core_relay import core_relay, decide
from bench.packages import installed
from bench.row import Row
from hifrelay.codegen.boards import BOARDS
from hifrelay.codegen.features.recurrence import POINTS, SCALE, SHIFT, STATES
from hifrelay.codegen.model import Model
from hifrelay.hil.firmware import build_firmware
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import Stimulus, prepare
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train.fitting import Recipe, train_model

TSFRESH = (
    "tsfresh==0.21.2",
    "statsmodels==0.15.0",
    "patsy==1.0.3",
    "formulaic==1.2.2",
    "stumpy==1.14.1",
    "tqdm==4.70.2",
    "cloudpickle==3.1.3",
)


def _device_rows(model: Model, stimulus: Stimulus) -> Iterator[Row]:
    for board in BOARDS.values():
        image, program = build_firmware(model, board.name), core_relay(model, board)
        steps = len(decide(program, model, stimulus))
        per_s = program.instructions / steps * 4 * 60
        note = f"{per_s / board.clock_hz:.0%} of the clock at one cycle each"
        yield Row(f"{board.name} step", program.instructions / steps, None, "instructions", note)
        yield Row(f"{board.name} flash", image.flash_bytes, None, "bytes", "the whole image")
        yield Row(f"{board.name} RAM", image.ram_bytes, None, "bytes")


def _host_rows(model: Model, record: Stimulus) -> Iterator[Row]:
    """The peer has less to do: one phase, three kinds of feature and the matrix, and no classifier."""
    sys.path.append(str(installed(*TSFRESH)))
    pool, relay = import_module("tsfresh.feature_extraction.feature_calculators"), Relay(model)
    shifts = [{"widths": (SCALE,), "w": SCALE, "coeff": at} for at in range(SHIFT, POINTS, POINTS // STATES)]
    for repeats in (1, 10, 100):
        stimulus = replace(record, frames=np.tile(record.frames, (repeats, 1)))
        wave = stimulus.frames[:, [0, 3]].sum(axis=1, dtype=float)
        start = time.process_time()
        ends = relay.run(stimulus)["frame"]
        between = time.process_time()
        for end in ends:
            cycle = wave[end - POINTS : end]
            series = [value for _, value in pool.cwt_coefficients(cycle, shifts)]
            pdist(np.column_stack([series, np.roll(series, -STATES // 4)]))
            pool.variance(cycle)
            pool.change_quantiles(cycle, 0.2, 0.8, True, "mean")
        ours, peer = 1e3 * (between - start), 1e3 * (time.process_time() - between)
        yield Row(f"host, {len(wave) / record.rate_hz:g} s of signal", ours, peer, "CPU ms", "tsfresh, SciPy")


def run() -> Iterator[Row]:
    records = list(Simulation(load_study("differential", per_class=100)))
    model = train_model(records, Recipe("two-stage", "recurrence"))
    outside = next(record for record in records if record.truth.label == "external")
    stimulus = prepare(outside.recording, model)
    yield from _device_rows(model, stimulus)
    yield from _host_rows(model, stimulus)
