"""The db4 five-level band-energy kernel beside CMSIS-DSP, in emulated instructions per sample."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from timeit import repeat

import numpy as np
import pywt

from bench.bank import ENTRY_POINTS, Samples, core_bank, errors, host_bank, in_pywavelets, on_core, on_host
from bench.bank_accuracy import RATE_HZ, accuracy_rows
from bench.counting import CORES, Program, build
from bench.row import Row
from bench.sdist import unpacked
from hifrelay.base.errors import CheckError
from hifrelay.codegen.compiler import run_tool
from hifrelay.codegen.toolchains import GCC
from hifrelay.codegen.wavelet import bank_sources

HALF_CYCLE = 192  # The relay takes the energies about this often.
PEER_BLOCK = 4096  # The peer gets cheaper with longer blocks, and takes once a block.
SAMPLES = 3 * PEER_BLOCK
PEER_DELAY = 31  # It keeps the first output of each pair where PyWavelets keeps the second.


@dataclass(frozen=True)
class PeerBuild:
    compiler: str
    flags: str
    specialised: bool = False


# The best on either core among gcc and zig, -O1 to -O3, unrolling, inlining and ARM_MATH_LOOPUNROLL.
PEER_BUILDS = (
    PeerBuild("gcc", "-O2 -DARM_MATH_LOOPUNROLL"),
    PeerBuild("gcc", "-O3 -DARM_MATH_LOOPUNROLL"),
    PeerBuild("zig", "-O2 -fno-unroll-loops"),
    PeerBuild("gcc", "-O3 -funroll-loops -DARM_MATH_LOOPUNROLL", specialised=True),
    PeerBuild("zig", "-O3 -mllvm -inline-threshold=100000", specialised=True),
)


def _q15(taps: list[float]) -> str:
    return ",".join(str(round(tap * 2**15 / 2**0.5)) for tap in reversed(taps))


def _peer(core: str, peer: PeerBuild) -> Program:
    cmsis = unpacked(
        "cmsisdsp",
        "cmsisdsp-1.9.5.tar.gz",
        "8bfde9226a715374b6e485f81361e49c3fce0d524c987333092d04df49d53942",
    )
    files = [Path(__file__).parent / "peers" / name for name in ("cmsis_bank.c", "cmsis_compiler.h")]
    if not peer.specialised:
        files += [
            cmsis / "Source/FilteringFunctions/arm_fir_decimate_fast_q15.c",
            cmsis / "Source/StatisticsFunctions/arm_power_q15.c",
        ]
    libc = Path(run_tool([GCC, "-print-file-name=libc.a"], Path()).strip())
    db4 = pywt.Wavelet("db4")
    flags = [
        *peer.flags.split(),
        # Freestanding, each of its four-byte memcpy calls would be a real call.
        *("-fhosted", "-fbuiltin", "-isystem", str(libc.parents[1] / "include")),
        *(f"-I{cmsis / 'Include'}", f"-I{cmsis / 'Source'}", f"-DSPECIALISED={peer.specialised:d}"),
        *(f"-DBLOCK={PEER_BLOCK}", f"-DLOW={_q15(db4.dec_lo)}", f"-DHIGH={_q15(db4.dec_hi)}"),
    ]
    sources = {file.name: file.read_text() for file in files}
    return build(sources, ENTRY_POINTS, core, peer.compiler, flags, ["-lc"] if peer.compiler == "gcc" else [])


def _load_with_noise(noise_rms: float, count: int = SAMPLES) -> Samples:
    load = 30_000 * np.sin(2 * np.pi * 60 * np.arange(count) / RATE_HZ)
    return np.rint(load + np.random.default_rng(0).normal(0, noise_rms, count)).astype(np.int16)


def _peer_error(program: Program, samples: Samples) -> float:
    runs = [PEER_BLOCK] * (len(samples) // PEER_BLOCK)
    exact = in_pywavelets(np.pad(samples, (PEER_DELAY, 0))[: len(samples)], runs)
    return errors(on_core(program, samples, runs, block=PEER_BLOCK), exact, runs).max()


def _instruction_rows(core: str, host: Path) -> Iterator[Row]:
    samples, runs = _load_with_noise(400), [HALF_CYCLE] * (SAMPLES // HALF_CYCLE)
    peers = {}
    for peer in PEER_BUILDS:
        program = _peer(core, peer)
        if _peer_error(program, samples) > 0.02:
            raise CheckError(f"CMSIS-DSP on {core} with {peer.flags} differs from PyWavelets")
        peers[peer] = program.instructions / SAMPLES
    for compiler in ("zig", "gcc"):
        program = core_bank(bank_sources(), core, compiler)
        if not np.array_equal(on_core(program, samples, runs), on_host(host, samples, runs)):
            raise CheckError(f"the bank on {core} with {compiler} differs from the host")
        for specialised in (False, True):
            best = min((peer for peer in peers if peer.specialised == specialised), key=peers.__getitem__)
            yield Row(
                f"{core}, {compiler}; CMSIS-DSP {'specialised' if specialised else 'library'}",
                program.instructions / SAMPLES,
                peers[best],
                "instructions/sample",
                f"emulated; equal to the host; {program.flash_bytes} B; peer {best.compiler} {best.flags}",
            )


def _error_row(host: Path) -> Row:
    samples, runs = _load_with_noise(4.5), [PEER_BLOCK] * (SAMPLES // PEER_BLOCK)
    ours = errors(on_host(host, samples, runs), in_pywavelets(samples, runs), runs).max()
    peer = _peer_error(_peer("cortex-m4", PEER_BUILDS[0]), samples)
    return Row(
        "largest error; CMSIS-DSP", 100 * ours, 100 * peer, "%", "4.5 counts rms on a 30,000-count load"
    )


def _host_row(host: Path) -> Row:
    runs = [HALF_CYCLE] * 5000
    samples = _load_with_noise(400, sum(runs))

    def ns_per_sample(job: Callable[[], object]) -> float:
        return 1e9 * min(repeat(job, timer=time.process_time, number=1, repeat=9)) / len(samples)

    ours = ns_per_sample(lambda: on_host(host, samples, runs))
    return Row("host; PyWavelets", ours, ns_per_sample(lambda: in_pywavelets(samples, runs)), "ns/sample")


def run() -> Iterator[Row]:
    host = host_bank(bank_sources())
    for core in CORES:
        yield from _instruction_rows(core, host)
    yield _host_row(host)
    yield _error_row(host)
    yield from accuracy_rows(host)
