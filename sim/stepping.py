"""The compiled time loop, and the law of each device. They share a file, as numba's cache watches one.

Before each step a law reads what its ports last sensed and applied, moves its own state on, and leaves a
piecewise-linear characteristic on each port. The loop solves those together with the network.
Three-phase machines use power-invariant alpha-beta vectors, whose length is the line-to-line rms voltage.
"""

from functools import partial
from typing import Any

import numpy as np
from numba import njit

from hifrelay.base.jit import compiled
from hifrelay.sim.circuit import Array

# Laws before PRESCRIBED depend on the present voltage; the others need no solving.
VARYING_LOAD, DIODE_ARC, DYNAMIC_ARC, POWER_LAW, RESTRIKE, CORE, RECTIFIER, BRIDGE, MOTOR, GAP = range(10)
MAYR_ARC, CASSIE_ARC, CURVE = range(10, 13)
PRESCRIBED, INVERTER, GENERATOR = range(13, 16)

# applied = source + slope * sensed, steeper by slope_up above `up` and by slope_down below `down`
PORT = np.dtype(
    [
        (name, "f8")
        for name in ("sensed", "applied", "source", "slope", "slope_up", "up", "slope_down", "down")
    ]
)
_SETTINGS = (
    "ohm henry farad time_s volts amps exponent leakage knee_wb rotor_ohm mutual_henry inertia drag "
    "rated_rad_s var"
)
_MACHINE = (
    "xd xq xd1 x2 td1_s td2_s tq2_s droop governor_s exciter_s exciter_gain set_power set_field set_volts"
)
_STATE = "history latch polarity live siemens heat flux_wb link_v rad_s eq1 eq2 ed2 field power"
DEVICE = np.dtype(
    [(name, "i8") for name in ("law", "port", "ports", "signal")]
    + [(name, "f8") for name in f"{_SETTINGS} {_MACHINE} {_STATE}".split()]
    + [(name, "c16") for name in ("positive", "negative", "vector")]
)
SOLVED_A = 1e-4
MAX_SWEEPS = 60

Struct = Any  # one element of a PORT or DEVICE array
Structs = Any
_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
# Only `advance` may be called from Python: the rest have no entry point, which shortens the first run.
inner = njit(no_cpython_wrapper=True, **_OPTIONS)  # type: ignore[call-overload]


@inner
def _turn(angle: float) -> complex:
    """exp(j angle), to rounding error for the angle of one step."""
    square = angle * angle
    return complex(
        1 - square * (1 / 2 - square * (1 / 24 - square / 720)), angle * (1 - square * (1 / 6 - square / 120))
    )


@inner
def _square(vector: complex) -> float:
    return vector.real * vector.real + vector.imag * vector.imag


@inner
def _half_cycle(device: Struct, port: Struct, value: float) -> float:
    """`value` as it stood at the last voltage zero."""
    if port.sensed * device.polarity <= 0:
        device.polarity = 1.0 if port.sensed > 0 else -1.0
        device.latch = value
    return device.latch


@inner
def _diodes(port: Struct, siemens: float, volts: float, bias: float) -> None:
    port.slope_up = port.slope_down = siemens
    port.up, port.down = volts - bias, -volts - bias


@inner
def _varying_load(device: Struct, port: Struct, resistive: float, lagging: float, step_s: float) -> None:
    """A conductance, and another that is fed through a lag of `time_s`, as a series R-L is."""
    share = step_s / (2 * device.time_s + step_s)
    device.history += 2 * share * ((1 - share) * port.sensed - device.history)
    port.slope, port.source = resistive + lagging * share, lagging * device.history


@inner
def _dynamic_arc(device: Struct, port: Struct, earth_siemens: float, arc_v: float, step_s: float) -> None:
    """An arc column in series with the earth. Its conductance g relaxes over `time_s`.

    Kizilcay's g tends to |i| / (u + r |i|), Mayr's to i^2 / P, and Cassie's g^2 to (i / u)^2.
    """
    amps, share, siemens = abs(port.applied), step_s / (device.time_s + step_s), device.siemens
    cold = max(device.leakage * earth_siemens, 1e-12)  # the channel that lets it re-ignite
    if device.law == MAYR_ARC:  # P is what the cold channel dissipates at u
        siemens += (min(amps * amps / (cold * arc_v * arc_v), 1e4 * cold) - siemens) * share
    elif device.law == CASSIE_ARC:
        siemens = np.sqrt(siemens * siemens * (1 - share) + amps * amps / (arc_v * arc_v) * share)
    else:
        siemens += (amps / (arc_v + device.ohm * amps) - siemens) * share
    device.siemens = max(siemens, cold)
    port.slope = earth_siemens * device.siemens / (earth_siemens + device.siemens)


@inner
def _curve(device: Struct, port: Struct, siemens: float, step_s: float) -> None:
    """A conductance that rises from `leakage` as a power of voltage, levels off past `volts`, and lags."""
    rising = (abs(port.sensed) / device.volts + 1e-9) ** device.exponent
    device.heat += (rising / (1 + rising) - device.heat) * step_s / (device.time_s + step_s)
    port.slope = siemens * (device.leakage + device.heat)


@inner
def _power_law(device: Struct, port: Struct, siemens: float) -> None:
    """i = g v |v / volts| ^ (exponent - 1), by its tangent at the last voltage."""
    chord = siemens * (abs(port.sensed) / device.volts + 1e-9) ** (device.exponent - 1)
    port.slope, port.source = device.exponent * chord, (1 - device.exponent) * chord * port.sensed


@inner
def _restrike(device: Struct, port: Struct, strike_v: float, arc_v: float, step_s: float) -> None:
    """A gap that breaks down at `strike_v`, then burns through R and L until its current reaches zero."""
    inertia = device.henry / step_s
    _diodes(port, 0.0, arc_v, inertia * port.applied)
    if port.applied > 0 or (port.applied == 0 and port.sensed > strike_v):
        port.slope_up = 1 / (device.ohm + inertia)
    elif port.applied < 0 or port.sensed < -strike_v:
        port.slope_down = 1 / (device.ohm + inertia)
    if port.applied != 0:
        device.latch = 1e30  # one strike in a half cycle


@inner
def _gap(device: Struct, port: Struct, strike_v: float, arc_v: float, step_s: float) -> None:
    """On a series port: `ohm` until it breaks down, and then a voltage that falls to `arc_v` as it heats."""
    burning = max(abs(port.sensed) - 2 * strike_v / device.ohm, 0.0)  # leakage heats nothing
    device.heat += (burning / (burning + device.amps) - device.heat) * step_s / (device.time_s + step_s)
    hot_v = arc_v + max(strike_v - arc_v, 0.0) * (1 - device.heat) ** 2
    port.slope, port.slope_up, port.slope_down = device.ohm, -device.ohm, -device.ohm
    port.up, port.down = hot_v / device.ohm, -hot_v / device.ohm


@inner
def _core(device: Struct, port: Struct, live: float, step_s: float) -> None:
    """A winding that draws nothing below its knee flux, and has its air-core inductance above."""
    device.flux_wb += device.live * step_s * (port.sensed - device.ohm * port.applied)
    device.live = live
    siemens = live * step_s / (device.henry + step_s * device.ohm)
    _diodes(port, siemens, device.knee_wb / step_s, device.flux_wb / step_s)


@inner
def _rectifier(device: Struct, port: Struct, live: float, load_siemens: float, step_s: float) -> None:
    """A single-phase bridge behind R and L, feeding a capacitor and its load."""
    device.link_v += step_s * (abs(port.applied) - load_siemens * device.link_v) / device.farad
    inertia = device.henry / step_s
    _diodes(port, live / (device.ohm + inertia), device.link_v, inertia * port.applied)


@inner
def _bridge(device: Struct, ports: Structs, live: float, load_siemens: float, step_s: float) -> None:
    """A six-pulse bridge behind line reactors, on ports ab, bc and ca, feeding a capacitor and its load."""
    ab, bc, ca = ports[device.port], ports[device.port + 1], ports[device.port + 2]
    amps = (ab.applied - ca.applied, bc.applied - ab.applied, ca.applied - bc.applied)
    link_a = (abs(amps[0]) + abs(amps[1]) + abs(amps[2])) / 2
    device.link_v += step_s * (link_a - load_siemens * device.link_v) / device.farad
    inertia, rail = device.henry / step_s, device.link_v / 2
    push = (
        (ab.sensed - ca.sensed) / 3 + inertia * amps[0],
        (bc.sensed - ab.sensed) / 3 + inertia * amps[1],
        (ca.sensed - bc.sensed) / 3 + inertia * amps[2],
    )
    middle = (max(push[0], push[1], push[2]) + min(push[0], push[1], push[2])) / 2
    conducting = 0
    for phase in range(3):
        conducting += abs(push[phase] - middle) > rail
    for phase in range(3):
        port, other = ports[device.port + phase], (phase + 1) % 3
        here, there = push[phase] - middle, push[other] - middle
        port.slope = (
            live / ((device.ohm + inertia) * conducting) if min(abs(here), abs(there)) > rail else 0.0
        )
        rails = (rail if here > 0 else -rail) - (rail if there > 0 else -rail)
        port.source = port.slope * (inertia * (amps[phase] - amps[other]) - rails)


@inner
def _motor(device: Struct, alpha: Struct, beta: Struct, live: float, step_s: float) -> None:
    """An induction motor (inverse-gamma model; `vector` is the rotor flux) that drives a fan."""
    amps, flux = complex(alpha.applied, beta.applied), device.vector
    torque = (flux.conjugate() * amps).imag - device.drag * device.rad_s * abs(device.rad_s)
    device.rad_s += step_s * torque / device.inertia
    magnetising = flux * (1 / device.mutual_henry)
    device.vector = flux * _turn(device.rad_s * step_s) + step_s * device.rotor_ohm * (amps - magnetising)
    alpha.slope = beta.slope = live / (device.ohm + device.henry / step_s)
    source = (device.henry * amps - (device.vector - flux)) * (alpha.slope / step_s)
    alpha.source, beta.source = source.real, source.imag


@inner
def _track(device: Struct, sample: complex, step_s: float) -> complex:
    """Follow a vector's positive and negative sequences, with no steady ripple. Returns the error."""
    error = sample - device.positive - device.negative
    correction, turn = error * (step_s * device.rated_rad_s / 2), _turn(device.rad_s * step_s)
    device.positive = (device.positive + correction) * turn
    device.negative = (device.negative + correction) * turn.conjugate()
    return error


@inner
def _inverter(device: Struct, volts: complex, watts: float, step_s: float) -> complex:
    """An averaged grid-following inverter: positive-sequence current, limited to `amps`, after a lag."""
    error = _track(device, volts, step_s)
    square = max(_square(device.positive), 0.04 * device.volts * device.volts)
    device.rad_s += 3000 * step_s * (error * device.positive.conjugate()).imag / square
    device.rad_s = min(max(device.rad_s, 0.8 * device.rated_rad_s), 1.2 * device.rated_rad_s)
    power = complex(watts, -device.var)
    wanted = -power * device.positive * (1 / max(square, np.sqrt(_square(power) * square) / device.amps))
    device.vector *= _turn(device.rad_s * step_s)
    device.vector += (wanted - device.vector) * (step_s / (device.time_s + step_s))
    return device.vector


@inner
def _generator(device: Struct, amps_in: complex, step_s: float) -> complex:
    """The EMF behind subtransient reactance, with exciter and droop governor. `vector` is the q axis."""
    _track(device, -amps_in, step_s)
    device.vector *= _turn(device.rad_s * step_s)
    current = device.positive * device.vector.conjugate() * (1 / device.amps)
    iq, id_, speed = current.real, -current.imag, device.rad_s / device.rated_rad_s
    terminal = np.sqrt(_square(speed * (complex(device.eq2, -device.ed2) - 1j * device.x2 * current)))
    field = min(max(device.set_field + device.exciter_gain * (device.set_volts - terminal), 0.0), 6.0)
    power = min(max(device.set_power + (1 - speed) / device.droop, -0.1), max(1.1, device.set_power))
    torque = device.power / speed - device.eq2 * iq - device.ed2 * id_
    device.rad_s += step_s * device.rated_rad_s * torque / (2 * device.inertia)
    device.power += step_s * (power - device.power) / device.governor_s
    device.field += step_s * (field - device.field) / device.exciter_s
    device.eq1 += step_s * (device.field - device.eq1 - (device.xd - device.xd1) * id_) / device.td1_s
    device.eq2 += step_s * (device.eq1 - device.eq2 - (device.xd1 - device.x2) * id_) / device.td2_s
    device.ed2 += step_s * ((device.xq - device.x2) * iq - device.ed2) / device.tq2_s
    return complex(device.eq2, -device.ed2) * device.vector * (device.volts * speed)


@inner
def _apply_law(device: Struct, ports: Structs, signals: Array, n: int, step_s: float) -> None:
    law, row = device.law, device.signal
    port, last = ports[device.port], ports[device.port + device.ports - 1]
    if law == PRESCRIBED:
        for k in range(device.ports):
            ports[device.port + k].source = signals[row + k, n]
    elif law == VARYING_LOAD:
        _varying_load(device, port, signals[row, n], signals[row + 1, n], step_s)
    elif law == INVERTER:
        amps = _inverter(
            device, complex(port.sensed, last.sensed * (device.ports - 1)), signals[row, n], step_s
        )
        last.source = amps.imag
        port.source = amps.real
    elif law == GENERATOR:
        emf = _generator(device, complex(port.sensed, last.sensed), step_s)
        port.source, last.source = emf.real, emf.imag
    elif law == DIODE_ARC:
        burning = _half_cycle(device, port, signals[row, n])
        up, down = burning * signals[row + 1, n], burning * signals[row + 2, n]
        inertia = device.henry / step_s
        port.slope_up, port.slope_down = up / (1 + up * inertia), down / (1 + down * inertia)
        port.up = signals[row + 3, n] - inertia * port.applied
        port.down = -signals[row + 4, n] - inertia * port.applied
    elif law == CURVE:
        burning = _half_cycle(device, port, signals[row, n])
        _curve(device, port, burning * signals[row + 1 + (port.sensed < 0), n], step_s)
    elif law in (DYNAMIC_ARC, MAYR_ARC, CASSIE_ARC):
        siemens = _half_cycle(device, port, signals[row, n]) * signals[row + 1, n]
        _dynamic_arc(device, port, siemens, signals[row + 2 + (port.sensed < 0), n], step_s)
    elif law == POWER_LAW:
        _power_law(device, port, _half_cycle(device, port, signals[row, n]) * signals[row + 1, n])
    elif law == RESTRIKE:
        _restrike(device, port, _half_cycle(device, port, signals[row, n]), signals[row + 1, n], step_s)
    elif law == CORE:
        _core(device, port, signals[row, n], step_s)
    elif law == RECTIFIER:
        _rectifier(device, port, signals[row, n], signals[row + 1, n], step_s)
    elif law == BRIDGE:
        _bridge(device, ports, signals[row, n], signals[row + 1, n], step_s)
    elif law == MOTOR:
        _motor(device, port, last, signals[row, n], step_s)
    elif law == GAP:
        _gap(device, port, signals[row, n], signals[row + 1, n], step_s)


@njit(inline="always")
def _dot(matrix: Array, row: int, vector: Array) -> float:
    total = 0.0
    for k in range(len(vector)):
        total += matrix[row, k] * vector[k]
    return total


@inner
def _solve(ports: Structs, solved: int, read: Array, vector: Array, now: int) -> None:
    """Gauss-Seidel over the first `solved` ports, each solved exactly against its own impedance."""
    for k in range(solved):
        ports[k].sensed = _dot(read, k, vector)
    for _ in range(MAX_SWEEPS):
        largest = 0.0
        for k in range(solved):
            port, ohm = ports[k], -read[k, now + k]
            source, slope = port.source, port.slope
            unloaded = port.sensed + ohm * vector[now + k]
            if unloaded - ohm * source > port.up * (1 + ohm * slope):
                source, slope = source - port.slope_up * port.up, slope + port.slope_up
            elif unloaded - ohm * source < port.down * (1 + ohm * slope):
                source, slope = source - port.slope_down * port.down, slope + port.slope_down
            amps = (source + slope * unloaded) / (1 + ohm * slope)
            change = amps - vector[now + k]
            vector[now + k] = amps
            largest = max(largest, abs(change))
            for other in range(solved):
                ports[other].sensed += read[other, now + k] * change
        if solved == 1 or largest < SOLVED_A:
            break


@partial(compiled, **_OPTIONS)
def advance(
    turn: Array,
    drive: Array,
    read: Array,
    vector: Array,
    devices: Structs,
    ports: Structs,
    solved: int,
    sensing: int,
    signals: Array,
    probed: Array,
    watched: Any,
    first: int,
    stop: int,
    step_s: float,
) -> tuple[int, int]:
    """Fill `probed[:, first:stop]`, but return early at a current zero on a `watched` probe.

    Returns the next sample to fill, and the probe that reached zero or -1.
    """
    count, modes = drive.shape
    half, now = modes // 2, modes + count
    real, imaginary = vector[:half], vector[half:modes]
    keep_real, keep_imaginary, cross = turn[0, :half], turn[0, half:], turn[1, half:]
    for n in range(first, stop):
        for k in range(half):
            x, y = real[k], imaginary[k]
            real[k], imaginary[k] = keep_real[k] * x - cross[k] * y, keep_imaginary[k] * y + cross[k] * x
        for p in range(count):
            applied = ports[p].applied
            for k in range(modes):
                vector[k] += drive[p, k] * applied
        for d in range(len(devices)):
            _apply_law(devices[d], ports, signals, n, step_s)
        for p in range(count):
            port = ports[p]
            vector[now + p] = 2 * port.applied - vector[modes + p] if p < solved else port.source
            vector[modes + p] = port.applied
        if solved:
            _solve(ports, solved, read, vector, now)
        for p in range(count):
            ports[p].applied = vector[now + p]
        for p in range(solved, sensing):
            ports[p].sensed = _dot(read, p, vector)
        for k in range(len(probed)):
            probed[k, n] = _dot(read, count + k, vector)
        if n > 0:
            for k in watched:
                amps, before = probed[k, n], probed[k, n - 1]
                if amps * before <= 0 or amps * (3 * amps - before) <= 0:
                    return n + 1, k  # this sample is the nearest to zero
    return stop, -1
