"""The transient solver beside ngspice on the same circuits, and the cost of whole records."""

import shutil
import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from threadpoolctl import threadpool_limits

from bench.feeders import write_large_feeder
from bench.row import Row
from bench.spice import EVENTS, Case, error_share
from bench.timing import cpu_s
from hifrelay.sim.circuit import Array
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study

ALLOWED_ERROR = 0.01
STEPS_PER_SAMPLE = (1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2)
METHODS = ("trap", "gear")


def _fastest_ngspice(case: Case, reference: Array, undisturbed: Array) -> tuple[float, str]:
    """ngspice's best time within 1% of the reference. All are tried, as a longer step can be slower."""
    accurate = []
    for steps, method in product(STEPS_PER_SAMPLE, METHODS):
        waves, seconds = case.ngspice(steps, f"method={method}")
        if error_share(waves, reference, undisturbed) <= ALLOWED_ERROR:
            accurate.append((seconds, steps, method))
    seconds, steps, method = min(accurate)
    again = (case.ngspice(steps, f"method={method}")[1] for _ in range(3))
    return min(seconds, *again), f"ngspice {method}, {steps:g} steps a sample"


def _against_ngspice(study: str) -> Iterator[Row]:
    simulation, rows = Simulation(load_study(study)), []
    undisturbed = Case(simulation, None).ours()
    for event in EVENTS:
        case = Case(simulation, event)
        reference, _ = case.ngspice(8)
        seconds, setting = _fastest_ngspice(case, reference, undisturbed)
        note = f"we differ by {error_share(case.ours(), reference, undisturbed):.3%}; {setting}"
        rows.append(Row(f"{study}: {event}", 1e3 * cpu_s(case.ours, 20), 1e3 * seconds, "CPU ms", note))
    yield from rows
    yield Row(
        f"{study}: all three", sum(row.ours for row in rows), sum(row.peer or 0 for row in rows), "CPU ms"
    )


def _whole_records(name: str, simulation: Simulation) -> Row:
    simulation[0]  # loads what the first record of a process must
    cost_ms = 1e3 * cpu_s(lambda: simulation[:]) / len(simulation)
    return Row(
        f"{name}: whole record", cost_ms, None, "CPU ms", f"{simulation.study.duration_s} s, with sensors"
    )


def run() -> Iterator[Row]:
    if not shutil.which("ngspice"):
        raise SystemExit("this benchmark needs ngspice: apt install ngspice")
    with threadpool_limits(1), tempfile.TemporaryDirectory() as folder:
        for study in ("microgrid", "ieee13"):
            yield from _against_ngspice(study)
        for study in ("microgrid", "ieee13", "field"):
            yield _whole_records(study, Simulation(load_study(study, per_class=10)))
        for poles in (150, 1500):
            feeders = [
                {"file": str(write_large_feeder(Path(folder, "large.dss"), poles)), "relay": "Line.feeder"}
            ]
            simulation = Simulation(load_study("field", per_class=1, feeders=feeders))
            yield _whole_records(f"field on {len(simulation.sites[0].feeder.volts):,} nodes", simulation)
