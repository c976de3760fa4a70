import numpy as np
import pytest
from cffi import FFI
from hypothesis import given
from hypothesis import strategies as st

from hifrelay.codegen.compiler import host_library
from hifrelay.hil import sample_coding
from hifrelay.hil.firmware import APPLICATION
from hifrelay.hil.sample_coding import block_frames, encode


@pytest.fixture(scope="module")
def decode():
    """The device's decoder."""
    ffi = FFI()
    ffi.cdef("char *samples_decode(void *, size_t, char *, char *, void *, size_t);")
    sources = {path.name: path.read_text() for path in APPLICATION.glob("sample_coding.[ch]")}
    library = ffi.dlopen(str(host_library(sources)))

    def run(chunks, channels):
        predictors, blocks = np.zeros((channels, 2), np.uint16), []
        for chunk in chunks:
            coded = ffi.from_buffer(chunk.coded)
            at, end = coded, coded + len(chunk.coded)
            for start in range(chunk.start, chunk.stop, block_frames(channels)):
                block = np.zeros((min(block_frames(channels), chunk.stop - start), channels), np.int16)
                at = library.samples_decode(
                    ffi.from_buffer(predictors), channels, at, end, ffi.from_buffer(block), len(block)
                )
                assert at != ffi.NULL
                blocks.append(block)
            assert at == end
        return np.concatenate(blocks)

    return run


def test_a_block_matches_a_hand_calculation():
    # Differences 16, -16, 16 are 1, -1, 1 shifted by 4; with a bias of 2 they are 3, 1, 3 in two bits each.
    frames = np.array([[16, 0], [0, 0], [16, 0]], np.int16)
    (chunk,) = encode(frames, 100, 100)
    assert chunk.coded == bytes([4 << 4 | 2, 0, 0b11_01_11])


@given(
    st.integers(1, 200),
    st.sampled_from([1, 3, 4, 8, 9, 300]),
    st.integers(1, 16),
    st.integers(0, 15),
    st.integers(0, 2),
)
def test_the_device_decodes_any_frames_exactly(decode, count, channels, bits, shift, sums):
    values = np.random.default_rng(count).integers(-(1 << bits - 1), 1 << bits - 1, (count, channels))
    for _ in range(sums):
        values = values.cumsum(axis=0)
    frames = (values << shift).astype(np.int16)
    chunks = list(encode(frames, 960, 64))
    assert all(len(chunk.coded) <= 960 and chunk.stop - chunk.start <= 64 for chunk in chunks)
    np.testing.assert_array_equal(decode(chunks, channels), frames)


def test_full_scale_swings_across_batches(decode, monkeypatch):
    monkeypatch.setattr(sample_coding, "BLOCKS_AT_ONCE", 2)
    frames = np.random.default_rng(0).choice(np.array([-32768, 0, 32767], np.int16), (333, 4))
    np.testing.assert_array_equal(decode(encode(frames, 960, 512), 4), frames)


def test_a_12_bit_load_current_takes_under_four_bits_a_sample_and_an_idle_channel_a_byte_a_block():
    wave = 16 * np.rint(400 * np.sin(2 * np.pi * np.arange(12_000) / 480)).astype(np.int16)

    def size(*columns):
        return sum(len(chunk.coded) for chunk in encode(np.column_stack(columns), 960, 512))

    assert size(wave) < 12_000 * 4 / 8
    assert size(wave, 0 * wave) - size(wave) == 12_000 / 32
