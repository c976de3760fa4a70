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
    Array,
    Circuit,
    Port,
    Probe,
    Switch,
    Terms,
    across,
)
from hifrelay.sim.nodal import nodal_matrices


class Network:
    """Outputs are what each port senses, then `probes`. The first `filtered` probes are low-pass filtered."""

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
        sums = [port.terms for port in ports] + [probe for probe in probes if isinstance(probe, dict)]
        sums += [across(switch.start, switch.end) for switch in circuit.switches]
        nodal = nodal_matrices(circuit, ports, [node for terms in sums for node in terms])
        self._index, self._series, self._nodes = nodal.index, nodal.series, len(nodal.farad)
        self._charged = np.flatnonzero(nodal.farad.diagonal())
        paths, incidence = len(nodal.ohm), nodal.incidence
        self._states = paths + len(self._charged)
        self._shunt = self._rows([port.terms for port in ports])

        # Matrices from here on act on the states and the inputs, side by side.
        per_henry = np.linalg.inv(nodal.henry + nodal.ohm / INDUCTOR_CORNER_RAD_S)
        self._slope = -per_henry @ np.hstack(
            [nodal.ohm, np.zeros((paths, len(self._charged))), self._series.T]
        )
        self._slope_per_volt = per_henry @ incidence
        self._injection = -incidence.T @ (np.eye(*self._slope.shape) + self._slope / INDUCTOR_CORNER_RAD_S)
        self._injection[:, paths : self._states] += CAPACITOR_CORNER_RAD_S * nodal.farad[:, self._charged]
        self._injection[:, self._states :] -= self._shunt.T
        self._siemens = nodal.siemens + CAPACITOR_CORNER_RAD_S * nodal.farad
        self._siemens += incidence.T @ self._slope_per_volt / INDUCTOR_CORNER_RAD_S

    def _rows(self, sums: Sequence[Terms]) -> Array:
        rows = np.zeros((len(sums), self._nodes))
        for row, terms in zip(rows, sums, strict=True):
            for node, weight in terms.items():
                row[self._index[node]] = weight
        return rows

    def state_space(self, closed: Collection[Switch]) -> tuple[Array, Array, Array, Array]:
        contacts = self._rows([across(switch.start, switch.end) for switch in closed])
        siemens = self._siemens + contacts.T / [switch.ohm for switch in closed] @ contacts
        volts = np.linalg.solve(siemens, self._injection)
        slope = self._slope + self._slope_per_volt @ volts
        paths, width = slope.shape
        amps = np.eye(paths, width) + slope / INDUCTOR_CORNER_RAD_S
        charging = CAPACITOR_CORNER_RAD_S * (volts[self._charged] - np.eye(len(self._charged), width, paths))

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
        """Append a second-order Butterworth filter to each metered output, to act before sampling."""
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
