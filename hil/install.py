"""`python -m hifrelay.hil.install` gets the emulators that `demo` and `hil` need, or names the command."""

import os
import shutil
import subprocess
import sys

from hifrelay.base.errors import ToolError
from hifrelay.hil.emulators import rp2040js
from hifrelay.hil.tools import NODE, NPM, QEMU, Tool

EMULATORS = (NODE, NPM, QEMU)


def _say(message: str) -> None:
    print(message, file=sys.stderr)


def _apt_get() -> list[str] | None:
    """The command, if it can run without asking for a password."""
    if not shutil.which("apt-get"):
        return None
    command = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    if os.geteuid() == 0:
        return command
    may_sudo = (
        shutil.which("sudo") and not subprocess.run(["sudo", "-n", "true"], capture_output=True).returncode
    )
    return ["sudo", "-n", *command] if may_sudo else None


def _missing() -> list[Tool]:
    return [tool for tool in EMULATORS if not tool.find()]


def install() -> None:
    """A tool that stays missing is no error here: most commands need none, and the rest say so."""
    if (missing := _missing()) and (apt_get := _apt_get()):
        packages = [tool.apt for tool in missing if tool.apt]
        _say(f"Installing system packages with apt-get: {' '.join(packages)}")
        subprocess.run([*apt_get, "update"], stdout=subprocess.DEVNULL)
        subprocess.run([*apt_get, "install", "--no-install-recommends", *packages], stdout=subprocess.DEVNULL)
    for tool in _missing():
        _say(f"note: {tool.absence}")
    if NPM.find() and not rp2040js.install_folder().exists():
        _say(f"Fetching rp2040js {rp2040js.version()} with npm")
        try:
            rp2040js.install()
        except ToolError as error:
            _say(f"note: the Pico cannot be emulated yet: {error}")


if __name__ == "__main__":
    install()
