"""Writes a model's library as a folder that drops into a CMake project."""

import re
from pathlib import Path

from hifrelay.base.errors import InputError
from hifrelay.base.files import write_atomic
from hifrelay.codegen.library import library_sources
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Settings
from hifrelay.codegen.templating import render

_CMAKE = "CMakeLists.txt"


def export_library(
    model: Model, out_dir: Path, settings: Settings | None = None, prefix: str = "hif"
) -> list[Path]:
    """Replaces an earlier export with the same prefix, and never a file that is not its own."""
    sources = library_sources(model, settings, prefix)
    cmake = render(f"{_CMAKE}.j2", prefix=prefix, model=model, names=list(sources))
    # The CMake file goes first: it is what marks the folder as an export.
    files = {out_dir / name: text for name, text in {_CMAKE: cmake, **sources}.items()}

    marker = out_dir / _CMAKE
    earlier = marker.read_text(encoding="utf-8", errors="replace") if marker.is_file() else ""
    is_ours = earlier.splitlines()[:1] == cmake.splitlines()[:1]
    if not is_ours and (taken := next((path for path in files if path.exists()), None)):
        raise InputError(
            f"{taken}: exists, and is not from an earlier `codegen` with the prefix {prefix}; "
            "give the library a folder of its own"
        )
    if is_ours:
        # A file that only the earlier model needed would break a project that compiles the whole folder.
        for name in set(re.findall(rf"^    ({prefix}_\w+\.[ch])$", earlier, re.MULTILINE)) - set(sources):
            (out_dir / name).unlink(missing_ok=True)
    for path, text in files.items():
        write_atomic(path, text)
    return list(files)
