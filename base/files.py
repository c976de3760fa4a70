"""Outputs that appear whole or not at all, and the user's cache folder."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hifrelay.base.errors import InputError


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write; it replaces `path` only if the block succeeds."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name a file to write")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".hifrelay-") as folder:
        scratch = Path(folder) / path.name
        yield scratch
        scratch.replace(path)


def write_atomic(path: Path, content: str | bytes) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def cache_dir(name: str) -> Path:
    """A folder in the user's cache, or under `HIFRELAY_CACHE` when that is set."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("HIFRELAY_CACHE") or user_cache_path("hifrelay")).absolute() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
