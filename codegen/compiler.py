"""Runs C compilers, and keeps their output in the user's cache."""

import hashlib
import importlib.metadata
import importlib.util
import platform
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from hifrelay.base.errors import ToolError
from hifrelay.base.files import cache_dir

WARNINGS = ("-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror")


def zig() -> str:
    """The compiler inside the `ziglang` package."""
    spec = importlib.util.find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise ToolError("the C compiler is missing: pip install ziglang")
    return str(Path(spec.origin).with_name("zig.exe" if sys.platform == "win32" else "zig"))


def run_tool(command: Sequence[str], folder: Path, timeout_s: float = 600) -> str:
    """Run a build tool in `folder`, and give its standard output."""
    name = Path(command[0]).name
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=timeout_s
        )
    except FileNotFoundError:
        raise ToolError(f"{name} is not installed; `hifrelay doctor` says how to get it") from None
    except subprocess.TimeoutExpired:
        raise ToolError(f"{name} did not finish in {timeout_s:g} s") from None
    if done.returncode:
        raise ToolError(f"{name} failed:\n{done.stderr.strip()[:4000]}")
    return done.stdout


def content_key(sources: Mapping[str, str], *options: object) -> str:
    """A cache key that changes with any source, option or release of zig."""
    content = (sorted(sources.items()), options, importlib.metadata.version("ziglang"))
    return hashlib.sha256(repr(content).encode()).hexdigest()[:32]


def write_sources(sources: Mapping[str, str], folder: Path) -> list[str]:
    """Write the files, and name those to compile."""
    for name, text in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return sorted(name for name in sources if name.endswith(".c"))


def host_library(sources: Mapping[str, str], flags: Sequence[str] = ()) -> Path:
    """A shared library for this computer, compiled once. Racing builds each install a whole file."""
    suffix = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
    # The baseline CPU keeps the library valid in a cache that several computers share.
    options = (*WARNINGS, "-O2", "-g0", "-mcpu=baseline", "-fPIC", "-shared", *flags)
    library = cache_dir("host") / (content_key(sources, options, platform.machine()) + suffix)
    if not library.exists():
        with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
            folder = Path(scratch)
            run_tool([zig(), "cc", *options, *write_sources(sources, folder), "-o", library.name], folder)
            (folder / library.name).replace(library)
    return library
