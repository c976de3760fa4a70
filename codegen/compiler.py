"""Runs C compilers, and keeps their output in the user's cache."""

import functools
import hashlib
import importlib.metadata
import importlib.util
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from hifrelay.base.errors import ToolError
from hifrelay.base.files import cache_dir

KEEP_BUILDS_S = 14 * 86400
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
    return hashlib.sha256(repr((sorted(sources.items()), options, _zig_release())).encode()).hexdigest()[:32]


@functools.cache
def _zig_release() -> str:
    return importlib.metadata.version("ziglang")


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
    options = (*WARNINGS, "-O2", "-g0", "-mcpu=baseline", "-fPIC", *flags)
    cache = cache_dir(f"host-{platform.machine()}")
    library = cache / (content_key(sources, options) + suffix)
    if library.exists():
        return library
    forget_old_builds(cache)
    headers = {name: text for name, text in sources.items() if not name.endswith(".c")}
    with tempfile.TemporaryDirectory(dir=cache) as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        folder = Path(scratch)

        def compiled(name: str) -> str:
            """Models that differ only in their classifier, such as folds, share all other objects."""
            kept = cache / (content_key(headers | {name: sources[name]}, options) + ".o")
            if not kept.exists():
                run_tool([zig(), "cc", *options, "-c", name, "-o", kept.name], folder)
                (folder / kept.name).replace(kept)
            kept.touch()
            return str(kept)

        objects = list(pool.map(compiled, write_sources(sources, folder)))
        run_tool([zig(), "cc", *options, "-shared", *objects, "-o", library.name], folder)
        (folder / library.name).replace(library)
    return library


def forget_old_builds(cache: Path) -> None:
    cutoff_s = time.time() - KEEP_BUILDS_S
    for path in cache.glob("*.*"):
        with suppress(OSError):  # another run may be clearing up too
            if path.stat().st_mtime < cutoff_s:
                path.unlink()
