"""Runs the functions of a Cortex-M image in Unicorn, and counts the instructions."""

import io
from collections.abc import Callable
from functools import cache
from typing import cast

from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection
from unicorn import UC_ARCH_ARM, UC_HOOK_BLOCK, UC_MODE_THUMB, Uc, arm_const

from hifrelay.codegen.boards import BOARDS

CORES = {"cortex-m0plus": arm_const.UC_CPU_ARM_CORTEX_M0, "cortex-m4": arm_const.UC_CPU_ARM_CORTEX_M4}
RAM = 0x2000_0000

_RETURN, _REGION_BYTES = 0x1000, 1 << 22
_ARGUMENTS = [getattr(arm_const, f"UC_ARM_REG_R{n}") for n in range(4)]
_PRESERVED = [getattr(arm_const, f"UC_ARM_REG_R{n}") for n in range(4, 12)] + [arm_const.UC_ARM_REG_SP]


class Program:
    """A loaded ELF image. `instructions` adds up over calls; one skipped by an IT block counts too."""

    def __init__(self, image: bytes, core: str) -> None:
        self.instructions = 0
        self.flash_bytes = 0
        # Not UC_MODE_MCLASS, which overrides the model and lets a Cortex-M0 divide.
        self._cpu = Uc(UC_ARCH_ARM, UC_MODE_THUMB)
        self._cpu.ctl_set_cpu_model(CORES[core])
        flashes = [(start, _REGION_BYTES) for start in {board.flash_address for board in BOARDS.values()}]
        for start, size in ((_RETURN, 0x1000), *flashes, (RAM, 2 * _REGION_BYTES)):
            self._cpu.mem_map(start, size)
        self._free = RAM + _REGION_BYTES
        elf = ELFFile(io.BytesIO(image))
        for section in elf.iter_sections("SHT_PROGBITS"):
            if section["sh_addr"]:
                self.write(section["sh_addr"], section.data())
                self.flash_bytes += section["sh_size"]
        table = cast(SymbolTableSection, elf.get_section_by_name(".symtab"))
        self.symbols: dict[str, int] = {symbol.name: symbol["st_value"] for symbol in table.iter_symbols()}
        self._block_length = cache(self._instructions_in)
        self._cpu.hook_add(UC_HOOK_BLOCK, self._count)

    def _instructions_in(self, address: int, size: int) -> int:
        code, at, count = self.read(address, size), 0, 0
        while at < size:
            at += 4 if code[at + 1] >= 0xE8 else 2  # Thumb's 32-bit encodings start 11101, 11110 or 11111.
            count += 1
        return count

    def _count(self, _cpu: Uc, address: int, size: int, _user: object) -> None:
        self.instructions += self._block_length(address, size)

    def on_block(self, callback: Callable[[int, int], None]) -> None:
        """`callback` is given the address and size of each straight run of code, as it starts."""
        self._cpu.hook_add(UC_HOOK_BLOCK, lambda _cpu, address, size, _user: callback(address, size))

    def allocate(self, content: bytes) -> int:
        """The address of a fresh, 8-byte aligned copy of `content`."""
        address = self._free
        self.write(address, content)
        self._free += -(-len(content) // 8) * 8
        return address

    def write(self, address: int, content: bytes) -> None:
        self._cpu.mem_write(address, content)

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._cpu.mem_read(address, size))

    def call(self, function: str, *arguments: int) -> int:
        """Run a function of up to four word-sized arguments, and return r0."""
        for register, value in zip(_ARGUMENTS[: len(arguments)], arguments, strict=True):
            self._cpu.reg_write(register, value)
        before = [0xC0DE_0000 + n for n in range(8)] + [RAM + _REGION_BYTES]
        for register, value in zip(_PRESERVED, before, strict=True):
            self._cpu.reg_write(register, value)
        self._cpu.reg_write(arm_const.UC_ARM_REG_LR, _RETURN | 1)
        self._cpu.emu_start(self.symbols[function] | 1, _RETURN)
        if [self._cpu.reg_read(register) for register in _PRESERVED] != before:
            raise RuntimeError(f"{function} changed a register that its caller owns")
        return int(self._cpu.reg_read(arm_const.UC_ARM_REG_R0))
