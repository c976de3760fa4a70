"""One interface to whatever runs the relay: the host twin, an emulated board or a board on a port."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.codegen.boards import find_board
from hifrelay.codegen.model import Model
from hifrelay.hil.device import Device, Run
from hifrelay.hil.link import LinkError, open_link
from hifrelay.hil.protocol import Fault, Request
from hifrelay.host.relay import HOST_TWIN, Relay
from hifrelay.host.stimulus import Stimulus


class Target(ABC):
    model: Model
    description: str  # says what ran: host, emulator or port
    self_test_passed = True

    @abstractmethod
    def measure(self, stimulus: Stimulus) -> Run:
        """The decisions on one record from a fresh start, with what they cost."""

    def run(self, stimulus: Stimulus) -> NDArray[np.void]:
        """Every `hif_decision` on one record, from a fresh start."""
        return self.measure(stimulus).decisions


class HostTarget(Target):
    def __init__(self, model: Model) -> None:
        self.model = model
        self.description = HOST_TWIN
        self._relay = Relay(model)

    def measure(self, stimulus: Stimulus) -> Run:
        return Run(self._relay.run(stimulus))


class DeviceTarget(Target):
    def __init__(self, device: Device, description: str) -> None:
        self.model = device.model
        self.description = description
        self.device = device
        self.self_test_passed = Fault.SELF_TEST not in device.identity.faults

    def measure(self, stimulus: Stimulus) -> Run:
        return self.device.run(stimulus)


@contextmanager
def open_device(
    model: Model,
    board: str | None,
    port: str | None,
    drive_outputs: bool = False,
    adc_codes: NDArray[np.uint16] | None = None,
) -> Iterator[DeviceTarget]:
    """The device on `port`, or else `board`'s image in its emulator, with `adc_codes` looped into its ADC."""
    expected = find_board(board).name if board else None
    with ExitStack() as stack:
        emulated = None
        if port is None:
            from hifrelay.hil.emulators import launch
            from hifrelay.hil.firmware import build_firmware

            if expected is None:
                raise InputError("name a device with --port, or a board to emulate with --board")
            emulator = stack.enter_context(
                launch(expected, build_firmware(model, expected), adc_codes=adc_codes)
            )
            port, emulated = emulator.url, f"{expected} image on {emulator.description}"
        device = Device(stack.enter_context(open_link(port, emulated)), model, drive_outputs)
        if expected not in (None, device.identity.board):
            raise InputError(f"{port}: the device is a {device.identity.board}, but --board says {expected}")
        yield DeviceTarget(device, emulated or f"{device.identity.board} firmware on port {port}")


@contextmanager
def open_target(
    model: Model, board: str | None = None, port: str | None = None, drive_outputs: bool = False
) -> Iterator[Target]:
    """The device on `port`; else `board`'s image, built and run in its emulator; else the host twin."""
    if board is None and port is None:
        yield HostTarget(model)
        return
    with open_device(model, board, port, drive_outputs) as target:
        link = target.device.link
        try:
            yield target
        except BaseException:
            # One try and no wait: the port may be the cause, and the device's time-out stands behind this.
            with suppress(LinkError):
                link.send(link.packet(Request.END_TEST)[1])
            raise
        target.device.end_test()


@contextmanager
def open_targets(
    model: Model,
    board: str | None = None,
    port: str | None = None,
    emulators: int = 2,
    drive_outputs: bool = False,
) -> Iterator[list[Target]]:
    """Like `open_target`, with `emulators` of them side by side when the board is emulated."""
    count = emulators if board and not port else 1
    with ExitStack() as stack:
        yield [stack.enter_context(open_target(model, board, port, drive_outputs)) for _ in range(count)]
