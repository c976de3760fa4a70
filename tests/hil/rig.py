"""The application built for this computer, behind a pty whose line a test can damage."""

import os
import select
import shutil
import subprocess
import threading
import time
import tty
from pathlib import Path

import numpy as np
import pytest

from hifrelay.codegen.compiler import WARNINGS, run_tool, write_sources
from hifrelay.codegen.features import FrontEnd, feature_set
from hifrelay.codegen.model import Model
from hifrelay.host.recording import Recording

RATE_HZ = 24_000
TRIP, ALARM, HEALTHY = 1, 2, 4
BLOCK_PIN, RESET_PIN, OVERRUN = 1, 2, 4


def feeder(seconds=0.4, fault_a=0.0, onset_s=0.2, stop_s=np.inf, seed=0, name="feeder"):
    """100 A rms of balanced load with a little noise, and `fault_a` rms more on phase a."""
    time_s = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    waves = np.sqrt(2) * np.sin(2 * np.pi * (50 * time_s - np.arange(3)[:, None] / 3))
    currents = 100 * waves + np.random.default_rng(seed).normal(0, 0.3, waves.shape)
    currents[0] += fault_a * waves[0] * ((time_s >= onset_s) & (time_s < stop_s))
    return Recording(dict(zip(("ia", "ib", "ic"), currents, strict=True)), RATE_HZ, 50.0, name)


def adc_frames(recording, full_scale_a, bias_codes=0):
    """Rows for fake_board.c; the last column holds the flags."""
    frames = np.zeros((recording.samples, 8), np.uint16)
    for column, amps in enumerate(recording.channels.values()):
        frames[:, column] = np.clip(np.rint(amps / full_scale_a * 2048) + 2048 + bias_codes, 0, 4095)
    return frames


class FakeDevice:
    """`to_device` and `to_host` see each piece of traffic, and return what arrives instead."""

    def __init__(self, program, folder, adc=(), speed=1.0):
        np.asarray(adc, np.uint16).tofile(folder / "adc")
        self.to_device = self.to_host = lambda data: data
        self._program, self._pins_file = program, folder / "pins"
        self._environment = {"FAKE_ADC": str(folder / "adc"), "FAKE_SPEED": str(speed)}
        self._master, self._slave = os.openpty()
        tty.setraw(self._slave)
        os.set_blocking(self._master, False)
        self.url = os.ttyname(self._slave)
        self._plugged = True
        self._boot()
        self._thread = threading.Thread(target=self._carry)
        self._thread.start()

    def _boot(self):
        with self._pins_file.open("a") as pins:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                self._program, bufsize=0, stdin=pipe, stdout=pipe, stderr=pins, env=self._environment
            )

    def _halt(self):
        with self._process:
            self._process.kill()

    def reset(self):
        """Call this from `to_device` or `to_host`."""
        self._halt()
        self._boot()

    def unplug(self):
        self._plugged = False

    def _carry(self):
        waiting = b""
        while self._plugged:
            output = self._process.stdout
            readable, writable, _ = select.select(
                [self._master, output], [self._master] * bool(waiting), [], 0.02
            )
            if writable:
                waiting = waiting[os.write(self._master, waiting) :]
            if output in readable:
                waiting += self.to_host(output.read(4096))
            if self._master in readable:
                data = self.to_device(os.read(self._master, 4096))
                self._process.stdin.write(data)
        os.close(self._master)

    def close(self):
        self.unplug()
        self._thread.join()
        self._halt()
        os.close(self._slave)

    @property
    def pins(self):
        """Each change of the outputs, with the ADC frames taken by then."""
        return [tuple(map(int, line.split())) for line in self._pins_file.read_text().splitlines()]


def rule_model(threshold=48):
    """Calls any change above 2^(threshold/16) A an HIF."""
    front_end = FrontEnd(channels=("ia", "ib", "ic", "in"))
    features = feature_set("default").offered(front_end)
    change = [feature.name for feature in features].index("change")
    rule = {"when": [{"feature": change, "min": threshold}], "votes": [0, 32768]}
    voter = {"form": "list", "name": "jrip", "rules": [rule], "otherwise": {"votes": [32768, 0]}}
    return Model(
        front_end=front_end,
        feature_set="default",
        features=features,
        classes=("normal", "hif"),
        classifier={"kind": "rules", "voters": [voter]},
    )


def table_model(columns):
    rule = {"when": [{"feature": columns - 1, "min": 0}], "votes": [0, 32768]}
    voter = {"form": "list", "name": "jrip", "rules": [rule], "otherwise": {"votes": [32768, 0]}}
    return Model(
        front_end=None,
        feature_set="table",
        features=[{"name": f"x{index}"} for index in range(columns)],
        classes=("normal", "high"),
        classifier={"kind": "rules", "voters": [voter]},
    )


def compile_program(sources, folder, sanitise=False):
    """A sanitised program stops at the first fault that ASan or UBSan finds."""
    if not shutil.which("cc"):
        pytest.skip("needs a system C compiler, for its sanitisers")
    flags = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all") if sanitise else ()
    run_tool(["cc", *WARNINGS, *flags, *write_sources(sources, folder), "-o", "program"], folder)
    return folder / "program"


def compile_application(sources, folder, sanitise=False):
    board = Path(__file__).with_name("fake_board.c").read_text()
    return compile_program(sources | {"fake_board.c": board}, folder, sanitise)


def wait_for(condition, timeout_s=20):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value
