"""The STM32F405, on QEMU's netduinoplus2. It has the core and serial port, but no ADC, pins or watchdog."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hifrelay.codegen.image import Image
from hifrelay.hil.emulators.observation import Emulator
from hifrelay.hil.emulators.process import Child, on_terminal
from hifrelay.hil.tools import QEMU


def _command(image: Path, serial_fd: int) -> list[str]:
    return [
        QEMU.require(),
        *("-machine", "netduinoplus2", "-nodefaults", "-display", "none", "-kernel", str(image)),
        # The board's clock advances 8 ns for each instruction, however busy this computer is.
        *("-icount", "shift=3"),
        # The multiplexer's buffer spares a hand-over between threads for each byte, which makes input five
        # times quicker. Its escape character is set to one that no byte equals.
        *("-add-fd", f"fd={serial_fd},set=1"),
        *("-chardev", "pipe,id=link,path=/dev/fdset/1,mux=on", "-echr", "256"),
        *("-serial", "null", "-serial", "chardev:link"),
    ]


@contextmanager
def serve(image: Image, folder: Path) -> Iterator[tuple[Child, Emulator]]:
    with on_terminal(lambda fd: _command(image.bin.absolute(), fd), folder) as (child, url):
        yield child, Emulator(url, f"QEMU {QEMU.version()} (emulated)")
