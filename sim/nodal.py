"""A netlist's fixed linear part as matrices, and their reduction when the feeder is large."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.jit import compiled
from hifrelay.sim.circuit import (
    CAPACITOR_CORNER_RAD_S,
    INDUCTOR_CORNER_RAD_S,
    LEAKAGE_SIEMENS,
    Array,
    Circuit,
    Port,
)

REDUCE_ABOVE_STATES = 200
MATCHED_HZ = (10, 55, 300, 1000, 2500, 5000, 10_000)
NEGLIGIBLE = 1e-6  # of a response's size

Matrix = Any  # dense, or sparse while it is large
Block = tuple[Sequence[int], Sequence[int], Array]  # rows, columns, values


@dataclass(frozen=True)
class Nodal:
    """Matrices over path currents and node voltages. Once reduced, most are mixtures of the real ones."""

    index: dict[str, int]  # of every node that was asked for by name
    incidence: Matrix  # paths by nodes
    ohm: Matrix
    henry: Matrix
    farad: Matrix
    siemens: Matrix
    series: Array  # ports by paths: where each port's EMF acts


@compiled
def _spread(rows: NDArray, columns: NDArray, shapes: NDArray, count: int) -> NDArray:
    """The row and column of every value, for blocks whose rows, columns and values are laid end to end."""
    places, row, column, done = np.empty((2, count), np.int64), 0, 0, 0
    for block in range(len(shapes)):
        height, width = shapes[block, 0], shapes[block, 1]
        for k in range(height * width):
            places[0, done + k], places[1, done + k] = rows[row + k // width], columns[column + k % width]
        row, column, done = row + height, column + width, done + height * width
    return places


def _assemble(blocks: Sequence[Block], shape: tuple[int, int], sparse: bool) -> Matrix:
    rows, columns = (np.array([k for block in blocks for k in block[side]], np.int64) for side in (0, 1))
    values = np.concatenate([np.zeros(0), *(block[2].ravel() for block in blocks)])
    shapes = np.array([block[2].shape for block in blocks], np.int64).reshape(-1, 2)
    row, column = _spread(rows, columns, shapes, len(values))
    if not sparse:
        return np.bincount(row * shape[1] + column, values, shape[0] * shape[1]).reshape(shape)
    from scipy.sparse import csr_array

    return csr_array((values, (row, column)), shape)


def nodal_matrices(circuit: Circuit, ports: Sequence[Port], named: Sequence[str]) -> Nodal:
    """`named` lists the nodes that switches, ports and probes touch."""
    charged = {node for part in circuit.capacitances.values() for node in part.nodes}
    nodes = [*named, *(node for branch in circuit.branches.values() for node in branch.nodes)]
    nodes += [node for part in circuit.capacitances.values() for node in part.nodes]
    nodes += [node for terms, _ in circuit.resistors for node in terms]
    index = {name: k for k, name in enumerate(dict.fromkeys(nodes))}
    paths: dict[str, range] = {}
    count = 0
    for name, branch in circuit.branches.items():
        paths[name] = range(count, count + len(branch.ohm))
        count += len(branch.ohm)
    series = np.zeros((len(ports), count))
    for row, port in zip(series, ports, strict=True):
        if port.branch:
            row[paths[port.branch]] = port.weights

    def at(names: Any) -> list[int]:
        return [index[name] for name in names]

    large, size, branches = count + len(charged) > REDUCE_ABOVE_STATES, len(index), circuit.branches.items()
    unit = np.array([[1.0, -1.0], [-1.0, 1.0]])
    resistors = [(at(t), at(t), siemens * unit[: len(t), : len(t)]) for t, siemens in circuit.resistors]
    leak = np.array([[LEAKAGE_SIEMENS]])
    whole = Nodal(
        index,
        _assemble([(paths[name], at(b.nodes), b.incidence) for name, b in branches], (count, size), large),
        _assemble([(paths[name], paths[name], b.ohm) for name, b in branches], (count, count), large),
        _assemble([(paths[name], paths[name], b.henry) for name, b in branches], (count, count), large),
        _assemble(
            [(at(c.nodes), at(c.nodes), c.farad) for c in circuit.capacitances.values()], (size, size), large
        ),
        _assemble([*resistors, *(((k,), (k,), leak) for k in range(size))], (size, size), large),
        series,
    )
    return _reduced(whole, len(set(named))) if large else whole


def _basis(responses: list[NDArray]) -> Array:
    """Orthonormal columns that span these responses' real and imaginary parts."""
    joined = np.hstack(responses)
    joined /= np.linalg.norm(joined, axis=0) + 1e-300
    parts = joined.view(float)
    strengths, mixes = np.linalg.eigh(parts.T @ parts)
    kept = strengths > NEGLIGIBLE**2
    return np.linalg.qr(parts @ (mixes[:, kept] / np.sqrt(strengths[kept])))[0]


def _reduced(whole: Nodal, kept: int) -> Nodal:
    """A small passive network that behaves like the whole at its first `kept` nodes and its sources.

    The whole is solved at each of MATCHED_HZ with one of those driven at a time, and its currents and other
    voltages are then confined to what the solutions span (a structure-preserving rational Krylov projection).
    """
    from scipy.sparse import block_array
    from scipy.sparse.linalg import splu

    count, inner = whole.incidence.shape[0], slice(kept, None)
    emfs = whole.series[whole.series.any(axis=1)].T
    currents, voltages = [], []
    for hertz in MATCHED_HZ:
        s = 2j * math.pi * hertz
        ohm = whole.ohm + whole.henry * (s / (1 + s / INDUCTOR_CORNER_RAD_S))
        siemens = whole.siemens + whole.farad * (s / (1 + s / CAPACITOR_CORNER_RAD_S))
        joins = whole.incidence[:, inner]
        system = block_array([[ohm, -joins], [joins.T, siemens[inner, inner]]], format="csc")
        by_node = np.vstack([whole.incidence[:, :kept].toarray(), -siemens[inner, :kept].toarray()])
        by_emf = np.pad(emfs, ((0, len(by_node) - count), (0, 0)))
        solution = np.ascontiguousarray(splu(system).solve(np.hstack([by_node, by_emf])))
        currents.append(solution[:count])
        voltages.append(solution[count:])
    paths, others = _basis(currents), _basis(voltages)
    nodes = np.block(
        [[np.eye(kept), np.zeros((kept, others.shape[1]))], [np.zeros((len(others), kept)), others]]
    )
    return Nodal(
        {name: k for name, k in whole.index.items() if k < kept},
        paths.T @ (whole.incidence @ nodes),
        paths.T @ (whole.ohm @ paths),
        paths.T @ (whole.henry @ paths),
        nodes.T @ (whole.farad @ nodes),
        nodes.T @ (whole.siemens @ nodes),
        whole.series @ paths,
    )
