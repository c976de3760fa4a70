"""The C's features against floating-point formulas, and against tsfresh."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from hifrelay.api.recurrence import recurrence_matrices
from hifrelay.codegen.settings import Settings, lower_settings
from hifrelay.host.recording import Recording
from hifrelay.host.stimulus import prepare
from tests.differential.rig import FRONT_END, FULL_SCALE_A, RATE_HZ, ROLES, extractor, line, sine

LOG_STEP = 0.024  # half of a sixteenth of an octave, and a little for the arithmetic
CONFIG = lower_settings(Settings(inputs={"line_hz": 60}), FRONT_END)


def ricker(offsets):
    return 2 / (np.sqrt(30) * np.pi**0.25) * (1 - offsets**2 / 100) * np.exp(-(offsets**2) / 200)


def matrix_of(cycle):
    series = np.convolve(np.tile(cycle, 3), ricker(np.arange(80) - 39.5), "same")[83:160:5]
    states = np.column_stack([series, np.roll(series, -4)])
    return cdist(states, states)


def one_cycle(seed):
    """Frames of a noisy, offset sine, of any size, on each channel. The last seed fills the range."""
    random = np.random.default_rng(seed)
    if seed == 7:
        return np.tile(np.where(ricker(np.arange(80) - 42.5) > 0, -32768, 32767)[:, None], 6).astype(np.int16)
    angles = 2 * np.pi * np.arange(80)[:, None] / 80 + random.uniform(0, 6, 6)
    shapes = np.sin(angles) + random.uniform(-0.5, 0.5, 6) + 0.1 * random.normal(size=(80, 6))
    return np.rint(shapes * random.uniform(0.3, 1, 6) * 10 ** random.uniform(2.5, 4.2)).astype(np.int16)


def differentials_a(frames):
    """[phase, point], and the phase whose fundamental is largest."""
    waves = (frames[:, :3].T + frames[:, 3:].T.astype(float)) / 8
    return waves, int(np.abs(np.fft.rfft(waves)[:, 1]).argmax())


def physical(relay, step):
    pairs = zip(relay.model.features, step["features"].tolist(), strict=True)
    return {feature.name: feature.physical(value) for feature, value in pairs}


def features_of(name, frames):
    (step,) = extractor(name).start(CONFIG).feed(frames)
    return physical(extractor(name), step)


@pytest.mark.parametrize("seed", range(8))
def test_every_feature_is_its_formula(seed):
    frames = one_cycle(seed)
    waves, phase = differentials_a(frames)
    wave, ends = waves[phase], frames[:, [phase, phase + 3]].T / 8
    sizes, end_sizes = (np.abs(np.fft.rfft(each)[:, 1]) / 40 / np.sqrt(2) for each in (waves, ends))
    peak, steps, both = np.abs(wave).max(), np.abs(np.diff(wave)), np.abs(ends).sum(axis=0)
    matrix, (low, high) = matrix_of(wave), np.quantile(wave, [0.2, 0.8])
    inside = (low <= wave) & (wave <= high)
    logarithmic = {
        "differential": sizes[phase],
        "restraint": end_sizes.sum(),
        "crest": peak / sizes[phase] / np.sqrt(2),
        "travel": steps.sum() / peak,
        "variance": wave.var(),
        "middle_change": steps[inside[1:] & inside[:-1]].mean(),
        "roughness": np.exp(np.log(np.maximum(np.abs(np.diff(wave, 2)), 1 / 8)).mean()) / peak,
        "span": matrix.max() / peak,
    }
    shares = {
        "operate": sizes[phase] / end_sizes.sum(),
        "next_phase": np.median(sizes) / sizes[phase],
        "agreement": both[8 * np.abs(wave) < both].sum() / both.sum(),
        "dwell": np.mean(8 * np.abs(wave) < peak),
        "offset": abs(wave.mean()) / peak,
        "steepest": steps.max() / 2 / peak,
        "recurrence_rate": np.mean(4 * matrix[np.triu_indices(16, 1)] < matrix.max()),
    }
    for lag in (1, 4, 8):
        diagonal = np.diag(np.roll(matrix, -lag, axis=1)) / matrix.max()
        shares |= {f"nearest_{lag}": diagonal.min(), f"farthest_{lag}": diagonal.max()}
    found = features_of("recurrence", frames)
    assert found.keys() == logarithmic.keys() | shares.keys()
    assert {name: found[name] for name in logarithmic} == pytest.approx(logarithmic, rel=LOG_STEP)
    assert {name: found[name] / 100 for name in shares} == pytest.approx(shares, abs=0.004)


@pytest.mark.parametrize("seed", range(8))
def test_the_matrix_holds_the_distances_between_states(seed):
    frames = one_cycle(seed)
    waves, phase = differentials_a(frames)
    channels = dict(zip(ROLES, frames.T / 8, strict=True))
    recording = Recording(channels, RATE_HZ, 60, full_scale=dict.fromkeys(ROLES, FULL_SCALE_A))
    (found,), expected = recurrence_matrices(recording).distances_a, matrix_of(waves[phase])
    np.testing.assert_allclose(found, expected, rtol=LOG_STEP, atol=expected.max() / 1000)


def assert_distances(frames, a, b, c):
    found = list(features_of("recurrence-paper", frames).values())
    size = np.abs(frames.astype(int)).max() / 8
    np.testing.assert_allclose(found, np.abs([a - b, a - c, b - c]), rtol=LOG_STEP, atol=size / 500)


@pytest.mark.parametrize("seed", range(8))
def test_the_papers_matrix_compares_the_phases(seed):
    frames = one_cycle(seed)
    assert_distances(frames, *differentials_a(frames)[0][:, :43] @ ricker(np.arange(43) - 2.5))


@pytest.mark.slow
def test_the_chosen_features_are_those_of_tsfresh():
    pool = pytest.importorskip("tsfresh.feature_extraction.feature_calculators")
    chosen = [{"widths": (2, 5, 10, 20), "coeff": 3, "w": 10}]
    for frames in map(one_cycle, range(7)):
        waves, phase = differentials_a(frames)
        # The C cuts the wavelet at four scales, and tsfresh at eight.
        tails_a = waves[:, 43:] @ ricker(np.arange(43, 80) - 2.5)
        coefficients = [next(iter(pool.cwt_coefficients(wave, chosen)))[1] for wave in waves]
        assert_distances(frames, *(coefficients - tails_a))
        expected = pool.change_quantiles(waves[phase], 0.2, 0.8, True, "mean")
        assert features_of("recurrence", frames)["middle_change"] == pytest.approx(expected, rel=LOG_STEP)


@pytest.mark.parametrize("hz", [45, 50, 60, 65])
def test_a_sine_looks_the_same_at_any_line_frequency(hz):
    relay = extractor("recurrence")
    steps = relay.run(prepare(line(hz, ib2=sine(20, hz=hz)), relay.model))
    assert len(steps) == pytest.approx(0.3 * 4 * hz - 3, abs=1)
    found = physical(relay, steps[-1])
    assert found["differential"] == pytest.approx(20, rel=LOG_STEP)
    # Its states lie on a circle, where those a quarter turn apart are 1/sqrt(2) of the diameter apart.
    assert [found["nearest_4"], found["farthest_4"]] == pytest.approx([70.7, 70.7], abs=1)


def test_chunks_change_nothing():
    relay, random = extractor("recurrence"), np.random.default_rng(0)
    stimulus = prepare(line(65, ia=300 * random.normal(size=1440)), relay.model)
    running = relay.start(stimulus.config)
    pieces = np.split(stimulus.frames, np.sort(random.integers(1440, size=300)))
    assert (
        np.concatenate([running.feed(piece) for piece in pieces]).tobytes() == relay.run(stimulus).tobytes()
    )
