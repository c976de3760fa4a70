import tomllib
from pathlib import Path


def test_version(cli):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert cli("--version").out == f"hifrelay {project['version']}\n"


def test_ctrl_c_inside_a_compiled_loop_ends_quietly(cli, monkeypatch):
    def interrupted(*_):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    monkeypatch.setattr("hifrelay.codegen.model.load_model", interrupted)
    done = cli("explain")
    assert (done.status, done.err) == (130, "")
