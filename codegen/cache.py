"""Built files in the user's cache. Each appears whole, and those long unused make room for new ones."""

import hashlib
import os
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from hifrelay.base.files import cache_dir

MAX_SHELF_BYTES = 200 << 20
MAX_UNUSED_S = 30 * 86400
IN_USE_S = 3600  # what a run has used this recently is never removed


def content_key(sources: Mapping[str, str], *options: object) -> str:
    """A name that changes with any source or option."""
    return hashlib.sha256(repr((sorted(sources.items()), options)).encode()).hexdigest()[:32]


def cached(shelf: str, name: str, make: Callable[[Path], object]) -> Path:
    """A file or folder on a shelf of the cache. If it is missing, `make` writes it at the path it is given.

    `make` may keep scratch files beside that path. Runs that race each make it, so `name` must fix
    the content.
    """
    path = cache_dir(shelf) / name
    if path.exists():
        with suppress(PermissionError):  # another user's cache still serves
            os.utime(path)
        return path
    _tidy_now_and_then(path.parent)
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        staged = Path(scratch) / name
        make(staged)
        try:
            staged.replace(path)
        except OSError:  # a folder cannot replace that of the race's winner
            if not path.exists():
                raise
    return path


def _tidy_now_and_then(shelf: Path) -> None:
    stamp = shelf / "tidied"
    if not stamp.exists() or time.time() - stamp.stat().st_mtime > IN_USE_S:
        stamp.touch()
        with suppress(OSError):  # another run is tidying too
            _tidy(shelf)


def _tidy(shelf: Path) -> None:
    """Keep the entries used last. This also clears what a killed run left half made."""
    now_s, total_bytes = time.time(), 0
    entries = sorted((now_s - path.stat().st_mtime, path) for path in shelf.iterdir())
    # Moving a folder out first means that an interrupted removal leaves no part of it in use.
    with tempfile.TemporaryDirectory(dir=shelf) as rubbish:
        for unused_s, path in entries:
            total_bytes += sum(each.stat().st_size for each in (path, *path.rglob("*")))
            if unused_s > IN_USE_S and (total_bytes > MAX_SHELF_BYTES or unused_s > MAX_UNUSED_S):
                path.rename(Path(rubbish) / path.name)
