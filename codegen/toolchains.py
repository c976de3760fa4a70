"""Compiles and links for a Cortex-M core, with zig or arm-none-eabi-gcc."""

import re
import shutil
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from os import cpu_count
from pathlib import Path

from hifrelay.base.errors import InputError
from hifrelay.base.files import cache_dir, write_atomic
from hifrelay.codegen.compiler import content_key, forget_old_builds, run_tool, zig

GCC = "arm-none-eabi-gcc"

_COMPILE = (
    "-std=c99",
    "-I.",
    "-Werror=vla",  # the stack bound cannot follow one
    "-ffreestanding",
    "-fomit-frame-pointer",
    "-ffunction-sections",
    "-fdata-sections",
    "-fno-unwind-tables",
    # Debug data would hold this computer's paths, and the same inputs must give the same bytes.
    "-g0",
)


_INCLUDE = re.compile(r'#\s*include\s*["<]([^">]+)')


def _with_includes(folder: Path, name: str) -> dict[str, str]:
    """A file, and every file in `folder` that it could include."""
    found, pending = {}, [Path(name)]
    while pending:
        path = pending.pop()
        if str(path) not in found and (folder / path).is_file():
            found[str(path)] = text = (folder / path).read_text(encoding="utf-8")
            pending += [base / header for header in _INCLUDE.findall(text) for base in (path.parent, Path())]
    return found


@dataclass(frozen=True)
class Toolchain:
    command: tuple[str, ...]
    link_flags: tuple[str, ...]

    @property
    def version(self) -> str:
        return run_tool([self.command[0], "version" if "cc" in self.command else "-dumpversion"], Path())

    def compile(
        self, folder: Path, names: Sequence[str], flags: Sequence[str] = (), for_speed: Sequence[str] = ()
    ) -> list[str]:
        """Compile each file to an object of the same name, which the linker scripts place by.

        Objects are cached, so images that differ in a few files share the rest.
        """
        cache, release = cache_dir("objects"), self.version
        forget_old_builds(cache)

        def compile_one(name: str) -> str:
            output = name.removesuffix(".c") + ".o"
            level = "-O2" if name in for_speed else "-Os"
            command = [*self.command, *_COMPILE, level, *flags, "-c", name, "-o", output]
            kept = cache / (content_key(_with_includes(folder, name), command, release) + ".o")
            try:
                shutil.copyfile(kept, folder / output)
            except FileNotFoundError:
                run_tool(command, folder)
                write_atomic(kept, (folder / output).read_bytes())
            return output

        with ThreadPoolExecutor(cpu_count()) as pool:
            return list(pool.map(compile_one, names))

    def link(self, folder: Path, objects: Sequence[str], script: str, output: str) -> None:
        arguments = [*objects, "-T", script, "-Wl,--gc-sections", *self.link_flags, "-o", output]
        run_tool([*self.command, *arguments], folder)


def find_toolchain(name: str, cpu: str) -> Toolchain:
    if name == "zig":
        target = ("-target", "thumb-freestanding-eabi", f"-mcpu={cpu.replace('-', '_')}")
        # The optimisation level at link time is that of zig's division and shift helpers.
        return Toolchain((zig(), "cc", *target), ("-O2", "-Wl,--entry=reset_handler"))
    if name in ("gcc", GCC):
        return Toolchain((GCC, "-mthumb", f"-mcpu={cpu}", "-mfloat-abi=soft"), ("-nostdlib", "-lgcc"))
    raise InputError(f"toolchain: {name!r} is not one of zig, gcc")
