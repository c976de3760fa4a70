"""When the device takes an image, and what it holds."""

import subprocess
import sys

import numpy as np
import pytest
import pywt
from scipy.signal import medfilt

from hifrelay.codegen.compiler import run_tool, write_sources, zig
from hifrelay.codegen.layout import STEP_ACTIVE
from hifrelay.codegen.library import library_sources
from hifrelay.host.recording import Record, Recording, Truth
from hifrelay.host.relay import Relay
from hifrelay.train.methods import fit_classifier
from hifrelay.train.reproduce.scalogram_images import denoised, scalogram
from tests.firmware.core.test_streaming import DRIVER, hostile_channel
from tests.zones.rig import CHANNELS, MODEL, PIXELS, RATE_HZ, added, healthy, image, relay, run, stimulus


def times_s(decisions):
    return decisions["frame"][decisions["classified"] == STEP_ACTIVE] / RATE_HZ


def reference_image(waves, end, period):
    """The same picture from SciPy's median filter and PyWavelets' taps, in floats."""
    frames, changes, wavelet = np.arange(384), [], pywt.Wavelet("db5")
    for role in CHANNELS:
        wave = np.roll(medfilt(waves[role], 5), 2) / (2400 if role[0] == "v" else 1)
        earlier = end - 384 + frames % period - period
        changes.append(wave[end - 384 : end] - np.interp(earlier, np.arange(len(wave)), wave))
    groups = np.reshape(changes, (3, 3, -1))
    signals = np.concatenate([groups, groups.mean(axis=1, keepdims=True)], axis=1).reshape(12, -1)
    pixels = []
    for signal in signals:
        values, bands = np.pad(signal, (0, 192)), []
        for _ in range(5):
            bands.append(np.convolve(values, wavelet.dec_hi)[1 : len(values) : 2])
            values = np.convolve(values, wavelet.dec_lo)[1 : len(values) : 2]
        pixels.append([(band.reshape(9, -1)[1:] ** 2).sum(axis=1) / 64 for band in (*bands[2:], values)])
    return np.maximum(np.log2(np.transpose(pixels, (1, 2, 0)) + 1e-30), np.repeat([2, -15, 2], 4))


@pytest.mark.parametrize(("hz", "line_hz"), [(60, 60), (59.2, 60), (50.6, 50)])
def test_the_image_is_that_of_pywavelets(hz, line_hz):
    waves = added(added(healthy(hz), "ib", 2000, 0.14, hz=hz), "va", -600, 0.14, hz=hz)
    waves = added(waves, "ic2", 300, 0.14, hz=420)
    _, taken = run(waves, line_hz)
    expected = reference_image(waves, int(taken["frame"]), RATE_HZ / hz)
    bright = expected > np.repeat([6, -10, 6], 4)
    assert bright.sum() > 60
    assert np.abs(image(taken) - expected)[bright].max() < 0.25
    assert np.abs(image(taken) - expected).max() < 1


def test_a_pixel_is_named_for_what_it_shows():
    _, taken = run(added(healthy(), "ib2", 1000, 0.12))
    assert PIXELS[taken["features"].argmax()].name.startswith("ib2_a5_")
    # 272 frames of fault and 192 of silence went in, of which db5 delays 230. A pixel is a mean over 64.
    assert (2 ** image(taken)[:, :, 9]).sum() / 1000**2 == pytest.approx((272 + 192 - 230) / 64, rel=0.1)


@pytest.mark.parametrize("hz", [58.5, 60, 61.5])
@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_healthy_line_gives_only_the_quiet_image(hz, noise):
    (quiet,) = run(healthy(hz, 2, noise))
    assert quiet["classified"] != STEP_ACTIVE
    assert RATE_HZ * 65536 / quiet["period"] == pytest.approx(hz, abs=0.1)


def test_spikes_and_a_dead_line_give_no_image():
    spiked = healthy()
    spiked["ia"][1200:1202] += 5000
    spiked["vb"][1500] -= 3000
    assert not len(times_s(run(spiked)))
    assert not len(times_s(run({role: 0 * wave for role, wave in spiked.items()})))


@pytest.mark.parametrize(("role", "rms"), [("ia", 60), ("vc", 200), ("ic2", 5000)])
def test_any_channel_starts_one_image_under_noise(role, rms):
    (taken_s,) = times_s(run(added(healthy(seconds=0.5, noise=0.03), role, rms, 0.15)))
    assert 0.025 < taken_s - 0.15 < 0.04


def test_clearing_gives_no_image_and_a_later_fault_does():
    waves = added(added(healthy(seconds=1), "ia", 2000, 0.1, 0.3), "ib", 200, 0.9)
    assert times_s(run(waves)) == pytest.approx([0.128, 0.928], abs=0.004)


def test_chunks_and_a_choice_of_pixels_change_nothing():
    given = stimulus(added(healthy(noise=0.03), "ia", 500, 0.12))
    whole, running = relay().run(given), relay().start(given.config)
    pieces = [running.feed(piece) for piece in np.array_split(given.frames, 53)]
    assert np.concatenate(pieces).tobytes() == whole.tobytes()
    few = Relay(MODEL.replace(features=PIXELS[::-7])).run(given)
    assert np.array_equal(few["features"], whole["features"][:, ::-7])


def test_switching_does_not_hide_the_fault_that_follows_it():
    """Six channels, as a board has. One pixel decides: a change of over 256 A in phase a is a fault."""
    model = MODEL.replace(
        front_end=MODEL.front_end.model_copy(update={"channels": CHANNELS[:6]}),
        features=tuple(pixel for pixel in PIXELS if pixel.name == "ia_a5_5"),
        classifier=fit_classifier("tree", [[14 * 16], [18 * 16]], [0, 1], 2),
    )
    waves = added(added(healthy(seconds=0.4), "ia", 60, 0.12), "ia", 3000, 0.25)
    decisions = Relay(model).run(stimulus(waves, model=model))
    assert decisions["verdict"].tolist() == decisions["event_count"].tolist() == [0, 0, 1]
    assert decisions["outputs"].tolist() == [4, 4, 4]  # healthy, and never a trip


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs the sanitiser's runtime")
def test_no_input_overflows(tmp_path):
    rng, config, cases = np.random.default_rng(0), stimulus(healthy()).config.copy(), []
    for _ in range(100):
        config["period"] = rng.choice([60, 167, 200, 4500]) << 16
        channels = [hostile_channel(rng) for _ in CHANNELS]
        if rng.random() < 0.5:
            channels = channels[:1] * len(CHANNELS)
        cases += [config.tobytes(), np.column_stack(channels).astype(np.int16).tobytes()]
    names = write_sources(library_sources(MODEL) | {"main.c": DRIVER}, tmp_path)
    flags = ("-O1", "-fsanitize=undefined", "-fno-sanitize-recover=all")
    run_tool([zig(), "cc", *flags, *names, "-o", "fuzz"], tmp_path)
    done = subprocess.run([tmp_path / "fuzz"], input=b"".join(cases), capture_output=True, timeout=600)
    assert done.returncode == 0, done.stderr.decode()
    assert int(done.stdout) > 150  # more than the quiet image of each case


def test_denoising_keeps_the_wave_and_a_quarter_of_the_noise():
    clean, noisy = healthy()["va"], healthy(noise=0.03)["va"]
    assert np.var(denoised(noisy) - clean) / np.var(noisy - clean) == pytest.approx(0.25, abs=0.04)


def test_the_papers_image_shows_a_sag_in_its_own_phase():
    waves = healthy()
    waves["vb"][1000:] *= 0.5
    record = Record(Recording(waves, RATE_HZ, 60), Truth("bg-zone1", onset_s=0.1))
    fundamental = scalogram(record).reshape(8, 16, 3)[-1, 10]  # midway from the onset to the window's end
    assert fundamental / fundamental[0] == pytest.approx([1, 0.5, 1], abs=0.03)
