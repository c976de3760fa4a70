"""What holds for any samples at all."""

import subprocess
import sys

import numpy as np
import pytest

from hifrelay.codegen.compiler import run_tool, write_sources, zig
from hifrelay.codegen.library import library_sources
from tests.firmware.core.waves import Feeder, shipped

DRIVER = """
#include <stdio.h>
#include "hif_relay.h"
int main(void) {
    static hif_relay relay;
    static int16_t frames[12000 * HIF_CHANNELS];
    hif_settings settings;
    long decisions = 0;
    while (fread(&settings, sizeof settings, 1, stdin) && fread(frames, sizeof frames, 1, stdin)) {
        if (!hif_init(&relay, &settings)) return 3;
        for (size_t used = 0; used < 12000;) {
            const hif_decision *decision;
            used += hif_step(&relay, frames + used * HIF_CHANNELS, 12000 - used, &decision);
            decisions += decision != NULL;
        }
    }
    printf("%ld", decisions);
}
"""


def test_decisions_do_not_depend_on_chunking():
    feeder = Feeder(hertz=61.3)
    feeder.amps[1] += feeder.arc(1, 20) * feeder.during(0.2)
    stimulus, rng = feeder.stimulus(), np.random.default_rng(0)
    whole = shipped().run(stimulus)
    assert whole["event_count"].any()
    for pieces in (3, 700, 20_000):
        running, cuts = shipped().start(stimulus.config), np.sort(rng.integers(0, 36_000, pieces))
        parts = [running.feed(part) for part in np.split(stimulus.frames, cuts)]
        assert b"".join(part.tobytes() for part in parts) == whole.tobytes()


@pytest.mark.parametrize("hertz", [47.5, 50.0, 52.2, 57.6, 60.0, 62.5])
def test_frequency_and_current_are_measured(hertz):
    feeder = Feeder(seconds=0.3, hertz=hertz)
    feeder.amps = np.array([feeder.sine(phase, amps) for phase, amps in enumerate((100, 200, 300))])
    stimulus = feeder.stimulus()
    last = shipped().run(stimulus)[-1]
    assert 24_000 * 65536 / last["period"] == pytest.approx(hertz, abs=0.01)
    assert last["current"] * stimulus.full_scale_a / 2**23 == pytest.approx([100, 200, 300], rel=0.003)


def hostile_channel(rng):
    time_s, stretches = np.arange(12_000) / 24_000, []
    for _ in range(4):
        sine = np.sin(
            2 * np.pi * rng.choice([50, 60, 100, 150, 350, rng.uniform(1, 12_000)]) * time_s
            + rng.uniform(0, 7)
        )
        shape = [sine, sine, np.sign(sine), np.sign(sine[0]) + 0 * sine, rng.uniform(-1, 1, len(sine))]
        stretches.append(shape[rng.integers(5)] * rng.choice([0, 1, 50, 3000, 32768, 32768, 1e6]))
    which = np.searchsorted(np.sort(rng.integers(0, 12_000, 3)), np.arange(12_000))
    return np.clip(np.choose(which, stretches), -32768, 32767)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs the sanitiser's runtime")
def test_no_input_or_setting_overflows(tmp_path):
    from hifrelay.codegen.layout import SETTINGS

    rng, usual, cases = np.random.default_rng(0), Feeder(0.1).stimulus().config, []
    for _ in range(1500):
        config = usual.copy()
        for member in SETTINGS:
            if rng.random() < 0.2:
                config[member.name] = rng.choice([*member.limits, rng.integers(*member.limits)])
        config["residual_gain"] = rng.choice([0, 16, 4369, 65536])
        channels = [hostile_channel(rng) for _ in range(shipped().model.channels)]
        if rng.random() < 0.3:
            channels[1] = channels[2] = channels[0]
        cases += [config.tobytes(), np.column_stack(channels).astype(np.int16).tobytes()]
    names = write_sources(library_sources(shipped().model) | {"main.c": DRIVER}, tmp_path)
    run_tool(
        [zig(), "cc", "-O1", "-fsanitize=undefined", "-fno-sanitize-recover=all", *names, "-o", "fuzz"],
        tmp_path,
    )
    done = subprocess.run([tmp_path / "fuzz"], input=b"".join(cases), capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr.decode()
    assert int(done.stdout) > 40 * 1500
