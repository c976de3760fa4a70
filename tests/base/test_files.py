import os

import pytest

from hifrelay.base.errors import InputError
from hifrelay.base.files import atomic_path, write_atomic


def test_an_interrupted_write_keeps_the_old_file_and_leaves_no_other(tmp_path):
    path = tmp_path / "model.json"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_path(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_a_link_is_written_through(tmp_path):
    target, link = tmp_path / "kept.json", tmp_path / "link.json"
    link.symlink_to(target)
    write_atomic(link, "new")
    assert link.is_symlink() and target.read_text() == "new"


def test_a_device_is_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(InputError, match="pipe: is a device"):
        write_atomic(pipe, "new")
    assert pipe.is_fifo()


def test_a_file_in_the_way_is_named(tmp_path):
    (tmp_path / "notes").write_text("")
    with pytest.raises(InputError, match=r"cannot be written in .*notes"):
        write_atomic(tmp_path / "notes" / "deeper" / "model.json", "new")
