import multiprocessing
import shutil
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.bank import core_bank, errors, host_bank, in_pywavelets, on_core, on_host
from bench.counting import build
from hifrelay.base.errors import InputError
from hifrelay.codegen.compiler import run_tool, write_sources, zig
from hifrelay.codegen.toolchains import GCC
from hifrelay.codegen.wavelet import bank_sources
from hifrelay.codegen.wavelet.design import WAVELETS, design_bank
from hifrelay.hil.counting import CORES
from tests.codegen import wavelet_oracle as oracle

DB4 = design_bank("db4", 5)
UBSAN = ("-fsanitize=undefined", "-fsanitize-trap=undefined")
TIME_S = np.arange(12288) / 24_000
CYCLES, LONGEST = [384] * 32, [4096] * 3
GNU = pytest.param("gcc", marks=pytest.mark.skipif(not shutil.which(GCC), reason=f"{GCC} is absent"))


@pytest.fixture(scope="module")
def host():
    return host_bank(bank_sources())


def counts(signal):
    return np.rint(signal).astype(np.int16)


def load(peak, line_hz):
    return peak * np.sin(2 * np.pi * line_hz * TIME_S + 1)


def hard_input(bank):
    """The worst cases at the longest interval between takes, then noise of every size, taken often."""
    worst = oracle.worst_case(bank)
    noise = np.random.default_rng(0).integers(-32768, 32768, (16, 384)) >> np.arange(16)[:, None]
    return np.concatenate([worst, counts(noise.ravel())]), [4096] * (len(worst) // 4096) + [64, 0, 128] * 32


def altered(old, new):
    sources = bank_sources()
    assert old in sources["hif_bank.c"]
    return sources | {"hif_bank.c": sources["hif_bank.c"].replace(old, new, 1)}


def under_ubsan(sources, samples, runs):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as apart:
        return apart.submit(on_host, host_bank(sources, UBSAN), samples, runs).result().tolist()


def test_db4_arithmetic_is_that_which_models_were_trained_on():
    assert DB4.low == (-4, 12, 11, -70, -10, 236, 267, 86)
    assert DB4.high == (86, -267, 236, 10, -70, -11, 12, 4)
    assert [signal.shift for signal in DB4.approximations + DB4.details] == [3, 9, 9, 9, 6, 0, 6, 6, 6, 6]


def test_an_impulse_gives_the_energy_worked_by_hand(host):
    samples = counts(np.pad([1000], (1, 62)))
    # It meets the high-pass taps 86, 236, -70 and 12, and one count is 373.5 steps.
    expected = 1000**2 * (86**2 + 236**2 + 70**2 + 12**2) / 373.5**2 * 256
    assert on_host(host, samples, [64])[0, 0] == pytest.approx(expected, rel=5e-4)


@given(st.lists(st.integers(0, 64), min_size=1, max_size=6).filter(any), st.integers(0, 15), st.integers(0))
def test_equals_the_oracle_wherever_the_takes_fall(host, blocks, quietness, seed):
    runs = [64 * count for count in blocks]
    samples = counts(np.random.default_rng(seed).integers(-32768, 32768, sum(runs)) >> quietness)
    assert on_host(host, samples, runs).tolist() == oracle.energies(DB4, samples, runs)


def test_worst_cases_reach_the_stated_bounds_and_no_further():
    streams = oracle.streams(DB4, oracle.worst_case(DB4))
    for signal in DB4.details + DB4.approximations:
        assert 0.999 * signal.limit < np.abs(streams[signal.name]).max() <= signal.limit


def test_worst_cases_equal_the_oracle_under_ubsan():
    samples, runs = hard_input(DB4)
    assert under_ubsan(bank_sources(), samples, runs) == oracle.energies(DB4, samples, runs)


def test_ubsan_catches_one_bit_less_of_headroom():
    with pytest.raises(BrokenProcessPool):
        under_ubsan(altered("approximations, 3, 0)", "approximations, 2, 0)"), *hard_input(DB4))


@pytest.mark.parametrize("compiler", ["zig", GNU])
@pytest.mark.parametrize("core", CORES)
def test_each_core_equals_the_oracle(core, compiler):
    samples, runs = hard_input(DB4)
    program = core_bank(bank_sources(), core, compiler, ["-pedantic"])
    assert on_core(program, samples, runs).tolist() == oracle.energies(DB4, samples, runs)
    last_block = program.read(program.symbols["bank"], 128)
    assert last_block == samples[-64:].tobytes()


@pytest.mark.parametrize(
    ("core", "old", "new"),
    [
        (None, "11 * odd", "12 * odd"),
        ("cortex-m0plus", "movs r0, #86", "movs r0, #87"),
        ("cortex-m4", "movw r12, #267", "movw r12, #268"),
    ],
)
def test_the_oracle_catches_an_altered_tap(core, old, new):
    samples, sources = counts(load(1000, 60)), altered(old, new)
    if core:
        energies = on_core(core_bank(sources, core, "zig"), samples, CYCLES)
    else:
        energies = on_host(host_bank(sources), samples, CYCLES)
    assert energies.tolist() != oracle.energies(DB4, samples, CYCLES)


@pytest.mark.parametrize("line_hz", [50, 60])
@pytest.mark.parametrize("peak", [0, 1000, 32_000])
@pytest.mark.parametrize("noise_rms", [4, 6, 100])
def test_noise_on_load_is_within_two_percent_in_every_cycle(host, line_hz, peak, noise_rms):
    samples = counts(load(peak, line_hz) + np.random.default_rng(1).normal(0, noise_rms, len(TIME_S)))
    assert errors(on_host(host, samples, CYCLES), in_pywavelets(samples, CYCLES), CYCLES).max() < 0.02


@pytest.mark.parametrize(("load_peak", "tone_peak"), [(32_000, 5), (32_000, 500), (0, 32_767)])
def test_steady_tones_are_within_two_percent(host, load_peak, tone_peak):
    for tone_hz in [*np.geomspace(20, 11_990, 200), *range(120, 3000, 60)]:
        samples = counts(load(load_peak, 60) + load(tone_peak, tone_hz))
        assert errors(on_host(host, samples, LONGEST), in_pywavelets(samples, LONGEST), LONGEST).max() < 0.02


def test_a_steady_offset_leaves_no_detail_and_silence_leaves_nothing(host):
    energies = on_host(host, counts(np.repeat([-32768, 0], 1024)), [512] * 4)
    assert energies[1, :5].tolist() == [0] * 5
    assert energies[1, 5] == pytest.approx(512 * 32768**2 * 256, rel=0.005)
    assert energies[3].tolist() == [0] * 6


def test_bands_add_up_to_the_squared_samples(host):
    samples = counts(np.pad(np.random.default_rng(2).normal(0, 3000, 3584), (0, 512)))
    assert on_host(host, samples, [4096]).sum() / 256 == pytest.approx(np.sum(samples**2.0), rel=0.005)


OTHER_BANKS = [("db5", 2), ("sym4", 3)] + [
    pytest.param(*bank, marks=pytest.mark.slow)
    for bank in [("db4", 1), ("db4", 2), ("db4", 6), *((wavelet, 4) for wavelet in WAVELETS)]
]


@pytest.mark.parametrize(("wavelet", "levels"), OTHER_BANKS)
def test_other_banks(wavelet, levels):
    bank, sources = design_bank(wavelet, levels), bank_sources(wavelet, levels)
    library = host_bank(sources)
    samples, runs = hard_input(bank)
    expected = oracle.energies(bank, samples, runs)
    assert on_host(library, samples, runs, levels + 1).tolist() == expected
    for core in CORES:
        assert on_core(core_bank(sources, core, "zig"), samples, runs, levels + 1).tolist() == expected
    samples = counts(load(32_000, 60) + np.random.default_rng(3).normal(0, 5, len(TIME_S)))
    exact = in_pywavelets(samples, LONGEST, wavelet, levels)
    assert errors(on_host(library, samples, LONGEST, levels + 1), exact, LONGEST).max() < 0.02


@pytest.mark.parametrize(("wavelet", "levels"), [("db20", 2), ("bior2.2", 2), ("db4", 0), ("db4", 7)])
def test_refuses_a_bank_that_it_cannot_make(wavelet, levels):
    with pytest.raises(InputError, match="is not"):
        bank_sources(wavelet, levels)


@pytest.mark.parametrize("core", CORES)
def test_two_renamed_banks_share_one_file_and_need_no_library(core):
    sources = bank_sources()
    for name, text in bank_sources("sym4", 3).items():
        sources[name.replace("hif_", "arc_")] = text.replace("hif_", "arc_").replace("HIF_", "ARC_")
    sources = {name.replace(".c", ".inc"): text for name, text in sources.items()}
    sources["both.c"] = '#include "hif_bank.inc"\n#include "arc_bank.inc"\n'
    exports = [f"{prefix}_bank_{verb}" for prefix in ("hif", "arc") for verb in ("init", "push", "take")]
    symbols = build(sources, exports, core).symbols
    assert set(exports) <= set(symbols)
    assert not [name for name in symbols if "aeabi" in name or "mem" in name]


def test_header_is_valid_cpp(tmp_path):
    user = '#include "hif_bank.h"\nvoid start(hif_bank &b) { hif_bank_init(&b); *hif_bank_input(&b) = 1; }\n'
    write_sources(bank_sources() | {"user.cpp": user}, tmp_path)
    run_tool([zig(), "cc", "-Wall", "-Wextra", "-Werror", "-c", "user.cpp", "-o", "user.o"], tmp_path)
    assert b"hif_bank_init\0" in (tmp_path / "user.o").read_bytes()
