"""Writes a model's library as a folder that drops into a CMake project."""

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
    compiled = [name for name in sources if name.endswith(".c")]
    cmake = render(f"{_CMAKE}.j2", prefix=prefix, model=model, compiled=compiled)
    # The CMake file goes first: it is what marks the folder as an export.
    files = {out_dir / name: text for name, text in {_CMAKE: cmake, **sources}.items()}

    marker = out_dir / _CMAKE
    is_ours = marker.is_file() and marker.read_bytes().splitlines()[:1] == cmake.encode().splitlines()[:1]
    if not is_ours and (taken := next((path for path in files if path.exists()), None)):
        raise InputError(
            f"{taken}: exists, and is not from an earlier `codegen` with the prefix {prefix}; "
            "give the library a folder of its own"
        )
    for path, text in files.items():
        write_atomic(path, text)
    return list(files)
