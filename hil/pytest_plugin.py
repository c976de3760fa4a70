"""Fixtures that run a user's own tests on the host twin, an emulated board or a real one.

pytest loads this module in every project that has hifrelay installed, so it imports nothing more until a
test asks for a fixture.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from hifrelay.codegen.settings import Settings
    from hifrelay.hil.target import Target
    from hifrelay.host.events import Event
    from hifrelay.host.recording import Recording


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("hifrelay")
    group.addoption("--hif-board", help="Run on this board, emulated unless --hif-port is given.")
    group.addoption("--hif-port", help="Run on the device at this serial port or pyserial URL.")
    group.addoption("--hif-model", help="A model file. Default: the shipped model.")
    group.addoption("--hif-settings", help="Relay settings, as TOML.")


class RelayUnderTest:
    def __init__(self, target: "Target", settings: "Settings") -> None:
        from hifrelay.host.relay import Relay

        self.target = target
        self.settings = settings
        self._twin = Relay(target.model)

    def events(self, source: "Recording | Path | str", settings: "Settings | None" = None) -> "list[Event]":
        """The target's events on a recording or a file. Fails the test if a decision is not the host's."""
        from hifrelay.hil.difference import find_difference
        from hifrelay.host.events import events_of
        from hifrelay.host.reading import ReadOptions, read_recording
        from hifrelay.host.stimulus import prepare, required_roles

        __tracebackhide__ = True
        model = self.target.model
        options = ReadOptions(required=required_roles(model))
        recording = read_recording(Path(source), options) if isinstance(source, Path | str) else source
        stimulus = prepare(recording, model, settings or self.settings)
        decisions = self.target.run(stimulus)
        if difference := find_difference(self._twin.run(stimulus), decisions, model):
            pytest.fail(f"{self.target.description}: {stimulus.name}: {difference}")
        return events_of(decisions, stimulus, model)


@pytest.fixture(scope="session")
def hif_relay(pytestconfig: pytest.Config) -> Iterator[RelayUnderTest]:
    """The relay on the target that --hif-board and --hif-port choose; by default, the host twin."""
    from hifrelay.codegen.model import load_model
    from hifrelay.codegen.settings import load_settings
    from hifrelay.hil.target import open_target

    option = pytestconfig.getoption
    model, settings = load_model(option("hif_model")), load_settings(option("hif_settings"))
    with open_target(model, option("hif_board"), option("hif_port")) as target:
        if not target.self_test_passed:
            pytest.fail(f"{target.description}: the device failed its power-on self-test")
        yield RelayUnderTest(target, settings)
