"""The outside programs that hifrelay can use, and how to get each."""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass

from hifrelay.base.errors import ToolError


@dataclass(frozen=True)
class Tool:
    program: str
    kind: str
    purpose: str
    apt: str | None = None
    brew: str | None = None
    conda: str | None = None

    @property
    def install_command(self) -> str:
        if self.conda:
            return f"conda install -c conda-forge {self.conda}"
        return f"brew install {self.brew}" if sys.platform == "darwin" else f"sudo apt install {self.apt}"

    @property
    def absence(self) -> str:
        return f"{self.program} is needed for {self.purpose}; get it with: {self.install_command}"

    def find(self) -> str | None:
        return shutil.which(self.program)

    def require(self) -> str:
        if path := self.find():
            return path
        raise ToolError(self.absence)

    def version(self) -> str | None:
        try:
            done = subprocess.run([self.require(), "--version"], capture_output=True, timeout=30, input=b"")
        except (OSError, subprocess.TimeoutExpired):
            return None
        found = re.search(r"\d+\.\d+\.\d+", (done.stdout + done.stderr).decode(errors="replace"))
        return found[0] if found else None


GCC = Tool("arm-none-eabi-gcc", "compiler", "--toolchain gcc", "gcc-arm-none-eabi", "arm-none-eabi-gcc")
NODE = Tool("node", "emulator", "the emulated Pico", "nodejs", "node")
NPM = Tool("npm", "emulator", "installing rp2040js", "npm", "node")
QEMU = Tool("qemu-system-arm", "emulator", "the emulated STM32", "qemu-system-arm", "qemu")
RENODE = Tool("renode", "emulator", "the emulated STM32's ADC and pins", conda="renode-cli=1.16.1")
OPENOCD = Tool("openocd", "flasher", "flashing the STM32", "openocd", "open-ocd")
ST_FLASH = Tool("st-flash", "flasher", "flashing the STM32 without OpenOCD", "stlink-tools", "stlink")

TOOLS = (GCC, NODE, NPM, QEMU, RENODE, OPENOCD, ST_FLASH)
