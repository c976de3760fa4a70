"""Nodal analysis: from a netlist to x' = A x + B u, y = C x + D u for any position of its switches.

The states are inductor currents and capacitor voltages, which no switching changes, and then the meters'
anti-alias filters. The inputs are what devices apply to their ports.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np

from hifrelay.sim.circuit import (
    CAPACITOR_CORNER_RAD_S,
    INDUCTOR_CORNER_RAD_S,
    LEAKAGE_SIEMENS,
    Array,
    Circuit,
    Port,
    Probe,
    Switch,
    Terms,
    across,
)


class Network:
    """Outputs are what each port senses, then `probes`. The first `filtered` probes pass a low-pass filter."""

    def __init__(
        self,
        circuit: Circuit,
        ports: Sequence[Port],
        probes: Sequence[Probe],
        filtered: int,
        corner_hz: float,
    ) -> None:
        self._ports, self._probes, self._filtered = list(ports), probes, filtered
        self._corner_rad_s = 2 * math.pi * corner_hz
        charged = dict.fromkeys(node for part in circuit.capacitances.values() for node in part.nodes)
        names = [*charged, *(node for branch in circuit.branches.values() for node in branch.nodes)]
        names += [node for terms, _ in circuit.resistors for node in terms]
        names += [node for switch in circuit.switches for node in across(switch.start, switch.end)]
        self._index = {name: k for k, name in enumerate(dict.fromkeys(names))}
        nodes = len(self._index)
        paths = sum(len(branch.ohm) for branch in circuit.branches.values())
        self._charged, self._states = len(charged), paths + len(charged)

        self._incidence = np.zeros((paths, nodes))
        ohm, inverse_henry = np.zeros((2, paths, paths))
        rows, first = {}, 0
        for name, branch in circuit.branches.items():
            span = rows[name] = slice(first, first + len(branch.ohm))
            first = span.stop
            self._incidence[span, [self._index[node] for node in branch.nodes]] = branch.incidence
            ohm[span, span] = branch.ohm
            henry = branch.henry + branch.ohm / INDUCTOR_CORNER_RAD_S
            inverse_henry[span, span] = np.linalg.inv(henry) if len(henry) > 1 else 1 / henry
        farad = np.zeros((nodes, len(charged)))
        for part in circuit.capacitances.values():
            at = np.array([self._index[node] for node in part.nodes])
            farad[at[:, None], at] += part.farad

        self._shunt = self._rows([port.terms for port in ports])
        self._series = np.zeros((len(ports), paths))
        for k, port in enumerate(ports):
            if port.branch:
                self._series[k, rows[port.branch]] = port.weights

        # Matrices from here on act on the states and the inputs, side by side.
        self._slope = -inverse_henry @ np.hstack([ohm, np.zeros((paths, len(charged))), self._series.T])
        self._slope_per_volt = inverse_henry @ self._incidence
        self._injection = -self._incidence.T @ (
            np.eye(*self._slope.shape) + self._slope / INDUCTOR_CORNER_RAD_S
        )
        self._injection[:, paths : self._states] += CAPACITOR_CORNER_RAD_S * farad
        self._injection[:, self._states :] -= self._shunt.T
        self._siemens = self._incidence.T @ self._slope_per_volt / INDUCTOR_CORNER_RAD_S
        self._siemens[:, : len(charged)] += CAPACITOR_CORNER_RAD_S * farad
        self._siemens += LEAKAGE_SIEMENS * np.eye(nodes) + self._stamp(circuit.resistors)

    def _rows(self, sums: Sequence[Terms]) -> Array:
        rows = np.zeros((len(sums), len(self._index)))
        for row, terms in zip(rows, sums, strict=True):
            for node, weight in terms.items():
                row[self._index[node]] = weight
        return rows

    def _stamp(self, resistors: Sequence[tuple[Terms, float]]) -> Array:
        rows = self._rows([terms for terms, _ in resistors])
        return rows.T * [siemens for _, siemens in resistors] @ rows

    def state_space(self, closed: Collection[Switch]) -> tuple[Array, Array, Array, Array]:
        contacts = self._stamp([(across(switch.start, switch.end), 1 / switch.ohm) for switch in closed])
        volts = np.linalg.solve(self._siemens + contacts, self._injection)
        slope = self._slope + self._slope_per_volt @ volts
        paths, width = slope.shape
        amps = np.eye(paths, width) + slope / INDUCTOR_CORNER_RAD_S
        charging = CAPACITOR_CORNER_RAD_S * (volts[: self._charged] - np.eye(self._charged, width, paths))

        probed = np.zeros((len(self._probes), width))
        for row, probe in zip(probed, self._probes, strict=True):
            if isinstance(probe, Port):
                row[self._states + self._ports.index(probe)] = 1
            elif not isinstance(probe, Switch):
                row[:] = self._rows([probe])[0] @ volts
            elif probe in closed:
                row[:] = self._rows([across(probe.start, probe.end)])[0] @ volts / probe.ohm
        outputs = np.vstack([self._shunt @ volts + self._series @ amps, probed])
        return self._with_filters(np.vstack([slope, charging]), outputs)

    def _with_filters(self, rates: Array, outputs: Array) -> tuple[Array, Array, Array, Array]:
        """Append a second-order Butterworth filter for each metered output, so that it acts before sampling."""
        inner, corner = self._states, self._corner_rad_s
        total = inner + 2 * self._filtered
        a, b = np.zeros((total, total)), np.zeros((total, len(self._ports)))
        c, d = np.zeros((len(outputs), total)), outputs[:, inner:].copy()
        a[:inner, :inner], b[:inner], c[:, :inner] = rates[:, :inner], rates[:, inner:], outputs[:, :inner]
        for k in range(self._filtered):
            row, level, rate = len(self._ports) + k, inner + 2 * k, inner + 2 * k + 1
            a[rate], b[rate] = corner * c[row], corner * d[row]
            a[level, rate], a[rate, level], a[rate, rate] = corner, -corner, -math.sqrt(2) * corner
            c[row], d[row] = 0, 0
            c[row, level] = 1
        return a, b, c, d
