"""Peers that are Python packages, each kept in a folder of its own, apart from our environment."""

import sys
import tempfile
from pathlib import Path

from hifrelay.base.files import cache_dir
from hifrelay.codegen.compiler import run_tool


def installed(*pins: str) -> Path:
    """A folder for the import path, with exactly these packages, installed once."""
    folder = cache_dir("peers") / f"{pins[0].replace('==', '-')}-{sys.implementation.cache_tag}"
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            options = ("--quiet", "--no-deps", "--no-compile", "--only-binary=:all:", "--target", "site")
            run_tool([sys.executable, "-m", "pip", "install", *options, *pins], Path(scratch))
            (Path(scratch) / "site").rename(folder)
    return folder
