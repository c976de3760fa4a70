"""The integer mathematics against floating point, within the bounds that the headers state."""

import numpy as np
import pytest
from cffi import FFI
from hypothesis import given
from hypothesis import strategies as st

from hifrelay.codegen.compiler import host_library
from hifrelay.codegen.library import CORE

ffi = FFI()
ffi.cdef("""
    typedef struct { int32_t re, im; } hif_phasor;
    typedef struct { int32_t size; uint32_t angle; } hif_polar;
    hif_polar hif_to_polar(hif_phasor z);
    hif_phasor hif_unit_q30(uint32_t angle);
    int32_t hif_log2(int32_t value);
    int32_t hif_log2_wide(uint64_t value);
    int32_t hif_ratio_q15(int32_t numerator, int32_t denominator);
    void hif_spectrum_measure(void *spectrum, const void *first, const void *second, int harmonics);
""")
PARTS = st.integers(-(2**29) + 1, 2**29 - 1)


@pytest.fixture(scope="module")
def c():
    paths = [*CORE.glob("hif_math.[ch]"), *CORE.glob("hif_spectrum.[ch]")]
    return ffi.dlopen(str(host_library({path.name: path.read_text() for path in paths})))


@given(PARTS, PARTS)
def test_polar_form(c, re, im):
    polar, z = c.hif_to_polar((re, im)), complex(re, im)
    assert abs(polar.size - abs(z)) <= 1e-5 * abs(z) + 1
    if z:
        assert abs(np.angle(np.exp(2j * np.pi * polar.angle / 2**32) / z)) <= 1e-5


@given(st.integers(0, 2**32 - 1))
def test_unit_phasor(c, angle):
    unit = c.hif_unit_q30(angle)
    assert abs(complex(unit.re, unit.im) / 2**30 - np.exp(2j * np.pi * angle / 2**32)) <= 1e-7


@given(st.integers(-(2**31), 2**31 - 1), st.integers(0, 2**64 - 1))
def test_logarithms(c, narrow, wide):
    assert abs(c.hif_log2(narrow) - 4096 * np.log2(max(narrow, 1))) <= 3
    assert abs(c.hif_log2_wide(wide) - 4096 * np.log2(float(max(wide, 1)))) <= 3


@given(PARTS, st.integers(1, 2**30))
def test_ratio(c, numerator, denominator):
    exact = 32768 * np.clip(numerator / denominator, -2, 2)
    assert abs(c.hif_ratio_q15(numerator, denominator) - exact) <= 1e-4 * 32768 + 1


@given(st.lists(st.integers(-(2**25) + 1, 2**25 - 1), min_size=32, max_size=32))
def test_spectrum_equals_the_fft(c, values):
    bins, parts = np.array(values, np.int32), np.zeros((8, 2), np.int32)
    c.hif_spectrum_measure(*map(ffi.from_buffer, (parts, bins[:16], bins[16:])), 8)
    expected = np.fft.rfft(bins)[:8] / 16
    expected[0] /= 2
    assert np.abs(parts @ [1, 1j] - expected).max() <= 3e-5 * np.abs(bins).max() + 3
