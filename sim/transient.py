"""Runs a circuit through time from its steady state, operating its switches on the way."""

import math
from collections.abc import Sequence

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.sim import stepping
from hifrelay.sim.circuit import Array, Circuit, Probe, Start
from hifrelay.sim.modes import Modes
from hifrelay.sim.network import Network

MAX_ITERATIONS = 300
SETTLED = 1e-9


class Transient:
    """The first sample falls at `first_s`. The first `filtered` probes are filtered at `corner_hz`."""

    def __init__(
        self,
        circuit: Circuit,
        probes: Sequence[Probe],
        frequency_hz: float,
        step_s: float,
        first_s: float = 0.0,
        filtered: int = 0,
        corner_hz: float = 0.0,
    ) -> None:
        self._step_s, self._first_s, self._done, self._wanted = step_s, first_s, 0, len(probes)
        self._devices = sorted(circuit.devices, key=lambda d: (d.law == stepping.PRESCRIBED, d.law))
        ports = [port for device in self._devices for port in device.ports]
        self._solved = sum(len(d.ports) for d in self._devices if d.law < stepping.PRESCRIBED)
        self._sensing = sum(len(d.ports) for d in self._devices if d.law != stepping.PRESCRIBED)
        self._to_close = [switch for switch in circuit.switches if switch.closes_s >= first_s]
        self._closed = [switch for switch in circuit.switches if switch not in self._to_close]
        self._to_open = [switch for switch in circuit.switches if switch.opens_s < math.inf]
        self._probes = [*probes, *self._to_open]
        self._rows = {switch: len(probes) + k for k, switch in enumerate(self._to_open)}
        self._network = Network(circuit, ports, self._probes, filtered, corner_hz)
        self._modes = Modes(*self._network.state_space(self._closed), step_s)
        self._ports = np.zeros(len(ports), stepping.PORT)
        self._laws = np.zeros(len(self._devices), stepping.DEVICE)
        self._settle(Start(first_s - step_s, 2 * math.pi * frequency_hz, step_s))

    def _settle(self, start: Start) -> None:
        """Find the phasors on which the devices and the stepped network agree, and start from them."""
        states, outputs = self._modes.response(start.rad_s * start.step_s)
        edges = np.cumsum([0, *(len(device.ports) for device in self._devices)])
        owned = [(device, slice(*edges[k : k + 2])) for k, device in enumerate(self._devices)]
        applied = np.zeros(len(self._ports), complex)
        for _ in range(MAX_ITERATIONS):
            sensed, before = outputs[: len(applied)] @ applied, applied
            applied = np.concatenate([device.steady(sensed[own], start) for device, own in owned])
            if np.abs(applied - before).max() <= SETTLED * np.abs(applied).max():
                break
        else:
            raise InputError("the feeder has no steady state at this load and generation")
        self._ports["sensed"], self._ports["applied"] = sensed.real, applied.real
        for law, (device, own) in zip(self._laws, owned, strict=True):
            law["law"], law["port"], law["ports"] = device.law, own.start, len(device.ports)
            for name, value in (device.settings | device.state(sensed[own], applied[own], start)).items():
                law[name] = value
        self.phasors = (outputs @ applied)[len(applied) :][: self._wanted]  # peak, one step before the start
        self._vector = self._modes.enter((states @ applied).real, applied.real)

    def _sample_at(self, time_s: float) -> int:
        return round((time_s - self._first_s) / self._step_s) - self._done

    def _signals(self, count: int) -> Array:
        time_s = self._first_s + np.arange(self._done, self._done + count) * self._step_s
        rows: list[Array | float] = []
        for law, device in zip(self._laws, self._devices, strict=True):
            law["signal"] = len(rows)
            rows += device.signals(time_s)
        table = np.empty((len(rows), count))
        for row, values in zip(table, rows, strict=True):
            row[:] = values
        return table

    def advance(self, count: int) -> Array:
        """The next `count` samples, a row for each probe."""
        signals, probed, filled = self._signals(count), np.empty((len(self._probes), count)), 0
        while filled < count:
            parting = [s for s in self._to_open if self._sample_at(s.opens_s) < filled and s in self._closed]
            times = [s.closes_s for s in self._to_close] + [s.opens_s for s in self._to_open]
            stop = min([count, *(at + 1 for at in map(self._sample_at, times) if at >= filled)])
            filled, zero = stepping.advance(
                self._modes.turn,
                self._modes.drive,
                self._modes.read,
                self._vector,
                self._laws,
                self._ports,
                self._solved,
                self._sensing,
                signals,
                probed,
                np.array([self._rows[switch] for switch in parting], np.int64),
                filled,
                stop,
                self._step_s,
            )
            closing = [s for s in self._to_close if self._sample_at(s.closes_s) < filled]
            opening = [s for s in parting if self._rows[s] == zero]
            if closing or opening:
                self._to_close = [s for s in self._to_close if s not in closing]
                self._to_open = [s for s in self._to_open if s not in opening]
                self._closed = [s for s in self._closed if s not in opening] + closing
                state = self._modes.leave(self._vector)
                self._modes = Modes(*self._network.state_space(self._closed), self._step_s)
                self._vector = self._modes.enter(*state)
        self._done += count
        return probed[: self._wanted]
