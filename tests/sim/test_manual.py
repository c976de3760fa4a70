"""The manual's pages, run as they are written."""

import re
import shlex
from pathlib import Path

from hifrelay.sim.conditions import Conditions
from hifrelay.sim.events import kinds
from hifrelay.sim.sensor import SensorSettings
from hifrelay.sim.simulation import Simulation
from hifrelay.sim.site import FeederSettings
from hifrelay.sim.study import Study, load_study

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    """The first fenced block in each language."""
    return dict(re.findall(r"```(\w+)\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)[::-1])


def test_from_a_feeder_file_to_a_trained_model(cli, tmp_path, monkeypatch):
    page = blocks("feeder.md")
    monkeypatch.chdir(tmp_path)
    Path("ridge.dss").write_text(page["dss"])
    Path("ridge.toml").write_text(page["toml"])
    script = re.sub(r"(?<=--per-class )\d+", "8", page["sh"])
    results = {}
    for line in script.splitlines():
        _, command, *arguments = shlex.split(line)
        results[command] = cli(command, *arguments, "--json")
        assert results[command].status == 0, results[command].err
    assert results["simulate"].json["skipped"] == ["islanding"]
    assert results["evaluate"].json["accuracy"] > 0.25  # chance is 0.1


def test_the_reference_s_example_runs(tmp_path):
    (path := tmp_path / "example.toml").write_text(blocks("simulator.md")["toml"])
    simulation = Simulation(load_study(path, per_class=1))
    assert [record.truth.label for record in simulation] == ["normal", "hif", "load_switching"]


def test_the_reference_names_every_field():
    page = (DOCS / "simulator.md").read_text()
    modules = ("arcing", "faults", "machinery", "supply", "switching", "varying")
    events = {kind: cls for kind, cls in kinds().items() if cls.__module__.endswith(modules)}
    schemas = [Study, FeederSettings, Conditions, SensorSettings, *events.values()]
    names = {*events, *(name for schema in schemas for name in schema.model_fields)}
    assert {name for name in names if not re.search(rf"`\[*{name}\b", page)} == set()
