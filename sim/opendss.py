"""Reads a feeder through OpenDSS, which parses the file, solves its load flow and sets its regulator taps.

Passive elements come from OpenDSS's own admittance matrices, so line geometries, transformer connections,
earthing and taps mean exactly what they mean there.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from hifrelay.base.errors import InputError
from hifrelay.sim.circuit import EARTH, Array, Phasors, across
from hifrelay.sim.feeder import Feeder, Infeed, Link, Load, Machine, Shunt, Supply

MAX_FILE_BYTES = 1 << 26
MAX_NODES = 30_000
MAX_GENERATION = 64  # inverters and generators; each is solved at every step
LOAD_FLOW_ERROR = 1e-3  # a share of a load's apparent power, by which its real power may come out negative
MIN_LINE_OHM = 1e-5  # an OpenDSS switch can be too small to solve beside a leakage conductance
# These carry no current. Controls have acted in the load flow, and stay as they are during a record.
OBSERVERS = {
    *("energymeter", "monitor", "sensor", "fuse", "relay", "recloser", "swtcontrol"),
    *("regcontrol", "capcontrol", "invcontrol", "expcontrol", "storagecontroller", "gendispatcher"),
}
ACTIVE = {"vsource", "load", "generator", "pvsystem", "storage"}
Engine = Any


def solve_file(path: Path) -> Engine:
    """A private OpenDSS engine that holds the file's solved load flow."""
    import opendssdirect

    if not path.is_file():
        raise InputError(f"{path}: no such feeder file")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the 64 MiB limit for a feeder file")
    opendssdirect.Basic.AllowChangeDir(False)
    engine = opendssdirect.NewContext()
    engine.Basic.AllowEditor(False)
    engine.Basic.AllowDOScmd(False)
    with tempfile.TemporaryDirectory() as reports:  # where the file's own Show and Export commands write
        try:
            engine.Basic.DataPath(reports)
            engine.Text.Command(f"Redirect {_quoted(path.absolute())}")
            if not engine.Basic.NumCircuits():
                raise InputError(f"{path}: defines no circuit; give the master file, with its `New Circuit`")
            engine.Text.Commands(["Set Mode=Snapshot MaxIterations=100", "Solve"])
        except opendssdirect.DSSException as error:
            raise InputError(f"{path}: OpenDSS: {' '.join(str(error.args[-1]).split())}") from None
    if not engine.Solution.Converged():
        raise InputError(f"{path}: the OpenDSS load flow does not converge")
    return engine


def _quoted(path: Path) -> str:
    """OpenDSS has no escapes, but it has five kinds of quotes."""
    for opening, closing in ('""', "''", "()", "[]", "{}"):
        if closing not in str(path):
            return f"{opening}{path}{closing}"
    raise InputError(f"{path}: OpenDSS cannot open a path that holds every kind of quote and bracket")


def read_feeder(path: Path) -> Feeder:
    try:
        return _read_circuit(solve_file(path), path)
    except UnicodeDecodeError as error:
        name = error.object.decode(errors="replace")[:200]
        raise InputError(f"{path}: {name!r} is not UTF-8; save the feeder's files as UTF-8") from None


def _read_circuit(engine: Engine, path: Path) -> Feeder:
    if (line_hz := engine.Solution.Frequency()) not in (50, 60):
        raise InputError(f"{path}: is solved at {line_hz:g} Hz, and a feeder must run at 50 or 60 Hz")
    names = engine.Circuit.AllNodeNames()
    if len(names) > MAX_NODES:
        raise InputError(
            f"{path}: has {len(names)} nodes, past the limit of {MAX_NODES}; "
            "lump it with OpenDSS's Reduce command"
        )
    volts = dict(zip(names, map(complex, _complex(engine.Circuit.AllBusVolts())), strict=True))
    feeder = Feeder(line_hz, volts, {}, [], [], [], [], [])
    elements = [name.lower() for name in engine.Circuit.AllElementNames()]
    windings = dict.fromkeys(name for name in elements if name.startswith(("transformer.", "autotrans.")))
    wires = [EARTH, *(node.lower() for node in engine.Circuit.YNodeOrder())]
    for name in elements:
        if name not in windings:
            _read_element(engine, feeder, name, path, wires)
    for name in windings:  # without the tiny reactance by which OpenDSS stops a winding from floating
        engine.Text.Command(f"Edit {name} ppm_antifloat=0")
    engine.Solution.BuildYMatrix(1, False)
    for name in windings:
        _read_element(engine, feeder, name, path, wires)
    if (count := len(feeder.infeeds) + len(feeder.machines)) > MAX_GENERATION:
        raise InputError(
            f"{path}: has {count} inverters and generators, past the limit of {MAX_GENERATION}; "
            "merge neighbours"
        )
    return feeder


def _complex(pairs: list[float]) -> Phasors:
    return np.array(pairs, float).view(complex)


class _Element:
    """The active OpenDSS element. `wires` names the circuit's nodes by OpenDSS's own numbers."""

    def __init__(self, engine: Engine, name: str, path: Path, wires: list[str]) -> None:
        self._engine, self._path, self.name = engine, path, name
        element = engine.CktElement
        self.buses = tuple(bus.partition(".")[0].lower() for bus in element.BusNames())
        self.phases, self.width = element.NumPhases(), element.NumConductors()
        self.conductors = [wires[number] for number in element.NodeRef()]
        self.nodes = tuple(dict.fromkeys(node for node in self.conductors if node != EARTH))
        self.wiring = np.array([[float(wire == node) for node in self.nodes] for wire in self.conductors])
        self.siemens = _complex(element.YPrim()).reshape(len(self.conductors), -1)

    def text(self, field: str) -> str:
        return self._engine.Properties.Value(field).lower()

    def number(self, field: str) -> float:
        return float(self.text(field))

    def positive(self, field: str) -> float:
        if (value := self.number(field)) <= 0:
            raise self.refuse(f"its {field} must be above zero")
        return value

    @property
    def delta(self) -> bool:
        return self.text("conn") in ("delta", "ll")

    @property
    def amps(self) -> Phasors:
        return _complex(self._engine.CktElement.Currents())

    @property
    def drawn_va(self) -> complex:
        return 1e3 * complex(_complex(self._engine.CktElement.Powers()).sum())

    def refuse(self, reason: str) -> InputError:
        return InputError(f"{self._path}: {self.name}: cannot be simulated: {reason}")

    def link(self, incidence: Array, ohm: Phasors) -> Link:
        if min(np.linalg.eigvalsh(part).min() for part in (ohm.real, ohm.imag)) < -1e-6 * np.abs(ohm).max():
            raise self.refuse("its resistance or reactance is negative")
        return Link(self.name, self.buses, self.nodes, incidence, ohm)


def _read_element(engine: Engine, feeder: Feeder, name: str, path: Path, wires: list[str]) -> None:
    kind = name.partition(".")[0]
    engine.Circuit.SetActiveElement(name)
    if kind in OBSERVERS or not engine.CktElement.Enabled():
        return
    element = _Element(engine, name, path, wires)
    if kind not in READERS:
        raise element.refuse(f"there is no transient model for the class {kind}; disable or replace it")
    if kind in ACTIVE and engine.CktElement.IsOpen(1, 0):  # OpenDSS still reports a current for these
        if all(engine.CktElement.IsOpen(1, phase + 1) for phase in range(element.phases)):
            return
        raise element.refuse("only some of its phases are open; open a line that feeds it instead")
    READERS[kind](element, feeder)


def _read_windings(element: _Element, feeder: Feeder) -> None:
    """Any R-L element: its paths are a basis of the voltages that drive current through it."""
    siemens = element.wiring.T @ element.siemens @ element.wiring
    _, strengths, basis = np.linalg.svd(np.vstack([siemens.real, siemens.imag]))
    paths = basis[strengths > max(1e-11 * strengths[0], 1e-11)]
    if len(paths):
        feeder.links[element.name] = element.link(paths, np.linalg.inv(paths @ siemens @ paths.T))


def _read_line(element: _Element, feeder: Feeder) -> None:
    width = element.width
    series = -element.siemens[:width, width:]
    charging = (element.siemens - np.kron([[1, -1], [-1, 1]], series)).imag
    whole = np.abs(series.diagonal()) > 1e-9  # false for an opened conductor
    if whole.any():
        ohm = np.linalg.inv(series[np.ix_(whole, whole)])
        ohm += np.diag(np.maximum(MIN_LINE_OHM - np.abs(ohm.diagonal()), 0))
        feeder.links[element.name] = element.link(
            (element.wiring[:width] - element.wiring[width:])[whole], ohm
        )
    if np.abs(charging).max() > 1e-12 * np.abs(series).max():
        _add_shunt(element, feeder, charging)


def _add_shunt(element: _Element, feeder: Feeder, siemens: Array) -> None:
    nodal = element.wiring.T @ siemens @ element.wiring
    used = nodal.diagonal() > 1e-11
    if used.any():
        nodes = tuple(node for node, keep in zip(element.nodes, used, strict=True) if keep)
        feeder.shunts.append(Shunt(element.name, nodes, nodal[np.ix_(used, used)]))


def _read_capacitor(element: _Element, feeder: Feeder) -> None:
    if any(
        float(value)
        for field in ("r", "xl")
        for value in element.text(field).strip("[] ").replace(",", " ").split()
    ):
        raise element.refuse("give its series R and XL as a Reactor of their own")
    _add_shunt(element, feeder, element.siemens.imag)


def _read_source(element: _Element, feeder: Feeder) -> None:
    width = element.width
    incidence = element.wiring[:width] - element.wiring[width:]
    ohm = np.linalg.inv(element.siemens[:width, :width])
    feeder.links[element.name] = element.link(incidence, ohm)
    emf_v = incidence @ [feeder.volts[node] for node in element.nodes] - ohm @ element.amps[:width]
    feeder.supplies.append(Supply(element.name, element.buses[0], emf_v))


def _read_load(element: _Element, feeder: Feeder) -> None:
    wires, delta = element.conductors, element.delta
    for phase in range(element.phases):
        start, end = wires[phase], wires[(phase + 1) % len(wires) if delta else -1]
        volts = feeder.volts.get(start, 0) - feeder.volts.get(end, 0)
        power = (
            element.drawn_va / element.phases if delta else volts * complex(element.amps[phase]).conjugate()
        )
        if power.real < -LOAD_FLOW_ERROR * abs(power):
            raise element.refuse("it has negative power; make it a PVSystem or Generator")
        if volts and power:
            power = complex(max(power.real, 0), power.imag)
            start, end = (end, start) if start == EARTH else (start, end)
            feeder.loads.append(Load(start, end, power.conjugate() / abs(volts) ** 2, power))


def _read_generator(element: _Element, feeder: Feeder) -> None:
    if element.number("model") == 7:  # OpenDSS's current-limited model, which stands for an inverter
        _read_inverter(element, feeder)
        return
    if element.phases != 3:
        raise element.refuse("a generator must have three phases")
    feeder.machines.append(
        Machine(
            element.name,
            element.nodes,
            element.delta,
            1e3 * element.positive("kv"),
            1e3 * element.positive("kva"),
            -element.drawn_va,
            *map(element.positive, ("xd", "xdp", "xdpp", "h")),
        )
    )


def _read_inverter(element: _Element, feeder: Feeder) -> None:
    if element.phases == 2:
        raise element.refuse("an inverter must have one phase or three")
    solar, power = element.name.startswith("pvsystem."), -element.drawn_va
    rating_va = 1e3 * element.positive("kva")
    if solar:
        power = complex(min(1e3 * element.number("pmpp"), rating_va), power.imag)
    terms = dict.fromkeys(element.nodes[:3], 1.0) if element.phases == 3 else across(*element.conductors[:2])
    feeder.infeeds.append(Infeed(terms, 1e3 * element.positive("kv"), rating_va, power, solar))


READERS = {
    "vsource": _read_source,
    "line": _read_line,
    "transformer": _read_windings,
    "autotrans": _read_windings,
    "reactor": _read_windings,
    "capacitor": _read_capacitor,
    "load": _read_load,
    "generator": _read_generator,
    "pvsystem": _read_inverter,
    "storage": _read_inverter,
}
