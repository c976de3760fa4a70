import re
from pathlib import Path

import numpy as np
import pytest

from hifrelay import api
from hifrelay.api import demo
from hifrelay.base.errors import ToolError
from hifrelay.codegen.library import library_sources
from hifrelay.hil import firmware, tools
from tests.cli.report.reader import read_page
from tests.firmware.bench_rig import needs
from tests.host.reading.waves import load

TIMES = np.arange(1200) / 4000


def records(seed):
    random = np.random.default_rng(seed)
    for label, phases in [("one phase", [1, 0, 0]), ("all phases", [1, 1, 1])] * 8:
        step = np.outer(random.permutation(phases), TIMES > 0.12) * random.uniform(0.5, 2)
        yield api.labelled(load(TIMES) * (1 + step), label, 4000, onset_s=0.12)


def test_from_labelled_arrays_to_scores_and_c(tmp_path):
    model = api.train(list(records(0)), method="tree")
    api.save_model(model, tmp_path / "model.json")
    assert api.evaluate(list(records(1)), tmp_path / "model.json")["confusion"] == [[8, 0], [0, 8]]
    assert tmp_path / "c" / "two_relay.h" in api.generate_c(model, tmp_path / "c", prefix="two")


def test_bare_arrays_are_not_data():
    with pytest.raises(api.InputError, match="labelled"):
        api.train([load(TIMES)])


@pytest.mark.slow
@needs(tools.NODE)
@pytest.mark.filterwarnings("ignore:samples")
def test_the_manuals_examples_run(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text()
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
    assert ("trip", "b") in [(event.level, event.phases) for event in names["events"]]
    assert names["scores"]["accuracy"] > 0.7 and names["comparison"].passed


@pytest.mark.slow
@needs(tools.NODE)
@needs(tools.QEMU)
def test_the_demo_passes_and_then_fails_on_a_wrong_image_or_a_missing_emulator(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(demo, "SIZES", demo.Sizes(training=12, test=3, streamed=1))
    done = cli("demo", "--out", tmp_path, "--json")
    assert (done.status, done.json["passed"], done.json["mismatches"]) == (0, True, 0)
    pico, stm32 = done.json["boards"]
    assert "rp2040js" in pico["target"] and "QEMU" in stm32["target"]
    assert pico["device_accuracy"] == pico["host_accuracy"] == stm32["device_accuracy"] > 0.5
    assert (tmp_path / "firmware/pico/hifrelay.uf2").is_file() and (tmp_path / "c/hif_relay.h").is_file()
    page = read_page(tmp_path / "report.html")
    assert all(
        words in page.text for words in (done.json["model_hash"], "seed 4", "Rules that fired", "QEMU")
    )

    def altered(model, settings):
        """Under the same hash, the first two classes change places."""
        content = model.classifier.model_dump()
        for voter in content["voters"]:
            for outcome in (*voter.get("rules", ()), *voter.get("rows", ()), voter["otherwise"]):
                outcome["votes"] = (*outcome["votes"][1::-1], *outcome["votes"][2:])
        wrong = library_sources(model.replace(classifier=content), settings)
        return library_sources(model, settings) | {"hif_classifier.c": wrong["hif_classifier.c"]}

    def no_qemu(tool, require=tools.Tool.require):
        if tool is tools.QEMU:
            raise ToolError("qemu-system-arm is needed")
        return require(tool)

    monkeypatch.setattr(firmware, "library_sources", altered)
    monkeypatch.setattr(tools.Tool, "require", no_qemu)
    failed = cli("demo", "--out", tmp_path)
    assert (
        failed.status == 1 and "decisions differ" in failed.err and "qemu-system-arm is needed" in failed.err
    )
    page = read_page(tmp_path / "report.html")
    assert "Records that differ" in page.text and "qemu-system-arm is needed" in page.text
