"""Runs C compilers, and compiles again only the files that a change reaches."""

import functools
import importlib.metadata
import importlib.util
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from hifrelay.base.errors import ToolError
from hifrelay.codegen.cache import cached, content_key

WARNINGS = ("-std=c99", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror")
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)', re.MULTILINE)


def zig() -> str:
    """The compiler inside the `ziglang` package."""
    spec = importlib.util.find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise ToolError("the C compiler is missing: pip install ziglang")
    return str(Path(spec.origin).with_name("zig.exe" if sys.platform == "win32" else "zig"))


@functools.cache
def zig_release() -> str:
    return importlib.metadata.version("ziglang")


def run_tool(command: Sequence[str], folder: Path, timeout_s: float = 600) -> str:
    """Run a build tool in `folder`, and give its standard output."""
    name = Path(command[0]).name
    # Otherwise zig keeps a copy of all that it ever compiles in the user's cache.
    environment = {**os.environ, "ZIG_LOCAL_CACHE_DIR": str(folder.absolute() / ".zig-cache")}
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout_s,
        )
    except FileNotFoundError:
        raise ToolError(f"{name} is not installed; `hifrelay doctor` says how to get it") from None
    except subprocess.TimeoutExpired:
        raise ToolError(f"{name} did not finish in {timeout_s:g} s") from None
    if done.returncode:
        raise ToolError(f"{name} failed:\n{done.stderr.strip()[:4000]}")
    return done.stdout


def write_sources(sources: Mapping[str, str], folder: Path) -> list[str]:
    """Write the files, and name those to compile."""
    for name, text in sources.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return sorted(name for name in sources if name.endswith(".c"))


def _with_includes(folder: Path, name: str) -> dict[str, str]:
    """A file, and every file in `folder` that it could include."""
    found, pending = {}, [name]
    while pending:
        path = Path(os.path.normpath(pending.pop()))
        if str(path) not in found and (folder / path).is_file():
            found[str(path)] = text = (folder / path).read_text(encoding="utf-8")
            for header in INCLUDE.findall(text):
                pending += {header, str(path.parent / header)}
    return found


def compile_objects(folder: Path, commands: Mapping[str, Sequence[str]], release: str) -> Iterator[str]:
    """Compile each file with its command to an object beside it, and yield the objects' names in order.

    `release` tells apart compilers that the commands do not.
    """

    def compile_one(name: str) -> str:
        command, output = [*commands[name], "-c", name], name.removesuffix(".c") + ".o"
        key = content_key(_with_includes(folder, name), command[1:], release)
        kept = cached("objects", f"{key}.o", lambda path: run_tool([*command, "-o", str(path)], folder))
        shutil.copyfile(kept, folder / output)
        return output

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        yield from pool.map(compile_one, commands)


def host_library(sources: Mapping[str, str], flags: Sequence[str] = ()) -> Path:
    """A shared library for this computer, compiled once."""
    suffix = {"win32": ".dll", "darwin": ".dylib"}.get(sys.platform, ".so")
    # The baseline CPU keeps the library valid in a cache that several computers share.
    command = (zig(), "cc", *WARNINGS, "-O2", "-g0", "-mcpu=baseline", "-fPIC", *flags)
    release = f"zig {zig_release()} on {sys.platform} {platform.machine()}"

    def build(library: Path) -> None:
        folder = library.parent
        objects = compile_objects(folder, dict.fromkeys(write_sources(sources, folder), command), release)
        run_tool([*command, "-shared", *objects, "-o", library.name], folder)

    return cached("libraries", content_key(sources, command[1:], release) + suffix, build)
