"""Outputs that appear whole or not at all, and the user's cache folder."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hifrelay.base.errors import InputError


def check_writable(path: Path) -> None:
    """Renaming over a device such as /dev/null would destroy it."""
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is a {'folder' if path.is_dir() else 'device'}; name a file to write")
    folder = next(parent for parent in path.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path}: cannot be written in {folder}")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write. If the block succeeds it replaces `path`, or the file that links to."""
    check_writable(path)
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".hifrelay-") as folder:
        scratch = Path(folder) / path.name
        yield scratch
        scratch.replace(target)


def refuse_overwriting(out: Path, source: Path) -> None:
    if out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"{out}: is also the input; write to another file")


def write_atomic(path: Path, content: str | bytes) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def cache_dir(name: str) -> Path:
    """A folder in the user's cache, or under `HIFRELAY_CACHE` when that is set."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("HIFRELAY_CACHE") or user_cache_path("hifrelay")).absolute() / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
