"""The db4 five-level band-energy kernel beside CMSIS-DSP, in emulated instructions per sample."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from bench.bank import ENTRY_POINTS, Samples, core_bank, errors, host_bank, in_pywavelets, on_core, on_host
from bench.bank_accuracy import RATE_HZ, accuracy_rows
from bench.cmsis import PEER_BUILDS, PeerBuild, build_peer, peer_source
from bench.row import Row
from bench.timing import cpu_s
from hifrelay.base.errors import CheckError
from hifrelay.codegen.wavelet import bank_sources
from hifrelay.hil.counting import CORES, Program

HALF_CYCLE = 192  # The relay takes the energies about this often.
PEER_BLOCK = 4096  # The peer gets cheaper with longer blocks, and takes once a block.
SAMPLES = 3 * PEER_BLOCK
PEER_DELAY = 31  # It keeps the first output of each pair where PyWavelets keeps the second.


def _peer(core: str, peer: PeerBuild) -> Program:
    sources = {"cmsis_bank.c": peer_source("cmsis_bank.c")}
    return build_peer(sources, ENTRY_POINTS, core, peer, flags=[f"-DBLOCK={PEER_BLOCK}"])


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
        return 1e9 * cpu_s(job, 9) / len(samples)

    ours = ns_per_sample(lambda: on_host(host, samples, runs))
    return Row("host; PyWavelets", ours, ns_per_sample(lambda: in_pywavelets(samples, runs)), "ns/sample")


def run() -> Iterator[Row]:
    host = host_bank(bank_sources())
    for core in CORES:
        yield from _instruction_rows(core, host)
    yield _host_row(host)
    yield _error_row(host)
    yield from accuracy_rows(host)
