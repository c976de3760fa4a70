"""What this computer has of the compilers, emulators and flashers, and what is plugged in."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from hifrelay.base.errors import ToolError
from hifrelay.codegen.compiler import zig, zig_release
from hifrelay.hil import ports
from hifrelay.hil.emulators import rp2040js
from hifrelay.hil.tools import TOOLS, Tool


@dataclass(frozen=True)
class Finding:
    """`fix` says what to do if the thing is missing or unusable."""

    kind: str
    name: str
    purpose: str
    path: str | None = None
    version: str | None = None
    fix: str | None = None


def _tool(tool: Tool) -> Finding:
    if path := tool.find():
        return Finding(tool.kind, tool.program, tool.purpose, path, tool.version())
    return Finding(tool.kind, tool.program, tool.purpose, fix=tool.install_command)


def _zig() -> Finding:
    purpose = "the host twin and the firmware"
    try:
        return Finding("compiler", "zig", purpose, zig(), zig_release())
    except ToolError:
        return Finding("compiler", "zig", purpose, fix="pip install ziglang")


def _rp2040js() -> Finding:
    folder, purpose = rp2040js.install_folder(), "the emulated Pico"
    if folder.exists():
        return Finding("emulator", "rp2040js", purpose, str(folder), rp2040js.version())
    return Finding("emulator", "rp2040js", purpose, fix="npm fetches it the first time that it is needed")


def _plugged_in() -> list[Finding]:
    found = []
    for device, description in ports.usb_serial_ports().items():
        usable = os.name != "posix" or os.access(device, os.R_OK | os.W_OK)
        fix = None if usable else "sudo usermod -aG dialout $USER, then log in again"
        found.append(Finding("port", device, description, device, fix=fix))
    if not found:
        fix = "plug in a 3.3 V USB serial adapter"
        found.append(Finding("port", "USB serial", "the link to a real board", fix=fix))
    drives = ports.pico_drives()
    return found + [Finding("drive", "RPI-RP2", "a Pico ready for flashing", str(drive)) for drive in drives]


def examine() -> list[Finding]:
    """It opens no port and installs nothing."""
    with ThreadPoolExecutor() as pool:
        programs = [_zig(), _rp2040js(), *pool.map(_tool, TOOLS)]
    return sorted(programs, key=lambda finding: finding.kind) + _plugged_in()
