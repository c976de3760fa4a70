"""The series-arc detector's share of the Pico at 100 kHz, and ReliefF and the network beside their peers."""

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module

import numpy as np
from sklearn.datasets import make_classification
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from bench.packages import installed
from bench.row import Row
from bench.timing import cpu_s
from hifrelay.codegen.boards import PICO
from hifrelay.hil.emulators import MID_SCALE, observe
from hifrelay.hil.firmware import build_firmware
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train.fitting import Recipe, train_model
from hifrelay.train.networks.genetic import GeneticNetworkClassifier
from hifrelay.train.selection.filters import ReliefFSelector

RECIPES = {
    "ga-bp on Fisher-MI's 10 of the paper's pool": Recipe("ga-bp", "series-arc-paper", select="fisher-mi:10"),
    "network on every feature": Recipe("network", "series-arc"),
}
SELF_TEST_S = 0.2  # or less; sampling begins after it


def _pico_rows() -> Iterator[Row]:
    records = list(Simulation(load_study("series-arc", per_class=40, duration_s=0.5)))
    arc = next(
        record for record in records if record.truth.kind == "cooker_running" and record.truth.arc_model
    )
    wave, rate_hz = arc.recording.channels["ia"], arc.recording.rate_hz
    codes = np.rint(wave * MID_SCALE / arc.recording.full_scale["ia"]).astype(int)[:, None] + MID_SCALE
    for name, recipe in RECIPES.items():
        image = build_firmware(train_model(records, recipe), PICO.name)
        seen = observe(image, codes, len(codes) / rate_hz + SELF_TEST_S)
        if seen.resets_s or not all(pins.healthy for pins in seen.pins[1:]):
            raise RuntimeError(f"{name}: the Pico reset or lost samples")
        shares = np.diff(seen.busy_cycles[: len(codes)]) * rate_hz / PICO.clock_hz
        frames = round(rate_hz / 60)
        worst = np.convolve(shares, np.ones(frames) / frames, "valid").max()
        yield Row(f"{name}: flash", image.flash_bytes, None, "bytes", "the whole image")
        yield Row(f"{name}: RAM", image.ram_bytes, None, "bytes")
        yield Row(f"{name}: mean load", 100 * float(shares.mean()), None, "% of 125 MHz", "no sample lost")
        yield Row(f"{name}: worst line cycle", 100 * float(worst), None, "% of 125 MHz")


def _timed(work: Callable[[], object]) -> float:
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the peer warns that it stopped at its last iteration
        return cpu_s(work)


def _learner_rows() -> Iterator[Row]:
    sys.path.append(str(installed("skrebate==0.8.4")))
    for rows in (200, 1200, 12_000):  # the paper trains on 1,200
        X, y = make_classification(rows, 25, n_informative=10, flip_y=0.1, random_state=0)
        ours = GeneticNetworkClassifier(population=1, generations=0, max_iter=200, random_state=0)
        peer = MLPClassifier((6,), "logistic", solver="lbfgs", alpha=ours.alpha, tol=0, random_state=0)
        times_s = [_timed(partial(each.fit, X, y)) / each.n_iter_ for each in (ours, peer)]
        note = "scikit-learn's MLPClassifier"
        yield Row(f"backpropagation, {rows:,} rows", 1e3 * times_s[0], 1e3 * times_s[1], "ms a step", note)
        if rows <= 1200:  # beyond that the peer takes minutes
            relief = ReliefFSelector(n_probes=rows)
            rebate = import_module("skrebate").ReliefF(n_neighbors=relief.n_neighbors)
            times_s = [_timed(partial(each.fit, X, y)) for each in (relief, rebate)]
            note = (
                f"skrebate; scores differ by {np.abs(relief.scores_ - rebate.feature_importances_).max():.1g}"
            )
            yield Row(f"ReliefF, {rows:,} rows", times_s[0], times_s[1], "s", note)


def run() -> Iterator[Row]:
    yield from _pico_rows()
    yield from _learner_rows()
