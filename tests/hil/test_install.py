"""`make setup`'s system packages, with a stand-in for apt-get."""

import os
import shutil

import pytest

from hifrelay.hil.install import install


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """The only folder on the PATH. It has no emulator."""
    (tmp_path / "env").symlink_to(shutil.which("env"))
    monkeypatch.setenv("PATH", str(tmp_path))
    return tmp_path


def add_apt_get(programs):
    (programs / "apt-get").write_text(f'#!/bin/sh\necho "$@" >> {programs}/asked\n')
    (programs / "apt-get").chmod(0o755)


def test_root_installs_only_what_is_missing_and_says_so(programs, monkeypatch, capsys):
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    add_apt_get(programs)
    (programs / "node").symlink_to(programs / "env")
    install()
    asked = (programs / "asked").read_text().splitlines()
    assert asked == ["-qq update", "-qq install --no-install-recommends npm qemu-system-arm"]
    assert capsys.readouterr().err.startswith("Installing system packages with apt-get: npm qemu-system-arm")


def test_a_user_without_sudo_is_given_the_commands(programs, monkeypatch, capsys):
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    add_apt_get(programs)
    install()
    assert not (programs / "asked").exists()
    assert "qemu-system-arm is needed for the emulated STM32; get it with: " in capsys.readouterr().err
