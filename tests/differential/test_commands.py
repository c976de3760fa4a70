"""From the study to both emulated boards, as a user goes."""

import sys
from collections import Counter

import numpy as np
import pytest

from hifrelay.base.errors import InputError
from hifrelay.codegen.model import save_model
from hifrelay.hil import tools
from hifrelay.host.recording import Record, Truth
from hifrelay.host.writing import write_comtrade
from hifrelay.sim.dataset import DataSet, write_dataset
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.study import load_study
from hifrelay.train.fitting import Recipe, train_model
from hifrelay.train.prediction import Predictions
from hifrelay.train.reproduce import recurrence
from hifrelay.train.reproduce.tsfresh_pool import rank_pool
from hifrelay.train.selection.forest import ForestSelector
from tests.differential.rig import CLASSES, line, sine
from tests.firmware.bench_rig import needs


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A model, and records that it has not seen."""
    folder = tmp_path_factory.mktemp("differential")
    for name, seed, per_class in (("seen", 11, 20), ("unseen", 12, 5)):
        study = load_study("differential", per_class=per_class, seed=seed)
        write_dataset(folder / name, study, Simulation(study))
    save_model(train_model(DataSet(folder / "seen"), Recipe("two-stage")), folder / "model.json")
    return folder


def test_the_study_has_the_papers_numbers(monkeypatch):
    simulation = Simulation(load_study("differential"))

    def case(label, number):
        turns = simulation._turns[label]
        event, sites = turns[number % len(turns)]
        return label, getattr(event, "mode", None), sum(bool(site.supplies) for site in sites)

    monkeypatch.setattr(simulation, "_record", case)
    assert Counter(simulation) == {
        ("normal", None, 1): 40,
        ("external", "grid", 1): 400,
        ("external", "island", 0): 600,
        ("internal", "grid", 1): 400,
        ("internal", "island", 0): 450,
        ("hif", "grid", 1): 120,
        ("hif", "island", 0): 180,
    }
    assert len(Simulation(load_study("differential", per_class=3))) == 12
    with pytest.raises(InputError, match="no event has the class 'extern'"):
        load_study("differential", counts={"extern": 3})


def test_the_differential_is_the_fault_current_until_a_ct_saturates():
    def spill_a(record):
        waves, start = record.recording.channels, round((record.truth.onset_s or 0) * 4800)
        return max(np.sqrt(np.mean((waves[f"i{p}"] + waves[f"i{p}2"])[start:] ** 2)) for p in "abc")

    true_cts = {"ct_knee_a": None, "gain_error": 0, "full_scale_a": 8000}
    for record in Simulation(load_study("differential", per_class=3, sensor=true_cts)):
        if record.truth.label in ("internal", "hif"):
            assert spill_a(record) == pytest.approx(record.truth.fault_current_a, rel=0.05)
        else:
            assert spill_a(record) < 6  # the line's charging current, and noise
    unequal = true_cts | {"ct_knee_a": 300, "ct_remanence": 0}
    outside = Simulation(load_study("differential", per_class=5, only=["external"], sensor=unequal))
    assert np.median([spill_a(record) for record in outside]) > 40


def test_evaluate_counts_the_trips_of_both_elements(cli, folder):
    result = cli("evaluate", folder / "unseen", "--model", folder / "model.json", "--json").json
    ours, baseline = (
        {label: trips["tripped"] for label, trips in result["differential"][element].items()}
        for element in ("classifier", "restraint")
    )
    assert ours == {"normal": 0, "external": 0, "internal": 5, "hif": 5}
    assert baseline["internal"] == 5 and baseline["external"] > 0
    assert "Stage 2, hif or internal" in cli("explain", "--model", folder / "model.json").out


def test_a_recording_of_both_ends_replays_with_its_recurrence_plots(cli, folder, tmp_path):
    """A clean fault that is fed from both ends, which the study does not have."""
    path = write_comtrade(line(ic=sine(700, 0.1), ic2=sine(500, 0.1, degrees=20)), tmp_path / "fault.cfg")
    options = ("--model", folder / "model.json", "--report", tmp_path / "page.html", "--json")
    (result,) = cli("replay", path, *options).json
    assert [event["phases"] for event in result["events"] if event["level"] == "trip"] == ["c"]
    assert (tmp_path / "page.html").read_text().count("the cycle to 0.") >= 2


def test_the_forest_ranks_by_information():
    """The class is two bits, of which column 3 holds both and column 1 neither."""
    random = np.random.default_rng(0)
    y = random.integers(4, size=200)
    X = np.column_stack([y // 2, random.normal(size=200), np.zeros(200), y])
    selector = ForestSelector(2, n_estimators=20, random_state=0).fit(X, y)
    assert selector.selected_.tolist() == [3, 0] and selector.scores_[2] == 0


def test_a_miss_in_stage_1_is_wrong_in_stage_2_too():
    truths = [Truth(label) for label in ("normal", "external", "hif", "hif", "internal")]
    verdicts = np.array(
        [CLASSES.index(name) for name in ("external", "normal", "normal", "internal", "internal")]
    )
    predictions = Predictions(CLASSES, np.arange(5), verdicts, np.eye(4)[verdicts])
    assert [recurrence.stage_scores(predictions, truths, stage)["accuracy"] for stage in (1, 2)] == [
        4 / 5,
        1 / 3,
    ]


@pytest.mark.slow
@needs(tools.NODE)
@needs(tools.QEMU)
@pytest.mark.parametrize("board", ["pico", "stm32f4"])
def test_the_boards_equal_the_host(cli, folder, board):
    options = ("--model", folder / "model.json", "--board", board, "--limit", 8, "--emulators", 1, "--json")
    result = cli("hil", folder / "unseen", *options).json
    assert (result["records"], result["decisions"], result["mismatches"]) == (8, 8 * 45, 0)


@pytest.mark.slow
def test_reproduce_sets_the_papers_figures_beside_ours(cli, monkeypatch):
    monkeypatch.setattr(recurrence, "LEARNERS", {"forest": recurrence.LEARNERS["forest"]})
    monkeypatch.setitem(sys.modules, "tsfresh", None)
    done = cli("reproduce", "recurrence", "--per-class", 14, "--seed", 11, "--json")
    rows = {(row["case"], row["metric"]): row for row in done.json}
    first = rows["stage 1, RF", "accuracy"]
    assert (first["paper"], first["headline"]) == (0.9924, True) and first["ours"] > 0.9
    assert rows["another seed, RF", "external tripped"]["note"] == "0 of 14"
    assert "hifrelay[tsfresh]" in rows["tsfresh pool", "importance"]["note"]


@pytest.mark.slow
def test_the_pool_s_ranking_finds_the_feature_that_tells():
    """The classes differ only in their sign, which an even feature such as the variance cannot see."""
    pytest.importorskip("tsfresh")
    records = [
        Record(line(ia=sign * sine(size)), Truth(str(sign), onset_s=0.1))
        for size in (20, 50, 90)
        for sign in (1, -1)
    ]
    shares = rank_pool(records)
    assert len(shares) == 783 and shares.sum() == pytest.approx(1)
    assert shares.filter(like="cwt_coefficients").mean() > 5 * shares[["variance", "abs_energy"]].mean()
