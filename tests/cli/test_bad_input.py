"""Every file that any command takes, missing or of the wrong kind, gives one clear line."""

import json
import pickle

import numpy as np
import pytest

from hifrelay.codegen.model import SHIPPED_MODEL

# BAD stands for the bad file, and WAVE for a good recording.
COMMANDS = [
    "simulate BAD --out out",
    "train BAD --out out",
    "evaluate BAD",
    "compare BAD",
    "hil BAD --board pico",
    "inspect BAD",
    "replay BAD",
    "explain --record BAD",
    "explain BAD --index 0",
    "explain --model BAD",
    "replay WAVE --model BAD",
    "codegen --model BAD --out out",
    "build --board pico --model BAD --out out",
    "flash --board pico --model BAD",
]
SETTINGS = [
    "replay WAVE --settings BAD",
    "codegen --settings BAD --out out",
    "build --board pico --settings BAD",
]
CONTENTS = {
    "missing": None,
    "empty": b"",
    "binary": np.random.default_rng(0).bytes(4000),
    "prose": b"Dear all,\nthe feeder tripped again on Monday.\n",
    "pickle": pickle.dumps({"ia": [1.0, 2.0]}),
    "broken zip": b"PK\x03\x04" + bytes(100),
}
SUFFIXES = (".csv", ".cfg", ".json", ".toml", ".hifdata", ".npz", ".mat", ".arff", ".hifcase")


@pytest.fixture
def refuses(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    time_s = np.arange(400) / 2000
    waves = [100 * np.sin(2 * np.pi * (50 * time_s - phase / 3)) for phase in range(3)]
    np.savetxt(
        "wave.csv", np.column_stack([time_s, *waves]), delimiter=",", header="time,ia,ib,ic", comments=""
    )

    def check(command, name):
        done = cli(*command.replace("WAVE", "wave.csv").replace("BAD", name).split())
        errors = [line for line in done.err.splitlines() if not line.endswith("...")]
        assert (done.status, len(errors)) == (2, 1), (name, done.err)
        assert errors[0].startswith("error: ") and name.split(".")[0] in errors[0]
        assert not (tmp_path / "out").exists()

    return check


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS + SETTINGS)
def test_a_wrong_file(refuses, tmp_path, command):
    for kind, content in CONTENTS.items():
        if kind == "empty" and command in SETTINGS:  # that means the defaults
            continue
        for name in (kind.replace(" ", "-") + suffix for suffix in SUFFIXES):
            if content is not None:
                (tmp_path / name).write_bytes(content)
            refuses(command, name)


@pytest.mark.parametrize("command", COMMANDS + SETTINGS)
def test_an_empty_folder(refuses, tmp_path, command):
    (tmp_path / "folder").mkdir()
    refuses(command, "folder")


@pytest.mark.parametrize("command", [each for each in COMMANDS if "--model" in each])
def test_a_model_from_a_newer_release(refuses, tmp_path, command):
    (tmp_path / "newer.json").write_text(json.dumps(json.loads(SHIPPED_MODEL.read_text()) | {"version": 99}))
    refuses(command, "newer.json")


def test_hostile_class_names_stay_text(cli, tmp_path):
    names = ['say "hi"\\', "*/ #error x /*", "<script>alert(1)</script>", "=1+1", "[bold]??/"]
    rows = (
        f'{number + row / 10},"{name.replace(chr(34), 2 * chr(34))}"'
        for number, name in enumerate(names)
        for row in range(8)
    )
    table, model, page = tmp_path / "table.csv", tmp_path / "model.json", tmp_path / "page.html"
    table.write_text("\n".join(["size */,class", *rows]))
    assert cli("train", table, "--out", model).status == 0
    scored = cli("evaluate", table, "--model", model, "--report", page, "--json")  # compiles the generated C
    assert scored.json["accuracy"] == 1
    assert "<script>" not in page.read_text()
    listing = cli("explain", "--model", model).out
    assert all(name in listing for name in names)


@pytest.mark.parametrize("command", ["simulate BAD --out BAD", "hil WAVE --board pico --junit BAD"])
def test_an_output_never_replaces_a_study(refuses, tmp_path, command):
    (tmp_path / "study.toml").write_text('extends = "microgrid"')
    refuses(command, "study.toml")
    assert (tmp_path / "study.toml").read_text() == 'extends = "microgrid"'


def test_a_name_cannot_steer_the_terminal(cli, tmp_path):
    path = tmp_path / "wipe\x1b[2J.csv"
    assert "wipe [2J.csv" in cli("inspect", path).err
    path.write_text("time,\x1b[2J\n" + "".join(f"{row / 1000},{row % 7}\n" for row in range(200)))
    done = cli("inspect", path)
    assert "[2J" in done.out and "\x1b" not in done.out + done.err


def test_junit_never_replaces_the_data_whatever_its_suffix(refuses, tmp_path):
    (tmp_path / "labels.xml").write_text("path,label\n")
    refuses("hil BAD --board pico --junit BAD", "labels.xml")
    assert (tmp_path / "labels.xml").read_text() == "path,label\n"
