"""The manual's links lead somewhere, and its commands and examples run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hifrelay.codegen.model import SHIPPED_MODEL
from hifrelay.host.writing import write_comtrade, write_csv
from tests.hil.rig import feeder

ROOT = Path(__file__).parents[1]
PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# These change the checkout or would reach a real board.
NOT_RUN = re.compile(r"^(make|pip|source) .*|^.*(flash|monitor) .*--port.*| --port \S+", re.MULTILINE)


def blocks(page, language):
    return [code for kind, code in FENCE.findall(PAGES[page].read_text()) if kind == language]


def anchors(path):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", path.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", FENCE.sub("", PAGES[page].read_text())):
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.is_file() and (not anchor or anchor in anchors(target)), (name, anchor)


def test_the_readme_leads_to_every_page():
    assert set(re.findall(r"\(docs/([\w-]+)\.md", PAGES["README"].read_text())) == set(PAGES) - {"README"}


def bring_the_readers_files(page, script, folder, request):
    write_comtrade(fault := feeder(1, 2500, 0.35), folder / "fault.cfg")
    write_csv(fault, folder / "fault.csv")
    shutil.copy(SHIPPED_MODEL, folder / "model.json")
    toml = (blocks(page, "toml") or blocks("settings", "toml"))[0]
    (folder / ("ridge.toml" if page == "feeder" else "relay.toml")).write_text(toml)
    (folder / "ridge.dss").write_text(blocks("feeder", "dss")[0])
    for name, data_set in (("iris.arff", "arff"), ("labels.csv", "field-events")):
        if f" {name}" in script:
            shutil.copytree(request.getfixturevalue("public_data") / data_set, folder, dirs_exist_ok=True)
    if "[cnn]" in script:
        pytest.importorskip("torch")


@pytest.mark.manual
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh") or blocks(page, "python")])
def test_commands_and_examples(page, tmp_path, request):
    script, example = "".join(blocks(page, "sh")), "\n".join(blocks(page, "python"))
    bring_the_readers_files(page, script, tmp_path, request)
    (tmp_path / "example.py").write_text(example)
    last = "pytest -q example.py" if "def test_" in example else "python example.py"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command = ["sh", "-exc", f"{NOT_RUN.sub('', script)}\n{last}"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
