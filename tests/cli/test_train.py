"""`train`, `evaluate` and `reproduce`, as a user runs them."""

import numpy as np
import pytest

from hifrelay.codegen.model import load_model
from hifrelay.host.relay import Relay

FIELD_OPTIONS = ("--rate", 4096, "--line-hz", 50, "--channels", "ia=1,ib=2,ic=3,in=4,va=5,vb=6,vc=7")


@pytest.fixture
def table(tmp_path):
    lines = [
        f"{amps / 10},{'dry' if amps % 2 else 'wet'},{'hif' if amps > 30 else 'ok'}" for amps in range(60)
    ]
    (tmp_path / "rows.csv").write_text("\n".join(["amps,soil,label", *lines]))
    return tmp_path / "rows.csv"


def test_a_table_is_trained_on_and_scored(cli, table, tmp_path):
    trained = cli("train", table, "--out", tmp_path / "model.json", "--json").json
    model = load_model(tmp_path / "model.json")
    assert (trained["hash"], trained["records"]) == (model.hash, 60)
    assert model.members == ("decision table", "JRip", "PART")
    assert str(tmp_path) not in (tmp_path / "model.json").read_text()
    assert cli("train", table, "--out", tmp_path / "again.json", "--json").json["hash"] == model.hash
    scores = cli("evaluate", table, "--model", tmp_path / "model.json", "--json").json
    assert (scores["confusion"], scores["hif_success_rate"]) == ([[29, 0], [0, 31]], 1)


def test_the_members_alone_average_to_the_vote(cli, table, tmp_path):
    cli("train", table, "--out", tmp_path / "model.json")
    model = load_model(tmp_path / "model.json")
    rows = np.array([[0, 0], [2**20, 1]])
    alone = [Relay(model.replace(classifier=model.classifier.alone(n))).classify(rows)[0] for n in range(3)]
    assert np.mean(alone, axis=0) == pytest.approx(Relay(model).classify(rows)[0], abs=4)  # rounding


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("train", "--out", "rows.csv"), "is also the input"),
        (("train", "--out", "m.json", "--method", "oracle"), "--method"),
        (("train", "--out", "m.json", "--set", "blur=-1"), "blur"),
        (("evaluate", "--repeats", 2), "add --folds"),
        (("evaluate", "--folds", 99), "at most 31"),
    ],
)
def test_wrong_usage_gets_one_line(cli, table, monkeypatch, arguments, message):
    monkeypatch.chdir(table.parent)
    finished = cli(arguments[0], table, *arguments[1:])
    assert finished.status == 2
    assert message in finished.err.splitlines()[-1]
    assert [path.name for path in table.parent.iterdir()] == ["rows.csv"]


def recordings(folder, seed, count, cycles, onset):
    """A list of phase-a strikes, single or repeated, with no onset given and no quiet class."""
    folder.mkdir()
    random, time, lines = np.random.default_rng(seed), np.arange(80 * cycles) / 4000, ["path,label"]
    for number in range(count):
        currents = random.uniform(50, 150) * np.sin(2 * np.pi * (50 * time[:, None] - np.arange(3) / 3))
        currents += random.normal(0, 0.3, currents.shape)
        for strike in range(4 if number % 2 else 1):
            currents[80 * (onset + 2 * strike) + random.integers(15, 25) :][:3, 0] += random.uniform(200, 400)
        rows = np.column_stack([time, currents])
        np.savetxt(folder / f"{number}.csv", rows, "%.5f", ",", header="time,ia,ib,ic", comments="")
        lines.append(f"{number}.csv,{'restriking' if number % 2 else 'self-clearing'}")
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder / "labels.csv"


def test_a_verdict_on_own_classes_outlasts_the_disturbance(cli, tmp_path):
    model = tmp_path / "model.json"
    assert cli("train", recordings(tmp_path / "train", 0, 24, 50, 5), "--out", model).status == 0
    longer = recordings(tmp_path / "test", 1, 8, 200, 60)
    assert cli("evaluate", longer, "--model", model, "--json").json["confusion"] == [[4, 0], [0, 4]]


@pytest.mark.slow
def test_field_events_reach_ninety_percent(cli, public_data):
    labels = public_data / "field-events" / "labels.csv"
    scores = cli("evaluate", labels, *FIELD_OPTIONS, "--folds", 5, "--repeats", 3, "--json").json
    assert scores["records"] == 155
    assert scores["accuracy"] >= 0.9


@pytest.mark.slow
def test_a_small_reproduction_has_every_table(cli):
    rows = cli("reproduce", "hif-ensemble", "--per-class", 6, "--folds", 2, "--json").json
    accuracies = {row["case"]: row for row in rows if row["metric"] == "accuracy"}
    assert len(accuracies) == 12 + 2 + 8 + 3
    best = accuracies["microgrid (Tables 3-7), vote, discretised"]
    assert (best["paper"], best["headline"]) == (0.9875, True)
    assert best["ours"] > 0.75 > best["ours_paper_features"]
    assert "does not hold" in best["note"]
