"""What is plugged in: serial adapters, and Picos that are waiting for an image."""

import glob
import string
import sys
from pathlib import Path

from serial.tools import list_ports

MOUNT_PATTERNS = (
    [f"{letter}:/" for letter in string.ascii_uppercase]
    if sys.platform == "win32"
    else ["/media/*", "/media/*/*", "/run/media/*/*", "/mnt/*", "/Volumes/*"]
)


def usb_serial_ports() -> dict[str, str]:
    """Each adapter's device and description."""
    return {port.device: port.description for port in sorted(list_ports.comports()) if port.vid is not None}


def is_pico_drive(folder: Path) -> bool:
    """The RP2040's boot ROM names itself in this file. An RP2350 cannot run the image."""
    try:
        return b"Board-ID: RPI-RP2" in (folder / "INFO_UF2.TXT").read_bytes()
    except OSError:
        return False


def pico_drives() -> list[Path]:
    mounts = (Path(mount) for pattern in MOUNT_PATTERNS for mount in glob.glob(pattern))  # noqa: PTH207
    return sorted(filter(is_pico_drive, mounts))
