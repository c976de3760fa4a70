import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hifrelay.host.recording import Recording
from hifrelay.host.resample import CHUNK_SAMPLES, delay_chunks, resample, resample_chunks, resample_recording


def wave(times, line_hz=50.0, angle=0.7, fifth=0.0):
    return 300 * np.sin(2 * np.pi * line_hz * times + angle) + fifth * np.sin(10 * np.pi * line_hz * times)


@pytest.mark.parametrize("from_hz", [600, 1000, 1601.3323, 4096, 6410.26, 20000, 24001, 100_000, 1e6])
@pytest.mark.parametrize("line_hz", [48.3, 60])
def test_a_sine_stays_exact_from_its_first_sample_to_its_last(from_hz, line_hz):
    source = wave(np.arange(round(0.2 * from_hz)) / from_hz, line_hz)
    result = resample(source, from_hz, 24000)
    assert len(result) == round(len(source) * 24000 / from_hz)
    assert np.abs(result - wave(np.arange(len(result)) / 24000, line_hz)).max() < 0.002


@given(st.floats(3, 5.5), st.floats(0, 6.3), st.floats(47, 63))
def test_any_ratio_keeps_harmonics_and_timing(exponent, angle, line_hz):
    from_hz = 10**exponent
    result = resample(wave(np.arange(round(0.1 * from_hz)) / from_hz, line_hz, angle, 15), from_hz, 24000)
    assert np.abs(result - wave(np.arange(len(result)) / 24000, line_hz, angle, 15)).max() < 0.01


@pytest.mark.parametrize("from_hz", [4096, 20000, 1e6])
def test_the_ends_of_a_noisy_record_are_no_rougher_than_its_middle(from_hz):
    times = np.arange(round(0.2 * from_hz)) / from_hz
    noisy = wave(times) + np.random.default_rng(1).normal(0, 0.5, (8, len(times)))
    error = resample(noisy, from_hz, 24000)[:, :4795] - wave(np.arange(4795) / 24000)
    assert np.abs(error[:, np.r_[:100, -100:0]]).max() < 1.2 * np.abs(error[:, 100:-100]).max()


def test_what_the_lower_rate_cannot_hold_does_not_fold_down():
    assert np.abs(resample(wave(np.arange(20000) / 1e5, 23000), 1e5, 24000)).max() < 0.01


@given(st.lists(st.integers(0, 3000), max_size=6), st.sampled_from([4096, 24000, 50000]))
def test_chunking_changes_nothing(cuts, from_hz):
    source = np.random.default_rng(2).normal(size=(2, 3000)).astype(np.float32)
    pieces = list(resample_chunks(np.split(source, sorted(cuts), axis=1), from_hz, 24000))
    np.testing.assert_allclose(np.concatenate(pieces, axis=1), resample(source, from_hz, 24000), atol=1e-5)


def test_pieces_stay_small_when_the_ratio_is_large():
    pieces = resample_chunks([np.zeros((1, 60000), np.float32)], 1000, 24000)
    assert max(piece.shape[1] for piece in pieces) < 1.2 * CHUNK_SAMPLES


@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_the_shortest_records(count):
    np.testing.assert_allclose(resample(np.full(count, 7.0), 4000, 24000), np.full(6 * count, 7.0), atol=1e-3)


def test_a_recording_keeps_its_roles():
    result = resample_recording(Recording({"ia": np.ones(40), "va": np.zeros(40)}, 4000, 50), 8000)
    assert (list(result.channels), result.samples, result.rate_hz) == (["ia", "va"], 80, 8000)


@given(st.floats(-3, 3))
def test_delay(delay):
    times = np.arange(400) / 1200
    source = np.array([wave(times, fifth=15)] * 2, np.float32)
    result = np.concatenate(list(delay_chunks(np.split(source, [7, 300], axis=1), [delay, 0])), axis=1)
    np.testing.assert_allclose(result, [wave(times - delay / 1200, fifth=15), source[1]], atol=0.002)
