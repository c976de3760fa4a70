"""From the study to both emulated boards, as a user goes."""

import numpy as np
import pytest

from hifrelay.codegen.model import load_model
from hifrelay.hil import tools
from hifrelay.hil.emulators import MID_SCALE, observe
from hifrelay.hil.firmware import build_firmware
from hifrelay.sim.dataset import DataSet, write_dataset
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train.fitting import Recipe, Trainer
from hifrelay.train.reproduce import series_arc
from hifrelay.train.reproduce.arc_features import read_arc_features
from tests.arcs.rig import current
from tests.firmware.bench_rig import needs


@pytest.fixture(scope="module")
def heaters(tmp_path_factory):
    """Two data sets, and a network on every feature of the first."""
    folder = tmp_path_factory.mktemp("heaters")
    events = [{"kind": kind, "load": "heater", "watts": [1500, 7000]} for kind in ("appliance", "series_arc")]
    for seed, per_class in ((1, 20), (2, 4)):
        study = load_study("series-arc", events=events, per_class=per_class, seed=seed, duration_s=0.42)
        write_dataset(folder / f"{seed}.hifdata", study, Simulation(study))
    return folder


@pytest.fixture
def model(cli, heaters):
    path = heaters / "model.json"
    if not path.exists():
        assert cli("train", heaters / "1.hifdata", "--method", "network", "--out", path).status == 0
    return path


def test_the_cycle_in_which_an_arc_begins_is_not_trained_on(heaters):
    data = DataSet(heaters / "2.hifdata")
    steps = Trainer(data, Recipe(steps_per_record=1000)).steps
    peak = steps.X[:, [feature.name for feature in steps.template.features].index("restrike")]
    for record in range(1, len(data), 2):
        healthy, arcing = (peak[(steps.record == record) & (steps.y == y)] for y in (0, 1))
        assert healthy.max() < np.median(arcing)
        frequency_hz = data.truths[record].frequency_hz
        assert len(healthy) + len(arcing) == int((0.42 - 0.004) * frequency_hz) - 3 - 1


def test_evaluate_times_the_trips(cli, heaters, model):
    result = cli("evaluate", heaters / "2.hifdata", "--model", model, "--json").json
    assert (result["accuracy"], result["trips"]["in_time"]["rate"]) == (1, 1)
    assert result["trips"]["false_trips"]["rate"] == 0
    assert "Time to trip" in cli("evaluate", heaters / "2.hifdata", "--model", model).out


@pytest.mark.slow
@needs(tools.NODE)
@needs(tools.QEMU)
@pytest.mark.parametrize("board", ["pico", "stm32f4"])
def test_the_boards_equal_the_host(cli, heaters, model, board):
    options = ("--model", model, "--board", board, "--limit", 3, "--emulators", 1, "--json")
    result = cli("hil", heaters / "2.hifdata", *options).json
    assert (result["records"], result["mismatches"], result["device_accuracy"]) == (3, 0, 1)


@pytest.mark.slow
@needs(tools.NODE)
def test_the_pico_loses_no_sample_at_100_khz_with_every_feature(heaters, model):
    record = DataSet(heaters / "2.hifdata")[1]
    codes = np.rint(record.recording.channels["ia"] * MID_SCALE / 64).astype(int) + MID_SCALE
    seen = observe(build_firmware(load_model(model), "pico"), codes[:, None], 0.53)
    # A lost block would lower the health pin for a second.
    assert [(pins.healthy, pins.trip) for pins in seen.pins] == [(False, False), (True, False), (True, True)]
    assert seen.pins[-1].frame / 100_000 > record.truth.onset_s


@pytest.mark.slow
def test_reproduce_sets_the_papers_figures_beside_ours(cli, public_data, monkeypatch):
    cases = {name: case for name, case in series_arc.BENCH_CASES.items() if "Fisher-MI" in name}
    monkeypatch.setattr(series_arc, "BENCH_CASES", cases)
    monkeypatch.setattr(series_arc, "LOADS", ["cooker"])
    options = ("--per-class", 10, "--folds", 2, "--data", public_data / "arc-features", "--json")
    rows = {(row["case"], row["metric"]): row for row in cli("reproduce", "series-arc", *options).json}
    bench = rows["bench, Fisher-MI, 10 features", "accuracy"]
    assert (bench["paper"], bench["headline"]) == (0.996234, True) and bench["ours"] > 0.7
    assert ("household, cooker left out", "in_time") in rows
    assert rows["arc-features, fisher, 3 features", "accuracy"]["ours"] > 0.9


def test_the_recorded_table_is_read_as_its_authors_describe(public_data):
    data = read_arc_features(public_data / "arc-features")
    assert data.table.y[:4000:500].tolist() == data.table.y[4000::125].tolist() == [0, 1] * 4
    assert data.loads[::1000].tolist() == [0, 1, 2, 3, 0] and data.held_out.sum() == 1000


def test_another_file_is_refused_before_any_work(cli, tmp_path):
    np.savetxt(tmp_path / "other.mat", current(1)[:99])
    done = cli("reproduce", "series-arc", "--data", tmp_path / "other.mat")
    assert done.status == 2 and "is not BroadNet's" in done.err
