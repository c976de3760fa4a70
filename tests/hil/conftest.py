from contextlib import ExitStack, closing

import pytest

from hifrelay.codegen.model import save_model
from hifrelay.hil import link
from hifrelay.hil.firmware import application_sources
from tests.hil.rig import FakeDevice, compile_application, rule_model


@pytest.fixture(scope="session")
def model():
    return rule_model()


@pytest.fixture(scope="session")
def model_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.json"
    save_model(model, path)
    return path


@pytest.fixture(scope="session")
def program(model, tmp_path_factory):
    """The Pico's application over the fake board. Every test of it runs under ASan and UBSan."""
    return compile_application(
        application_sources(model, "pico"), tmp_path_factory.mktemp("app"), sanitise=True
    )


@pytest.fixture
def start_device(program, tmp_path):
    with ExitStack() as stack:
        yield lambda program=program, **options: stack.enter_context(
            closing(FakeDevice(program, tmp_path, **options))
        )


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    """No port here has a real board behind it."""
    monkeypatch.setattr(link, "DEADLINE_S", link.EMULATOR_DEADLINE_S)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(link, "QUIET_S", 0.05)
    monkeypatch.setattr(link, "DEADLINE_S", 1.5)
