"""Builds small Cortex-M programs whose instructions can be counted."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hifrelay.codegen.boards import PICO
from hifrelay.codegen.compiler import write_sources
from hifrelay.codegen.toolchains import find_toolchain
from hifrelay.hil.counting import RAM, Program

_LINKER_SCRIPT = f"""SECTIONS {{
    .text {PICO.flash_address:#x} : {{ *(.text*) *(.rodata*) }}
    .data {RAM:#x} : {{ *(.data*) }}
    .bss : {{ *(.bss*) *(COMMON) }}
    /DISCARD/ : {{ *(.ARM.exidx*) *(.ARM.extab*) }}
}}"""


def build(
    sources: Mapping[str, str],
    exports: Sequence[str],
    core: str,
    compiler: str = "zig",
    flags: Sequence[str] = (),
    libraries: Sequence[str] = (),
    for_speed: Sequence[str] | None = None,
) -> Program:
    """Build as firmware is built, but for `flags`, and keep only what `exports` need.

    By default every file is compiled for speed.
    """
    tools = find_toolchain(compiler, core)
    tools = replace(tools, link_flags=(*libraries, *tools.link_flags))
    # The toolchain names the entry point; here any function will do.
    roots = f"EXTERN({' '.join(exports)}) ENTRY({exports[0]}) reset_handler = {exports[0]};\n"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        names = write_sources({**sources, "program.ld": roots + _LINKER_SCRIPT}, folder)
        objects = tools.compile(folder, names, flags, names if for_speed is None else for_speed)
        tools.link(folder, objects, "program.ld", "program.elf")
        return Program((folder / "program.elf").read_bytes(), core)
