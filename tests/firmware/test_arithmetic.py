"""The arithmetic that has a form of its own for each core, against Python's integers."""

import numpy as np
import pytest

from bench.counting import build
from hifrelay.codegen.compiler import WARNINGS
from hifrelay.codegen.library import CORE
from hifrelay.hil.counting import CORES

SOURCES = {
    path.name: path.read_text() for name in ("math", "spectrum") for path in CORE.glob(f"hif_{name}.?")
}
PRODUCTS = """#include "hif_math.h"
int32_t q15(int32_t value, int32_t factor) { return hif_mul_q15(value, factor); }
int32_t q30(int32_t value, int32_t factor) { return hif_mul_q30(value, factor); }
void polar(int32_t re, int32_t im, hif_polar *out) { *out = hif_to_polar((hif_phasor){re, im}); }
"""
EXPORTS = ("q15", "q30", "polar", "hif_log2", "hif_ratio_q15", "hif_spectrum_measure", "hif_spectrum_crest")
TURNS = np.outer(np.arange(8), np.arange(32)) * 2 * np.pi / 32


@pytest.fixture(scope="module", params=CORES)
def program(request):
    return build(SOURCES | {"products.c": PRODUCTS}, EXPORTS, request.param, flags=WARNINGS)


@pytest.mark.parametrize(
    ("bits", "largest_value", "largest_factor"), [(15, 2**30 - 1, 2**15), (30, 2**31 - 1, 2**31 - 1)]
)
def test_products_are_rounded_down(program, bits, largest_value, largest_factor):
    random = np.random.default_rng(0)

    def operands(largest):
        edges = [0, 1, largest, largest - 1, min(0xFFFF, largest), largest & ~0xFFFF]
        return [*edges, *(-edge for edge in edges), *random.integers(-largest, largest, 20).tolist()]

    for value in operands(largest_value):
        for factor in operands(largest_factor):
            assert program.call(f"q{bits}", value % 2**32, factor % 2**32) == (value * factor >> bits) % 2**32


@pytest.mark.parametrize("size", [300, 2**25 - 1])
def test_harmonics_and_crest_match_a_fourier_series(program, size):
    random = np.random.default_rng(1)
    square_waves = np.where(np.cos(TURNS + 0.1) > 0, size, -size)
    spectrum = program.allocate(bytes(64))
    for bins in [*square_waves, *random.integers(-size, size, (8, 32))]:
        first_half = program.allocate(bins.astype("<i4").tobytes())
        program.call("hif_spectrum_measure", spectrum, first_half, first_half + 64, 8)
        measured = np.frombuffer(program.read(spectrum, 64), "<i4").astype(float).view(complex)
        exact = np.fft.rfft(bins)[:8] / [32, *[16] * 7]
        # The weights are rounded to 2^-16, and each product to one unit.
        assert np.abs(measured - exact).max() <= 2 + size / 2**15
        crest = np.abs((measured @ np.exp(1j * TURNS)).real).max()
        assert program.call("hif_spectrum_crest", spectrum) == pytest.approx(crest, abs=14, rel=1e-4)


def signed(word):
    return (word + 2**31) % 2**32 - 2**31


def test_polar_forms_logarithms_and_ratios_are_as_exact_as_their_header_says(program):
    random = np.random.default_rng(2)
    values = (random.choice([-1, 1], (400, 2)) * 2 ** random.uniform(0, 29, (400, 2))).astype(int).tolist()
    out = program.allocate(bytes(8))
    for a, b in [*values, [2**29 - 1, 2**29 - 1], [5, 0], [0, -5], [-(2**28) + 1, 2**27]]:
        program.call("polar", a % 2**32, b % 2**32, out)
        size, turn = np.frombuffer(program.read(out, 8), "<u4").tolist()
        assert abs(size - np.hypot(a, b)) <= 1 + 1e-5 * size
        assert abs(np.angle(np.exp(2j * np.pi * turn / 2**32) / complex(a, b))) <= 1e-5
        assert abs(program.call("hif_log2", abs(a)) - 4096 * np.log2(max(abs(a), 1))) <= 3
        exact = np.clip(a / max(abs(b), 1e-9), -2, 2) * 2**15
        assert abs(signed(program.call("hif_ratio_q15", a % 2**32, abs(b))) - exact) <= 1 + 2e-4 * 2**15
