"""CMSIS-DSP, built at its best for an emulated core."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pywt

from bench.counting import build
from bench.sdist import unpacked
from hifrelay.codegen.compiler import run_tool
from hifrelay.codegen.toolchains import GCC
from hifrelay.hil.counting import Program

BANK_KERNELS = ("FilteringFunctions/arm_fir_decimate_fast_q15", "StatisticsFunctions/arm_power_q15")


@dataclass(frozen=True)
class PeerBuild:
    compiler: str
    flags: str
    specialised: bool = False  # the bank's kernels are inlined into their caller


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


def peer_source(name: str) -> str:
    return (Path(__file__).parent / "peers" / name).read_text()


def build_peer(
    sources: Mapping[str, str],
    exports: Sequence[str],
    core: str,
    peer: PeerBuild,
    kernels: Sequence[str] = (),
    flags: Sequence[str] = (),
) -> Program:
    """`kernels` are the library's files that `sources` need, beyond those of the wavelet bank."""
    cmsis = unpacked(
        "cmsisdsp",
        "cmsisdsp-1.9.5.tar.gz",
        "8bfde9226a715374b6e485f81361e49c3fce0d524c987333092d04df49d53942",
    )
    library = {
        f"{name}.c": (cmsis / "Source" / f"{name}.c").read_text()
        for name in (*kernels, *(() if peer.specialised else BANK_KERNELS))
    }
    libc = Path(run_tool([GCC, "-print-file-name=libc.a"], Path()).strip())
    db4 = pywt.Wavelet("db4")
    flags = [
        *flags,
        *peer.flags.split(),
        # Freestanding, each of its four-byte memcpy calls would be a real call.
        *("-fhosted", "-fbuiltin", "-isystem", str(libc.parents[1] / "include")),
        *(f"-I{cmsis / 'Include'}", f"-I{cmsis / 'Source'}", f"-DSPECIALISED={peer.specialised:d}"),
        *(f"-DLOW={_q15(db4.dec_lo)}", f"-DHIGH={_q15(db4.dec_hi)}"),
    ]
    sources = {**sources, **library, "cmsis_compiler.h": peer_source("cmsis_compiler.h")}
    return build(sources, exports, core, peer.compiler, flags, ["-lc"] if peer.compiler == "gcc" else [])
