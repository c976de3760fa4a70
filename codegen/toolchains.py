"""Compiles and links for a Cortex-M core, with zig or arm-none-eabi-gcc."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hifrelay.base.errors import InputError
from hifrelay.base.progress import track
from hifrelay.codegen.compiler import compile_objects, run_tool, zig, zig_release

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


@dataclass(frozen=True)
class Toolchain:
    command: tuple[str, ...]
    link_flags: tuple[str, ...]
    release: str

    def compile(
        self, folder: Path, names: Sequence[str], flags: Sequence[str] = (), for_speed: Sequence[str] = ()
    ) -> list[str]:
        """Compile each file to an object of the same name, which the linker scripts place by."""
        commands = {
            name: [*self.command, *_COMPILE, "-O2" if name in for_speed else "-Os", *flags] for name in names
        }
        return list(track(compile_objects(folder, commands, self.release), "Compiling", len(names)))

    def link(self, folder: Path, objects: Sequence[str], script: str, output: str) -> None:
        arguments = [*objects, "-T", script, "-Wl,--gc-sections", *self.link_flags, "-o", output]
        run_tool([*self.command, *arguments], folder)


def find_toolchain(name: str, cpu: str) -> Toolchain:
    if name == "zig":
        target = ("-target", "thumb-freestanding-eabi", f"-mcpu={cpu.replace('-', '_')}")
        # The optimisation level at link time is that of zig's division and shift helpers.
        return Toolchain((zig(), "cc", *target), ("-O2", "-Wl,--entry=reset_handler"), f"zig {zig_release()}")
    if name in ("gcc", GCC):
        command = (GCC, "-mthumb", f"-mcpu={cpu}", "-mfloat-abi=soft")
        return Toolchain(command, ("-nostdlib", "-lgcc"), run_tool([GCC, "--version"], Path()))
    raise InputError(f"toolchain: {name!r} is not one of zig, gcc")
