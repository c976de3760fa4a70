"""Builds a flashable image from an application's C and a board's drivers."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from hifrelay.base.errors import InputError
from hifrelay.base.files import write_atomic
from hifrelay.codegen.boards import PICO, Board, find_board
from hifrelay.codegen.cache import cached, content_key
from hifrelay.codegen.compiler import write_sources
from hifrelay.codegen.toolchains import Toolchain, find_toolchain
from hifrelay.codegen.uf2 import seal_boot2, to_uf2

_FIRMWARE = Path(__file__).parents[1] / "firmware"
_BUILDER = [
    Path(__file__).with_name(f"{name}.py") for name in ("image", "linked", "stack", "toolchains", "uf2")
]
_STEM = "hifrelay"
_SIZES = "sizes.json"
# The loops over every sample and bin, which are compiled for speed.
HOT_FILES = ("adc_input.c", "recorder.c", "hif_sampler.c", "hif_spectrum.c", "hif_math.c")


@dataclass(frozen=True)
class Image:
    """`ram_bytes` counts data, code that runs from RAM and the worst-case stack."""

    board: str
    folder: Path
    flash_bytes: int
    ram_bytes: int
    stack_bytes: int

    @property
    def elf(self) -> Path:
        return self.folder / f"{_STEM}.elf"

    @property
    def bin(self) -> Path:
        return self.elf.with_suffix(".bin")

    @property
    def uf2(self) -> Path | None:
        return self.elf.with_suffix(".uf2") if self.board == PICO.name else None

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.elf, self.bin, self.uf2) if path]


def board_sources(board: Board) -> dict[str, str]:
    """The drivers, in a folder of their own so that no name clashes with the application's."""
    folders = (_FIRMWARE / "boards" / "cortex_m", _FIRMWARE / "boards" / board.name)
    paths = [path for folder in folders for path in folder.iterdir() if path.suffix in (".c", ".h", ".ld")]
    sources = {f"board/{path.name}": path.read_text(encoding="utf-8") for path in paths}
    return sources | {"board.h": (_FIRMWARE / "app" / "board.h").read_text(encoding="utf-8")}


def build_image(
    sources: Mapping[str, str], board: str, out_dir: Path | None = None, toolchain: str = "zig"
) -> Image:
    """Build `sources`, which define `main`. The files stay in the cache unless `out_dir` is given."""
    target = find_board(board)
    tools = find_toolchain(toolchain, target.cpu)
    sources = {**board_sources(target), **sources}
    builder = [path.read_bytes() for path in _BUILDER]
    key = content_key(sources, target, tools.release, builder)
    folder = cached("images", key, lambda staged: _build(sources, target, tools, staged))
    image = Image(target.name, folder, *json.loads((folder / _SIZES).read_text()))
    if out_dir is None:
        return image
    for path in image.files:
        write_atomic(out_dir / path.name, path.read_bytes())
    return replace(image, folder=out_dir)


def _build(sources: Mapping[str, str], board: Board, tools: Toolchain, folder: Path) -> None:
    from hifrelay.codegen.linked import Linked
    from hifrelay.codegen.stack import worst_stack_bytes

    work = folder.with_name("work")
    objects = tools.compile(work, write_sources(sources, work), for_speed=HOT_FILES)
    tools.link(work, objects, "board/image.ld", "image.elf")
    linked = Linked((work / "image.elf").read_bytes())

    flash = linked.flash()
    if board is PICO:
        flash = seal_boot2(flash)
    stack_bytes = worst_stack_bytes(linked)
    image = Image(board.name, folder, len(flash), linked.static_ram_bytes() + stack_bytes, stack_bytes)
    _check_fit("flash", image.flash_bytes, board.flash_bytes, board)
    _check_fit("RAM", image.ram_bytes, board.ram_bytes, board)

    write_atomic(image.elf, linked.with_flash(flash))
    write_atomic(image.bin, flash)
    if image.uf2:
        write_atomic(image.uf2, to_uf2(flash, board.flash_address))
    write_atomic(folder / _SIZES, json.dumps([image.flash_bytes, image.ram_bytes, image.stack_bytes]))


def _check_fit(memory: str, needed_bytes: int, available_bytes: int, board: Board) -> None:
    if needed_bytes > available_bytes:
        raise InputError(
            f"the image needs {needed_bytes:,} bytes of {memory} and the {board.title} has "
            f"{available_bytes:,}; use a smaller model"
        )
