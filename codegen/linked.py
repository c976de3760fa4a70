"""Reads a linked ELF file: what goes to flash, what fills RAM, and where the code is."""

import io
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple, cast

from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

_RAM_ADDRESS = 0x20000000


class Symbol(NamedTuple):
    address: int
    size: int
    name: str


class _Section(NamedTuple):
    flash_address: int
    address: int
    file_offset: int
    data: bytes


class Linked:
    def __init__(self, content: bytes) -> None:
        self._content = content
        elf = ELFFile(io.BytesIO(content))
        placed = [s for s in elf.iter_sections() if s["sh_flags"] & SH_FLAGS.SHF_ALLOC and s["sh_size"]]
        self._ram_end = max(s["sh_addr"] + s["sh_size"] for s in placed)
        self._sections = sorted(
            _Section(g["p_paddr"] + s["sh_offset"] - g["p_offset"], s["sh_addr"], s["sh_offset"], s.data())
            for g in elf.iter_segments("PT_LOAD")
            for s in placed
            if s["sh_type"] != "SHT_NOBITS" and g.section_in_segment(s)
        )
        symbols = [
            (s["st_info"]["type"], Symbol(s["st_value"], s["st_size"], s.name))
            for table in elf.iter_sections("SHT_SYMTAB")
            for s in cast(SymbolTableSection, table).iter_symbols()
        ]
        self.objects = {symbol.name: symbol for kind, symbol in symbols if kind == "STT_OBJECT"}
        # Of two names for one function, the one with a size is kept.
        functions = sorted(s._replace(address=s.address & ~1) for kind, s in symbols if kind == "STT_FUNC")
        self.functions = {symbol.address: symbol for symbol in functions}
        # The ARM ABI's mapping symbols say where Thumb code ($t) and data ($d) begin.
        self._runs = sorted({s.address: s.name[:2] for _, s in symbols if s.name[:2] in ("$t", "$d")}.items())

    def flash(self) -> bytes:
        start = self._sections[0].flash_address
        flash = b""
        for section in self._sections:
            flash = flash.ljust(section.flash_address - start, b"\0") + section.data
        return flash

    def with_flash(self, flash: bytes) -> bytes:
        """The ELF file, changed so that a debugger loads exactly `flash`."""
        content = bytearray(self._content)
        for section in self._sections:
            start, size = section.flash_address - self._sections[0].flash_address, len(section.data)
            content[section.file_offset : section.file_offset + size] = flash[start : start + size]
        return bytes(content)

    def static_ram_bytes(self) -> int:
        return int(self._ram_end) - _RAM_ADDRESS

    def read(self, address: int, size: int) -> bytes:
        section = next(s for s in self._sections if s.address <= address < s.address + len(s.data))
        return section.data[address - section.address :][:size]

    def words(self) -> Iterator[tuple[int, int]]:
        """Every aligned word of the image, with its address at run time."""
        for section in self._sections:
            for offset in range(-section.address % 4, len(section.data) - 3, 4):
                yield section.address + offset, int.from_bytes(section.data[offset : offset + 4], "little")

    def code(self, start: int, end: int) -> Iterator[tuple[int, bytes]]:
        """The runs of instructions in a range, without its literal pools and jump tables."""
        index = bisect_right(self._runs, (start, "$~")) - 1
        while start < end:
            stop = min(end, self._runs[index + 1][0]) if index + 1 < len(self._runs) else end
            if self._runs[index][1] == "$t":
                yield start, self.read(start, stop - start)
            start, index = stop, index + 1
