import subprocess
from itertools import product

import numpy as np
import pytest
import pywt
from scipy.stats import kurtosis

from hifrelay.codegen.features import feature_set
from hifrelay.codegen.library import library_sources
from hifrelay.host.relay import Relay
from hifrelay.host.stimulus import prepare
from hifrelay.train.methods import fit_classifier
from tests.arcs.rig import FEATURES, FRONT_END, TIME_S, current, model_of, recording, whole_relay
from tests.hil.rig import compile_program

ANGLE = 2 * np.pi * 50 * TIME_S
RANDOM = np.random.default_rng(1).standard_normal(len(TIME_S))


def steps_of(relay, amps):
    decisions = relay.run(prepare(recording(amps), relay.model))
    return decisions[decisions["classified"] > 0]


def measured(amps):
    """Each feature's median over the settled cycles, in its own unit."""
    medians = np.median(steps_of(whole_relay(), amps)["features"][12:], axis=0)
    return {
        name: feature.physical(value)
        for (name, feature), value in zip(FEATURES.items(), medians, strict=True)
    }


def test_the_papers_pool_has_25_features():
    assert len(feature_set("series-arc-paper").offered(FRONT_END)) == 25


def test_time_and_frequency_features_equal_their_definitions():
    amps = 10 * np.sin(ANGLE) + 3 * np.sin(3 * ANGLE + 1) + np.sin(5 * ANGLE) + 0.3
    amps += 2 * (np.abs(np.sin(ANGLE)) > 0.9) * np.sign(np.sin(ANGLE))
    spectrum, found = np.abs(np.fft.rfft(amps[:2000])), measured(amps)
    expected = {
        "change_rate": np.abs(np.diff(amps)).max() / 0.01,
        "third": spectrum[3] / spectrum[1],
        "fifth": spectrum[5] / spectrum[1],
        "variance": amps.var(),
        "peak_to_peak": np.ptp(amps),
        "kurtosis": kurtosis(amps, fisher=False),
    }
    # Storing rounds down by up to 4.4%, and a bin's width takes 4% from the fifth harmonic.
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.08)


def test_wavelet_features_equal_pywavelets():
    amps = current(5, noise_a=0.5)
    found, bands = measured(amps), pywt.wavedec(amps[:64_000], "db4", "periodization", 5)
    for name, band in zip(("a5", "d5", "d4", "d3", "d2", "d1"), bands, strict=True):
        assert found[f"energy_{name}"] == pytest.approx((band**2).sum() / 64_000, rel=0.12)
        if name != "a5":
            peaks = [np.abs(cycle).max() for cycle in np.array_split(band, 32)]
            assert found[f"peak_{name}"] == pytest.approx(np.median(peaks), rel=0.1)
    assert found["noise"] == pytest.approx(0.5, rel=0.15)


def test_early_features_see_the_2_ms_after_each_zero_and_no_other():
    def burst(from_ms):
        return measured(current(5, noise_a=0) + 0.2 * RANDOM * (np.abs(TIME_S * 1000 % 10 - from_ms - 1) < 1))

    # Band d1 holds half of white noise's energy.
    assert burst(0)["early_d1"] == pytest.approx(0.2**2 / 2, rel=0.2)
    assert burst(4)["early_d1"] < 0.2**2 / 200


@pytest.mark.parametrize(("arc_s", "share"), [((9, 9), 0.1), ((0, 9), 0.2)])
def test_zero_rest_is_the_time_to_leave_zero(arc_s, share):
    expected_ms = 1000 * np.arcsin(share) / (2 * np.pi * 50)
    assert measured(current(10, arc_s=arc_s))["zero_rest"] == pytest.approx(expected_ms, abs=0.04)


def test_dissimilarity_is_the_sine_of_the_angle_between_cycles():
    amps = 10 * np.sin(ANGLE) + np.sin(7 * ANGLE) * (-1) ** np.floor(50 * TIME_S)
    cosine = (100 - 1) / (100 + 1)
    assert measured(amps)["dissimilarity"] == pytest.approx(np.sqrt(1 - cosine**2), rel=0.08)


def test_a_sine_and_a_shoulder_by_hand():
    sine, arc, radians = measured(current(10)), measured(current(10, arc_s=(0, 9))), 2 * np.pi / 250
    assert sine["stillness"] == pytest.approx(3 * radians + 1 / 256, rel=0.07)
    assert sine["crossing_slope"] == pytest.approx(4 * radians + 1 / 256, rel=0.07)
    assert sine["rest"] == pytest.approx(0.1 / np.pi, rel=0.07)
    assert arc["stillness"] < 1 / 200
    assert arc["shoulder"] > 0.2 > 20 * sine["shoulder"]


def test_spikes_at_rest_are_counted():
    amps = current(10, arc_s=(0, 9))
    for offset in (-40, -10, 20):
        amps[1000 + offset :: 1000] += 1
    assert measured(amps)["spikes"] - measured(current(10, arc_s=(0, 9)))["spikes"] == pytest.approx(
        6, abs=0.5
    )


def test_a_steady_drift_is_not_flicker_and_randomness_is():
    warming = measured(current(10) + 3 * TIME_S * np.sin(15 * ANGLE))
    jumping = measured(current(10) + 0.3 * np.repeat(RANDOM[:700], 100))
    assert warming["persistence"] > 0.8
    assert jumping["persistence"] == pytest.approx(-0.5, abs=0.15)
    assert jumping["flicker_slow"] > 10 * warming["flicker_slow"]


@pytest.fixture(scope="module")
def rough():
    return current(8, 50.4, (0.3, 9), 0.1) * (1 + 0.05 * np.repeat(RANDOM[:350], 200)) + 0.3


@pytest.mark.parametrize(
    "names",
    [
        ("zero_rest", "peak_d3", "spikes_trend", "flicker_trend", "asymmetry"),
        *(pytest.param(tuple(FEATURES)[first::5], marks=pytest.mark.slow) for first in range(5)),
    ],
)
def test_a_feature_is_the_same_whichever_others_are_compiled(names, rough):
    columns = [list(FEATURES).index(name) for name in names]
    alone, among_all = steps_of(Relay(model_of(names)), rough), steps_of(whole_relay(), rough)
    assert np.array_equal(alone["features"], among_all["features"][:, columns])


def test_the_bank_keeps_peaks_only_for_a_model_that_uses_them():
    assert "peaks" in library_sources(model_of(["peak_d2"]))["hif_bank.c"]
    assert "peaks" not in library_sources(model_of(["peak_to_peak"]))["hif_bank.c"]


def test_chunking_changes_nothing(rough):
    relay = whole_relay()
    stimulus = prepare(recording(rough), relay.model)
    running, cuts = relay.start(stimulus.config), np.cumsum(np.random.default_rng(2).integers(1, 150, 800))
    pieces = [running.feed(piece) for piece in np.split(stimulus.frames, cuts)]
    assert np.concatenate(pieces).tobytes() == relay.run(stimulus).tobytes()


def test_a_full_scale_square_wave_does_not_overflow():
    found = measured(64 * np.sign(np.sin(ANGLE + 0.01)))
    assert found["variance"] == pytest.approx(64**2, rel=0.06)
    assert found["kurtosis"] == pytest.approx(1, abs=0.03)
    assert found["change_rate"] == pytest.approx(128 / 0.01, rel=0.05)


DRIVER = """#include <stdio.h>
#include "hif_relay.h"
int main(void)
{
    static hif_relay relay;
    const hif_decision *decision;
    int16_t sample;
    int decisions = 0;
    hif_init(&relay, &hif_default_settings);
    while (fread(&sample, sizeof sample, 1, stdin)) {
        hif_step(&relay, &sample, 1, &decision);
        decisions += decision != NULL;
    }
    return printf("%d", decisions) < 0;
}
"""


@pytest.mark.slow
def test_no_input_upsets_the_sanitisers(tmp_path):
    random, waves = np.random.default_rng(3), []
    rows = random.integers(-99, 99, (40, len(FEATURES)))
    model = model_of(FEATURES, fit_classifier("ga-bp", rows, np.arange(40) % 2, 2))
    for hz, size, offset in product((25, 44, 66, 3000, 49_000), (0, 3, 32768, 1e6), (0, -32_000)):
        sine = np.sin(2 * np.pi * hz * TIME_S[:20_000])
        waves += [size * wave + offset for wave in (sine, sine**101, RANDOM[:9000])]
    samples = np.clip(np.concatenate(waves), -32768, 32767).astype("<i2")
    program = compile_program(library_sources(model) | {"main.c": DRIVER}, tmp_path, sanitise=True)
    decisions = int(subprocess.run(program, input=samples.tobytes(), capture_output=True, check=True).stdout)
    assert 43.9 < decisions / len(samples) * 100_000 < 66.1
