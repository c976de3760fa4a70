"""A pool with every kind of member, and a float model, as whole images on both emulated boards."""

import pytest

from hifrelay.hil import tools
from hifrelay.hil.comparison import compare
from hifrelay.hil.target import open_target
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train.fitting import Recipe, Trainer
from hifrelay.train.noise import NoisyRecords
from tests.firmware.bench_rig import needs

pytestmark = [pytest.mark.slow, needs(tools.NODE), needs(tools.QEMU)]
POOL = {"pool": "boosted-trees,forest,jrip,tree,knn"}


@pytest.fixture(scope="module")
def records():
    """Noisy enough that the members often disagree."""
    return list(NoisyRecords(Simulation(load_study("substation", seed=3, per_class=13)), 150_000))


@pytest.mark.parametrize("board", ["pico", "stm32f4"])
@pytest.mark.parametrize(("method", "params"), [("meta-des", POOL), ("svm", {"max_rows": 60})])
def test_the_board_equals_the_host_and_floats_are_labelled(method, params, board, records):
    model = Trainer(records[:60], Recipe(method, "sequence", params=params)).fit()
    with open_target(model, board) as target:
        summary = compare(model, records[60:], [target]).summary()
    assert (summary["passed"], summary["mismatches"], summary["decisions"]) == (True, 0, 45)
    assert summary["bit_exact"] == (method != "svm")
    assert summary["float_disagreement"] == (0 if method == "svm" else None)
