"""Flashing, with a folder for the Pico's drive, scripts for the flashers and an emulator behind the port."""

import os
import sys
from contextlib import contextmanager

import pytest

from hifrelay.codegen.model import save_model
from hifrelay.hil import ports
from hifrelay.hil.emulators import launch
from hifrelay.hil.firmware import build_firmware
from tests.hil.rig import rule_model


@pytest.fixture(autouse=True)
def bench(tmp_path, monkeypatch):
    """Nothing that is plugged into this computer is seen, and no real flasher is found."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setattr(ports, "MOUNT_PATTERNS", [str(tmp_path / "media" / "*")])
    monkeypatch.setattr(ports, "usb_serial_ports", dict)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


@pytest.fixture
def flash(cli, model_file):
    return lambda board, *options: cli("flash", "--board", board, "--model", model_file, *options)


def plug_in_pico(tmp_path, name="RPI-RP2", board_id="RPI-RP2"):
    drive = tmp_path / "media" / name
    drive.mkdir(parents=True)
    (drive / "INFO_UF2.TXT").write_text(f"UF2 Bootloader v3.0\nBoard-ID: {board_id}\n")
    return drive


def install_flasher(tmp_path, name, script):
    (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
    (tmp_path / "bin" / name).chmod(0o755)


PATH = os.environ["PATH"]


@contextmanager
def running(model, board):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", PATH)
        with launch(board, build_firmware(model, board)) as emulator:
            patch.undo()
            yield emulator.url


def test_a_pico_is_found_written_and_checked_on_the_only_adapter(flash, model, tmp_path, monkeypatch):
    drive = plug_in_pico(tmp_path)
    with running(model, "pico") as port:
        monkeypatch.setattr(ports, "usb_serial_ports", lambda: {port: "adapter"})
        result = flash("pico", "--json").json
    image = build_firmware(model, "pico")
    assert (drive / "hifrelay.uf2").read_bytes() == image.uf2.read_bytes()
    assert (result["verified"], result["port"], result["faults"]) == (True, port, [])
    assert (result["flash_bytes"], result["ram_bytes"]) == (image.bin.stat().st_size, image.ram_bytes)


def test_a_board_that_runs_something_else_fails_the_check(cli, flash, model, tmp_path):
    plug_in_pico(tmp_path)
    save_model(rule_model(threshold=49), tmp_path / "other.json")
    (tmp_path / "settings.toml").write_text("sensitivity = 9")
    with running(model, "pico") as port:
        other_model = cli("flash", "--board", "pico", "--model", tmp_path / "other.json", "--port", port)
        other_settings = flash("pico", "--settings", tmp_path / "settings.toml", "--port", port)
    assert (other_model.status, other_settings.status) == (1, 1)
    assert f"with model {model.hash[:16]}" in other_model.err
    assert "not the settings" in other_settings.err


@pytest.mark.parametrize("adapters", [{}, {"first": "", "second": ""}])
def test_without_one_clear_port_it_says_that_nothing_was_checked(flash, tmp_path, monkeypatch, adapters):
    monkeypatch.setattr(ports, "usb_serial_ports", lambda: adapters)
    plug_in_pico(tmp_path)
    done = flash("pico", "--json")
    assert (done.status, done.json["verified"]) == (0, False)
    assert "not checked" in done.err


def test_no_drive_but_one_picos_is_ever_written(flash, tmp_path):
    other = plug_in_pico(tmp_path, "RP2350", "RP2350")
    assert "BOOTSEL" in flash("pico").err
    assert "not a Pico's" in flash("pico", "--drive", other).err
    plug_in_pico(tmp_path, "one")
    plug_in_pico(tmp_path, "two")
    done = flash("pico")
    assert (done.status, "several Picos" in done.err) == (2, True)
    assert list(tmp_path.rglob("*.uf2")) == []


@pytest.mark.parametrize(
    ("flasher", "asked"),
    [
        ("openocd", "program hifrelay.bin verify reset exit 0x8000000"),
        ("st-flash", "--reset write hifrelay.bin 0x8000000"),
    ],
)
def test_the_stm32_is_written_by_either_flasher(flash, model, tmp_path, flasher, asked):
    install_flasher(tmp_path, flasher, f'echo "$@" > "{tmp_path}/asked"; /bin/cp hifrelay.bin "{tmp_path}"')
    with running(model, "stm32f4") as port:
        result = flash("stm32f4", "--port", port, "--json").json
    assert (tmp_path / "asked").read_text().strip().endswith(asked)
    assert (tmp_path / "hifrelay.bin").read_bytes() == build_firmware(model, "stm32f4").bin.read_bytes()
    assert (result["through"], result["verified"]) == (flasher, True)


def test_with_no_stm32_it_says_what_to_install_and_plug_in(flash, tmp_path):
    assert "st-flash (" in flash("stm32f4").err
    install_flasher(
        tmp_path, "openocd", "printf 'Info : clock\\nError: open failed\\nshutdown\\n' >&2; exit 1"
    )
    done = flash("stm32f4")
    assert done.status == 2
    assert "(Error: open failed): plug in an ST-LINK" in done.err.splitlines()[-1]


def test_doctor_gives_versions_of_what_is_there_and_commands_for_the_rest(cli, tmp_path, monkeypatch):
    install_flasher(tmp_path, "openocd", "echo 'Open On-Chip Debugger 0.12.0' >&2")
    drive = plug_in_pico(tmp_path)
    monkeypatch.setattr(ports, "usb_serial_ports", lambda: {str(drive / "INFO_UF2.TXT"): "CP2102"})
    found = {finding["name"]: finding for finding in cli("doctor", "--json").json}
    assert (found["openocd"]["version"], found["openocd"]["fix"]) == ("0.12.0", None)
    assert found["qemu-system-arm"]["path"] is None
    assert "install qemu" in found["qemu-system-arm"]["fix"]
    assert found["zig"]["version"]
    assert found["RPI-RP2"]["path"] == str(drive)
    assert "CP2102" in cli("doctor").out


def test_without_the_compiler_doctor_and_build_say_how_to_get_it(cli, monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "ziglang", None)
    assert "pip install ziglang" in cli("doctor").out
    assert "pip install ziglang" in cli("build", "--board", "pico", "--out", tmp_path).err
