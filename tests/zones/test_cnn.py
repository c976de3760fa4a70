"""The network in PyTorch, and its way from the study to both emulated boards."""

import sys

import numpy as np
import pytest

from bench.zones import m4_times_ms
from hifrelay.base.errors import InputError, ToolError
from hifrelay.codegen.model import load_model, save_model
from hifrelay.hil import tools
from hifrelay.hil.firmware import build_firmware
from hifrelay.sim.dataset import DataSet, write_dataset
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train.fitting import Recipe, train_model
from hifrelay.train.methods import fit_classifier
from hifrelay.train.networks.cnn import Design, build_module, lower_module
from hifrelay.train.networks.quantising import FloatNetwork
from tests.firmware.bench_rig import needs

ROWS = np.random.default_rng(0).integers(-100, 100, (40, 64))
LABELS = np.arange(40) % 2


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


@pytest.fixture(scope="module")
def folder(torch, tmp_path_factory):
    """A model of the usual size, and records that it has not seen."""
    folder = tmp_path_factory.mktemp("zones")
    records = list(Simulation(load_study("zones", per_class=10, seed=11)))
    save_model(
        train_model(records, Recipe("cnn", "scalogram", params={"batches": 300})), folder / "model.json"
    )
    study = load_study("zones", per_class=2, seed=12)
    write_dataset(folder / "unseen.hifdata", study, Simulation(study))
    return folder


@pytest.mark.parametrize("plane", [(4, 8), (9, 14)])
def test_the_lowered_network_gives_torchs_logits(torch, plane):
    torch.manual_seed(0)
    module = build_module(Design(*plane, filters=5), 3, 4)
    rows = np.random.default_rng(0).integers(-3, 9, (6, plane[0] * plane[1] * 3))
    images = torch.tensor(rows.reshape(6, *plane, 3), dtype=torch.float32).permute(0, 3, 1, 2)
    module(images)  # gives the batch normalisations something to fold in
    lowered = FloatNetwork([0] * 3, [1] * 3, lower_module(module), plane)
    assert lowered.logits(rows) == pytest.approx(module(images).detach().numpy(), abs=1e-4)


@pytest.mark.slow
def test_a_seed_fixes_the_network(torch):
    first, again, other = (
        fit_classifier("cnn", ROWS, LABELS, 2, seed=seed, filters=2, batches=10) for seed in (1, 1, 2)
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"width": 5}, "64 features are no image of 4 by 5"),
        ({"batches": 1.5}, "batches"),
        ({"depth": 2}, "depth"),
    ],
)
def test_a_bad_design_is_refused(params, message):
    with pytest.raises(InputError, match=message):
        fit_classifier("cnn", ROWS, LABELS, 2, **params)


def test_without_torch_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ToolError, match=r"hifrelay\[cnn\]"):
        fit_classifier("cnn", ROWS, LABELS, 2)


@pytest.mark.slow
def test_it_names_type_and_zone_of_unseen_faults(cli, folder):
    result = cli("evaluate", folder / "unseen.hifdata", "--model", folder / "model.json", "--json").json
    assert result["accuracy"] > 0.85  # chance is 0.03


@pytest.mark.slow
@needs(tools.NODE)
@needs(tools.QEMU)
@pytest.mark.parametrize("board", ["pico", "stm32f4"])
def test_the_boards_equal_the_host_within_the_memory_limits(cli, folder, board):
    options = ("--model", folder / "model.json", "--board", board, "--limit", 2, "--emulators", 1, "--json")
    result = cli("hil", folder / "unseen.hifdata", *options).json
    assert (result["decisions"], result["mismatches"], result["self_test_passed"]) == (4, 0, True)
    image = build_firmware(load_model(folder / "model.json"), board)
    assert image.flash_bytes <= 128 * 1024 and image.ram_bytes <= 96 * 1024


@pytest.mark.slow
def test_the_m4_decides_within_40_ms(folder):
    model = load_model(folder / "model.json")
    deciding_ms, _ = m4_times_ms(model, DataSet(folder / "unseen.hifdata")[1].recording)
    assert model.classifier.multiplies / 168e3 < deciding_ms < 40


@pytest.mark.slow
def test_reproduce_sets_the_papers_figures_beside_ours(cli, torch):
    rows = cli("reproduce", "scalogram-cnn", "--per-class", 2, "--seed", 11, "--json").json
    headlines = [row for row in rows if row["headline"]]
    assert [row["paper"] for row in headlines] == [0.989, 0.971]
    assert all(min(row["ours"], row["ours_paper_features"]) > 0.4 for row in headlines)
    assert sum(row["metric"] == "zone_accuracy" for row in rows) == 2 * 4
