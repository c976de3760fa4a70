import numpy as np
import pytest

from hifrelay.codegen.classifiers import Rules
from hifrelay.codegen.features import Feature
from hifrelay.codegen.model import Model, load_model, save_model
from hifrelay.host.reading import ReadOptions, read_recording
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare

RULES = {
    "voters": [
        {
            "form": "list",
            "name": "PART",
            "rules": [
                {
                    "when": [{"feature": 0, "min": 51, "if_missing": 24576}],
                    "votes": [32768, 0],
                    "covered": 30,
                    "correct": 29,
                }
            ],
            "otherwise": {"votes": [0, 32768], "covered": 10, "correct": 10},
        }
    ]
}


@pytest.fixture
def table(tmp_path):
    model = Model(
        front_end=None,
        feature_set="table",
        features=(Feature(name="leak", unit="A", scale=0.1),),
        classes=("[bold]arc\x1b", "quiet"),
        classifier=Rules.model_validate(RULES),
    )
    save_model(model, tmp_path / "model.json")
    (tmp_path / "rows.csv").write_text("other,leak\n1,5\n2,5.1\n3,\n")
    return tmp_path / "rows.csv", "--model", tmp_path / "model.json"


def test_the_listing_has_names_units_and_coverage(cli, table):
    text = cli("explain", *table[1:]).out
    assert "if leak > 5 A" in text
    assert "then [bold]arc  (100%); covers 30 training rows (75.0%), 29 of them right" in text
    rules = cli("explain", *table[1:], "--json").json["members"][0]["rules"]
    assert [(rule["when"], rule["coverage"]) for rule in rules] == [(["leak > 5 A"], 0.75), ([], 0.25)]


@pytest.mark.parametrize(
    ("index", "rule", "quiet", "shared"), [(0, 2, 1, False), (1, 1, 0, False), (2, 1, 0.25, True)]
)
def test_a_table_row(cli, table, index, rule, quiet, shared):
    found = cli("explain", *table, "--index", index, "--json").json
    (member,) = found["members"]
    assert (member["rule"]["number"], member["shared"]) == (rule, shared)
    assert member["probabilities"]["quiet"] == found["probabilities"]["quiet"] == quiet


def test_a_row_in_words(cli, table):
    text = cli("explain", *table, "--index", 1).out
    assert "here leak = 5.1 A" in text
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((), "--index N"), (("--index", 3), "outside 0 to 2"), (("--index", -1), "outside")],
)
def test_a_wrong_choice_of_row(cli, table, arguments, message):
    finished = cli("explain", *table, *arguments)
    assert finished.status == 2
    assert message in finished.err


def test_a_recording_is_explained_where_its_verdict_settled(cli, tmp_path):
    time = np.arange(4000) / 8000
    currents = 140 * np.sin(2 * np.pi * (50 * time[:, None] - np.arange(3) / 3))
    currents[:, 0] += (time >= 0.3) * 1100 * np.sin(2 * np.pi * 50 * time - 1)
    path = tmp_path / "fault.csv"
    np.savetxt(path, np.column_stack([time, currents]), "%.6f", ",", header="time,ia,ib,ic", comments="")
    found, model = cli("explain", "--record", path, "--json").json, load_model()
    decisions = Relay(model).run(prepare(read_recording(path, ReadOptions()), model))
    (step,) = decisions[decisions["frame"] == round(found["time_s"] * model.front_end.rate_hz)]
    assert found["verdict"] == model.classes[decisions["verdict"][-1]] != "normal"
    assert found["time_s"] > 0.3
    assert [member["rule"]["number"] - 1 for member in found["members"]] == step["fired"][:3].tolist()
    assert step["fired"][3] + 1 in [rule["number"] for rule in found["screen"]]
    # The screen gives the odds of an arc, and the members' mean divides the rest.
    odds = np.prod([rule["odds"] for rule in found["screen"]])
    means = {
        name: np.mean([member["probabilities"][name] for member in found["members"]])
        for name in set(model.classes) - {"hif", "intermittent_arc"}
    }
    expected = means[found["verdict"]] / sum(means.values()) / (1 + odds)
    assert found["probabilities"][found["verdict"]] == pytest.approx(expected, abs=2e-3)
