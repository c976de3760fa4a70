"""What interrupts a conductor: a series arc, switch contacts and a triac. Each is an EMF in its branch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.random import Generator

from hifrelay.sim import signals, stepping
from hifrelay.sim.circuit import Array, Device, Port, Signal
from hifrelay.sim.span import Span, span

Electrodes = Literal["drawn", "carbonised", "steady"]
TEST_ARCS: tuple[Electrodes, ...] = ("drawn", "carbonised")
OPEN_V = 3000.0  # more than any supply can break down
OPEN_OHM = 1e6
CONTACT_ARC_V = 13.0  # the least at which an arc burns between metals
NOISE_STEP_S = 1e-5


@dataclass(frozen=True)
class ArcRanges:
    burning_v: Span
    strike_excess_v: Span  # by which re-ignition exceeds the burning voltage
    misfires: Span  # the share of half cycles in which it stays out
    leak_ohm: Span | None = None  # of carbon, or of gas that is still hot, while it is out
    unrest: Span | None = None  # scales all that is random in it


# The two test arcs of IEC 62606: a carbon rod drawn from a copper one, and a carbonised cable.
# A steady arc is a short, hot one, which hardly changes from cycle to cycle. The ranges are ours.
ARCS: dict[Electrodes, ArcRanges] = {
    "drawn": ArcRanges(span(15, 40), span(10, 90), span(0, 0.01)),
    "carbonised": ArcRanges(span(25, 60), span(30, 150), span(0, 0.04), span(2e4, 1e6, log=True)),
    "steady": ArcRanges(
        span(18, 55), span(0, 30), span(0), span(100, 1e4, log=True), span(0.03, 0.7, log=True)
    ),
}


def _gap(
    branch: str,
    volts: Callable[[Array], Sequence[Array | float]],
    amps: float,
    time_s: float,
    ohm: float = OPEN_OHM,
) -> Device:
    """`volts` gives the striking and burning voltages. The gap is hot above `amps`, and lags by `time_s`."""
    settings: dict[str, complex] = {"ohm": ohm, "amps": amps, "time_s": time_s}
    return Device(stepping.GAP, [Port(branch=branch, weights=[1.0])], settings, volts)


def series_arc(
    rng: Generator, branch: str, electrodes: Electrodes, start_s: float, end_s: float, half_cycle_s: float
) -> Device:
    """The square wave with noise on it that an arc is, with a re-ignition peak after each current zero."""
    ranges, halves = ARCS[electrodes], int((end_s - start_s) / half_cycle_s) + 2
    burning_v, excess_v = ranges.burning_v.draw(rng), ranges.strike_excess_v.draw(rng)
    unrest = ranges.unrest.draw(rng) if ranges.unrest else 1
    excesses_v = excess_v * np.exp(unrest * rng.uniform(0.1, 0.35) * rng.standard_normal(halves))
    excesses_v[rng.random(halves) < ranges.misfires.draw(rng)] = OPEN_V
    excess = signals.held(excesses_v, start_s, half_cycle_s)

    # Its length wanders over cycles, its roots jump within a millisecond or so, and its column hisses.
    steps = int((end_s - start_s) / NOISE_STEP_S) + 2
    wobble = np.zeros(steps)
    for depth, memory_s in (
        (span(0.04, 0.2), span(0.005, 0.05)),
        (span(0.02, 0.12), span(2e-4, 2e-3)),
        (span(0.01, 0.1), span(1e-5, 5e-5)),
    ):
        wobble += depth.draw(rng) * signals.drift(rng, steps, memory_s.draw(rng) / NOISE_STEP_S)
    column = signals.held(burning_v * np.exp(unrest * wobble), start_s, NOISE_STEP_S)

    def volts(time_s: Array) -> list[Array]:
        parted, column_v = time_s >= start_s, column(time_s)
        return [parted * (column_v + excess(time_s)), parted * column_v]

    leak_ohm = ranges.leak_ohm.draw(rng) if ranges.leak_ohm else OPEN_OHM
    return _gap(
        branch, volts, span(0.03, 0.5, log=True).draw(rng), span(1e-5, 1e-4, log=True).draw(rng), leak_ohm
    )


def bouncing_contact(rng: Generator, branch: str, closes_s: float) -> Device:
    """Contacts that have just met, and part again up to four times in the next few milliseconds."""
    edges_s = closes_s + np.cumsum(rng.uniform(5e-5, 1e-3, 2 * rng.integers(5)))

    def volts(time_s: Array) -> list[Array]:
        apart = np.searchsorted(edges_s, time_s) % 2
        return [330.0 * apart, CONTACT_ARC_V * apart]

    return _gap(branch, volts, 0.1, 2e-5)


def parting_contact(rng: Generator, branch: str, opens_s: float, parted_s: float) -> Device:
    """Contacts that draw an arc as they open. A slow switch may strike again after the first current zero."""
    times_s = [opens_s, opens_s + 1e-5, parted_s]
    strike = signals.through(times_s, [0, 50, OPEN_V])
    arc = signals.through(times_s, [0, CONTACT_ARC_V, rng.uniform(30, 120)])
    return _gap(branch, lambda time_s: [strike(time_s), arc(time_s)], 0.05, 2e-5)


def triac(branch: str, gated: Signal) -> Device:
    """Conducts while `gated`, and then until its current reaches zero."""
    return _gap(branch, lambda time_s: [OPEN_V * (1 - gated(time_s)), 1.0], 0.003, 5e-6)
