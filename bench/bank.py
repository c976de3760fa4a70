"""Runs a wavelet bank on this computer, on an emulated core, or in PyWavelets.

`runs` are the numbers of samples between takes. Each function gives a row of band energies for each run.
"""

import ctypes
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pywt
from numpy.typing import NDArray

from bench.counting import build
from hifrelay.codegen.compiler import WARNINGS, host_library
from hifrelay.codegen.wavelet.design import BLOCK, FRACTION_BITS
from hifrelay.hil.counting import Program

ENTRY_POINTS = ("bank_start", "bank_push", "bank_take")
Samples = NDArray[np.int16]
Energies = NDArray[np.uint64]


def _with_driver(sources: Mapping[str, str]) -> dict[str, str]:
    return {**sources, "bank_driver.c": Path(__file__).with_name("bank_driver.c").read_text()}


def host_bank(sources: Mapping[str, str], flags: Sequence[str] = ()) -> Path:
    return host_library(_with_driver(sources), flags)


def core_bank(sources: Mapping[str, str], core: str, compiler: str, flags: Sequence[str] = ()) -> Program:
    return build(_with_driver(sources), ENTRY_POINTS, core, compiler, [*WARNINGS, *flags])


def on_host(library: Path, samples: Samples, runs: Sequence[int], bands: int = 6) -> Energies:
    assert samples.dtype == np.int16 and samples.flags.c_contiguous and len(samples) == sum(runs)
    blocks = np.array(runs, np.int32) // BLOCK
    energies = np.empty((len(runs), bands), np.uint64)
    ctypes.CDLL(str(library)).bank_stream(samples.ctypes, blocks.ctypes, len(runs), energies.ctypes)
    return energies


def on_core(
    program: Program, samples: Samples, runs: Sequence[int], bands: int = 6, block: int = BLOCK
) -> Energies:
    """Leaves the cost of the pushes and takes in `program.instructions`."""
    input_address, energy_address = program.call("bank_start"), program.allocate(bytes(8 * bands))
    program.instructions = 0
    blocks = iter(samples.reshape(-1, block))
    rows = []
    for run in runs:
        for _ in range(run // block):
            program.write(input_address, next(blocks).tobytes())
            program.call("bank_push")
        program.call("bank_take", energy_address)
        rows.append(np.frombuffer(program.read(energy_address, 8 * bands), np.uint64))
    return np.array(rows)


def in_pywavelets(
    samples: Samples, runs: Sequence[int], wavelet: str = "db4", levels: int = 5
) -> NDArray[np.float64]:
    """Runs must not be empty."""
    starts = np.cumsum(runs) - runs
    bands = pywt.wavedec(samples.astype(float), wavelet, "zero", levels)[::-1]
    columns = [
        np.add.reduceat(band[: len(samples) // stride] ** 2, starts // stride)
        for band, stride in zip(bands, strides(levels), strict=True)
    ]
    return np.column_stack(columns) * 2**FRACTION_BITS


def strides(levels: int) -> list[int]:
    """Samples for each coefficient, band by band."""
    return [2 << level for level in range(levels)] + [1 << levels]


def errors(energies: Energies, exact: NDArray[np.float64], runs: Sequence[int]) -> NDArray[np.float64]:
    """Relative errors, wherever a band's coefficients are at least 4 counts rms."""
    coefficients = np.divide.outer(runs, strides(exact.shape[1] - 1))
    held = exact / 2**FRACTION_BITS / coefficients >= 4**2
    return np.abs(energies[held] / exact[held] - 1)
