"""Writes an image to a board, then asks the board what it is running."""

import os
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hifrelay.base.errors import CheckError, InputError, ToolError
from hifrelay.codegen.boards import PICO, STM32F4, find_board
from hifrelay.codegen.compiler import run_tool
from hifrelay.codegen.image import Image
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings, lower_settings
from hifrelay.hil import link, ports
from hifrelay.hil.firmware import build_firmware
from hifrelay.hil.protocol import Fault
from hifrelay.hil.tools import OPENOCD, ST_FLASH, Tool

FLASHER_TIMEOUT_S = 120


@dataclass(frozen=True)
class Flashed:
    """`port` is where the board was checked, or None if there was no port to check it on."""

    image: Image
    through: str
    port: str | None = None
    faults: tuple[str, ...] = ()


def flash(
    model: Model,
    board: str,
    settings: Settings | None = None,
    toolchain: str = "zig",
    port: str | None = None,
    drive: Path | None = None,
) -> Flashed:
    """Without `port`, the check uses the USB serial adapter if there is exactly one."""
    # The build comes second, so that a missing board or flasher is reported at once.
    if find_board(board) is PICO:
        write = partial(_copy_uf2, _pico_drive(drive))
    elif drive:
        raise InputError("--drive: only the Pico is flashed through a drive")
    else:
        write = partial(_program_stm32, _stm32_flasher())
    image = build_firmware(model, board, settings, toolchain)
    through = write(image)

    if port is None and len(adapters := ports.usb_serial_ports()) == 1:
        (port,) = adapters
    if port is None:
        return Flashed(image, through)
    return Flashed(image, through, port, _check(port, model, image.board, settings or Settings()))


def _pico_drive(named: Path | None) -> Path:
    if named and not ports.is_pico_drive(named):
        raise InputError(f"{named}: not a Pico's RPI-RP2 drive; hold BOOTSEL while plugging the Pico in")
    drives = [named] if named else ports.pico_drives()
    if not drives:
        raise ToolError(
            "no Pico found: hold its BOOTSEL button while plugging its USB cable in, so that a drive named "
            "RPI-RP2 appears. If that is mounted somewhere unusual, name it with --drive"
        )
    if len(drives) > 1:
        raise InputError(f"several Picos found: {', '.join(map(str, drives))}; choose one with --drive")
    return drives[0]


def _copy_uf2(drive: Path, image: Image) -> str:
    assert image.uf2
    if not ports.is_pico_drive(drive):
        raise ToolError(f"{drive}: the Pico was unplugged while its image was being built")
    try:
        with (drive / image.uf2.name).open("wb") as file:
            file.write(image.uf2.read_bytes())
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        # The Pico drops its drive on the last block, which some systems report as a failed write.
        if ports.is_pico_drive(drive):
            raise ToolError(f"{drive}: cannot write the image: {error.strerror}") from None
    return str(drive)


def _stm32_flasher() -> Tool:
    for flasher in (OPENOCD, ST_FLASH):
        if flasher.find():
            return flasher
    raise ToolError(
        f"flashing the STM32 needs an ST-LINK plugged in, and OpenOCD ({OPENOCD.install_command}) "
        f"or st-flash ({ST_FLASH.install_command})"
    )


def _program_stm32(flasher: Tool, image: Image) -> str:
    # Both run in the image's folder, so that no user's path reaches OpenOCD's Tcl.
    name, address = image.bin.name, f"{STM32F4.flash_address:#x}"
    if flasher is OPENOCD:
        arguments = [
            *("-f", "interface/stlink.cfg", "-f", "target/stm32f4x.cfg"),
            *("-c", "gdb_port disabled; tcl_port disabled; telnet_port disabled"),
            *("-c", f"program {name} verify reset exit {address}"),
        ]
    else:
        arguments = ["--reset", "write", name, address]
    try:
        run_tool([flasher.require(), *arguments], image.folder, FLASHER_TIMEOUT_S)
    except ToolError as error:
        lines = str(error).strip().splitlines()
        cause = next((line for line in lines if "error" in line.lower()), lines[-1]).strip()
        raise ToolError(
            f"{flasher.program} could not flash the board ({cause}): plug in an ST-LINK, wire SWDIO to "
            "PA13, SWCLK to PA14 and ground, and power the board"
        ) from None
    return flasher.program


def _check(port: str, model: Model, board: str, settings: Settings) -> tuple[str, ...]:
    try:
        identity = link.identify(port)
    except link.LinkError as error:
        raise CheckError(f"the image was written, but the board could not be checked: {error}") from None
    if (identity.board, identity.model_hash) != (board, model.hash):
        raise CheckError(
            f"{port}: found a {identity.board} with model {identity.model_hash[:16]}, not a {board} "
            f"with model {model.hash[:16]}"
        )
    if identity.settings != lower_settings(settings, model.front_end).tobytes():
        raise CheckError(f"{port}: the board has the right model, but not the settings that were flashed")
    if Fault.SELF_TEST in identity.faults:
        raise CheckError(f"{port}: the board has the right model, but failed its power-on self-test")
    return tuple(identity.faults.names)
