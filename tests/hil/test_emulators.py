import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from hifrelay.base.errors import InputError, ToolError
from hifrelay.codegen.compiler import run_tool
from hifrelay.codegen.image import build_image
from hifrelay.hil import emulators
from hifrelay.hil.emulators import rp2040js
from hifrelay.hil.link import open_link
from tests.firmware.bench_rig import bench_image
from tests.hil.rig import wait_for

LAUNCH_AND_WAIT = """
import signal, sys
from hifrelay.hil.emulators import launch
from tests.firmware.bench_rig import bench_image
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs inherit "ignore"
with launch(sys.argv[1], bench_image(sys.argv[1])):
    print(flush=True)
    sys.stdin.read()
"""


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize(("board", "how"), [("pico", signal.SIGKILL), ("stm32f4", signal.SIGINT)])
def test_an_emulator_listens_on_no_socket_and_ends_with_python(board, how):
    command, pipe = [sys.executable, "-c", LAUNCH_AND_WAIT, board], subprocess.PIPE
    with subprocess.Popen(
        command, cwd=Path(__file__).parents[2], stdin=pipe, stdout=pipe, stderr=pipe
    ) as python:
        assert python.stdout.readline() == b"\n"
        children = psutil.Process(python.pid).children(recursive=True)
        assert len(children) == 2
        assert [child.net_connections("inet") for child in children] == [[], []]
        python.send_signal(how)
        assert wait_for(lambda: not any(map(is_running, children)))


def test_a_crash_of_the_emulated_core_is_named_as_the_cause():
    program = "volatile int *volatile odd = (int *)0x20000001; int main(void) { return *odd; }"
    image = build_image({"main.c": program}, "pico")
    with (
        pytest.raises(ToolError, match="not 32 bit aligned"),
        emulators.launch("pico", image) as emulator,
        open_link(emulator.url) as link,
    ):
        link.identify()


def test_touching_a_peripheral_held_in_reset_is_an_error():
    image = build_image({"main.c": "int main(void) { return *(volatile int *)0x40034030 = 1; }"}, "pico")
    with pytest.raises(ToolError, match="UART0: written while held in reset"):
        emulators.observe(image, np.zeros((1, 3), int), 0.01)


@pytest.mark.parametrize("codes", [np.zeros((0, 3), int), np.zeros((5, 4), int), np.full((5, 3), 4096)])
def test_impossible_adc_codes_are_refused(codes):
    with pytest.raises(InputError, match="adc_codes"):
        emulators.observe(bench_image("pico"), codes, 0.01)


def test_a_missing_emulator_says_how_to_get_it(monkeypatch, tmp_path):
    image = bench_image("stm32f4")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(ToolError, match="install qemu"), emulators.launch("stm32f4", image):
        pass


def test_translated_code_equals_rp2040js_in_results_and_cycles(tmp_path):
    script = Path(__file__).with_name("compare_translator.mjs")
    outcome = json.loads(run_tool(["node", str(script), str(rp2040js.install())], tmp_path))
    assert outcome["differences"] == []
    assert outcome["compared"] > 13_000  # of 21,846; the rest are undefined, or reach outside memory
