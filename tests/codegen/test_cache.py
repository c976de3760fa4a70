import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hifrelay.codegen import cache
from hifrelay.codegen.cache import cached
from hifrelay.codegen.compiler import host_library


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HIFRELAY_CACHE", str(tmp_path))


def folder_of_100_kb(path):
    path.mkdir()
    (path / "file").write_bytes(bytes(100_000))


def names(shelf):
    return {path.name for path in shelf.iterdir()} - {"tidied"}


@pytest.mark.parametrize(
    ("limit_bytes", "kept"),
    [(1 << 30, {"old", "recent", "used"}), (250_000, {"recent", "used"}), (0, {"used"})],
)
def test_what_was_used_longest_ago_goes_first(tmp_path, monkeypatch, limit_bytes, kept):
    monkeypatch.setattr(cache, "MAX_SHELF_BYTES", limit_bytes)
    days = {"used": 90, "ancient": 60, "old": 2, "recent": 1}
    for name in days:
        cached("shelf", name, folder_of_100_kb)
    for name, age in (days | {"tidied": 1}).items():
        os.utime(tmp_path / "shelf" / name, (time.time() - 86400 * age,) * 2)
    cached("shelf", "used", lambda path: pytest.fail("made again"))
    cached("shelf", "new", folder_of_100_kb)
    assert names(tmp_path / "shelf") == kept | {"new"}


def test_racing_runs_both_get_a_whole_folder(tmp_path):
    both_making = threading.Barrier(2)

    def make(path):
        both_making.wait(30)
        folder_of_100_kb(path)

    with ThreadPoolExecutor(2) as pool:
        folders = list(pool.map(lambda _: cached("shelf", "one", make), range(2)))
    assert [(folder / "file").stat().st_size for folder in folders] == [100_000] * 2
    assert names(tmp_path / "shelf") == {"one"}


def test_an_interrupted_run_leaves_nothing(tmp_path):
    def make(path):
        folder_of_100_kb(path)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("shelf", "one", make)
    assert names(tmp_path / "shelf") == set()


def test_a_changed_header_compiles_only_the_files_that_include_it(tmp_path):
    sources = {"a.c": '#include "a.h"\nint a = A;\n', "b.c": "int b = 1;\n"}
    first, second = (host_library(sources | {"a.h": f"#define A {value}\n"}) for value in (1, 2))
    assert first.read_bytes() != second.read_bytes()
    assert len(names(tmp_path / "objects")) == 3
