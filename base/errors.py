"""The errors that a user can act on. The command line prints them as one line."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class HifError(Exception):
    """A failure with a cause that the message names."""

    exit_status = 2


class InputError(HifError, ValueError):
    """A file, option or array is wrong. The message names the file and the field."""


class ToolError(HifError):
    """A compiler, emulator, flasher or extra is missing or failed. The message says what to install."""


class CheckError(HifError):
    """A check ran and failed, such as a device that differs from the host."""

    exit_status = 1


def invalid_file(path: Path | str, error: "ValidationError") -> InputError:
    """Word a pydantic failure as `file: field: reason`."""
    first = error.errors()[0]
    field = ".".join(str(part) for part in first["loc"])
    reason = first["msg"].removeprefix("Value error, ")
    return InputError(": ".join(part for part in (str(path), field, reason) if part))
