"""The package as a stranger gets it: installed outside the checkout, with an empty cache."""

import json
import os
import shutil
import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from hifrelay.codegen.compiler import run_tool
from hifrelay.hil import tools
from tests.firmware.bench_rig import needs

CHECKOUT = Path(__file__).parents[1]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not (CHECKOUT / ".git").exists() or not shutil.which("git"), reason="needs a git clone"
    ),
]


def installed(requirement, folder):
    """Only hifrelay is installed afresh; its dependencies are this environment's."""
    venv.create(folder)
    python = str(folder / "bin/python")
    run_tool([sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", requirement], folder)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    return packages / "hifrelay"


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clone")
    run_tool(["git", "clone", "--quiet", str(CHECKOUT), "."], folder)
    return folder


def shipped_files(package):
    paths = (path for path in package.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {str(path.relative_to(package)) for path in paths}


def test_a_git_url_installs_every_file_of_the_packages(clone, tmp_path):
    package = installed(f"git+{clone.as_uri()}", tmp_path)
    folders = {path.parent.name for path in clone.glob("*/py.typed")}
    tracked = run_tool(["git", "ls-files", *folders], clone).splitlines()
    assert "codegen/shipped-model.json" in tracked
    assert shipped_files(package) == set(tracked)


@needs(tools.NPM)
def test_a_wheel_does_the_whole_job_twice_at_once_from_one_empty_cache(clone, tmp_path):
    run_tool([sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", str(tmp_path), "."], clone)
    (wheel,) = tmp_path.glob("*.whl")
    package = installed(str(wheel), tmp_path / "venv")
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["HIFRELAY_CACHE"] = str(tmp_path / "cache")

    def start(*arguments):
        command = [tmp_path / "venv/bin/hifrelay", *arguments, "--json"]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE)

    def result(process):
        out, _ = process.communicate(timeout=900)
        assert process.returncode == 0
        return json.loads(out)

    where = run_tool(
        [str(tmp_path / "venv/bin/python"), "-c", "import hifrelay.cli as c; print(c.__file__)"], tmp_path
    )
    assert Path(where.strip()).is_relative_to(package)
    assert result(start("simulate", "microgrid", "--per-class", "1", "--out", "few.hifdata"))["records"] == 8
    racing = [start("hil", "few.hifdata", "--board", "pico", "--emulators", "1") for _ in range(2)]
    for summary in [result(process) for process in racing]:
        assert (summary["records"], summary["mismatches"]) == (8, 0)
    for shelf in ("images", "rp2040js"):
        assert len([path for path in (tmp_path / "cache" / shelf).iterdir() if path.name != "tidied"]) == 1
