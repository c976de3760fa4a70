"""A feeder with a relay on it: where the relay sits, what lies beyond it, and where events may happen."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator, model_validator

from hifrelay.base.errors import InputError
from hifrelay.base.schema import Schema
from hifrelay.sim.circuit import EARTH
from hifrelay.sim.feeder import PHASES, Feeder, Link, bus_of, node_of, phase_of
from hifrelay.sim.span import Positive, Span, span, within

BUILT_IN_FEEDERS = Path(__file__).parent / "feeders"
Split = Literal["train", "test"]
Role = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,23}$")]


class Meter(Schema):
    """A further metering point: a role for each phase of a terminal. Current counts into the element."""

    element: str
    terminal: int = Field(1, ge=1)
    currents: tuple[Role, ...] = ()
    voltages: tuple[Role, ...] = ()


class FeederSettings(Schema):
    file: str
    relay: str  # the line or transformer at whose supply end the relay measures
    split: Split = "train"
    open: tuple[str, ...] = ()  # lines that are out of service; opening the grid tie makes an island
    tie: str | None = None  # the line that an islanding event opens
    buses: tuple[str, ...] = ()  # where events happen; by default every primary bus beyond the relay
    meters: tuple[Meter, ...] = ()
    load_scale: Annotated[Span, within(1e-4, 10)] = span(0.2, 1.1)
    load_a: Positive | None = None  # in place of load_scale; capacitors and inverters scale with it too

    @field_validator("file")
    @classmethod
    def _file_or_built_in(cls, file: str) -> str:
        names = sorted(path.stem for path in BUILT_IN_FEEDERS.glob("*.dss") if path.stem != "conductors")
        if not Path(file).suffix and file not in names:
            raise ValueError(f"{file!r} is neither a path ending in .dss nor one of {', '.join(names)}")
        return file

    @model_validator(mode="after")
    def _distinct_roles(self) -> "FeederSettings":
        roles = [role for meter in self.meters for role in (*meter.currents, *meter.voltages)]
        roles += ["in", *(quantity + phase for quantity in "iv" for phase in PHASES)]
        if len(set(roles)) < len(roles):
            raise ValueError("a meter's role is used twice, or is one of the relay's own")
        return self

    @property
    def name(self) -> str:
        return Path(self.file).stem

    @property
    def path(self) -> Path:
        return Path(self.file) if Path(self.file).suffix else BUILT_IN_FEEDERS / f"{self.file}.dss"


class Site:
    def __init__(self, settings: FeederSettings, feeder: Feeder) -> None:
        self.settings, self.feeder = settings, feeder
        self.opened = {self.link(name, "open").name for name in settings.open}
        self.tie = self.link(settings.tie, "tie") if settings.tie else None
        self.relay = self.link(settings.relay, "relay")
        if self.relay.name in self.opened or len(set(self.relay.buses)) < 2:
            raise self.error("relay", "must be a closed line or transformer between two buses")
        self.live = set(feeder.reach(self.relay.buses, self.opened))
        self.supplies = [supply for supply in feeder.supplies if supply.bus in self.live]
        self.machines = [machine for machine in feeder.machines if machine.bus in self.live]
        self.infeeds = [infeed for infeed in feeder.infeeds if infeed.bus in self.live]
        sources = [supply.bus for supply in self.supplies] + [machine.bus for machine in self.machines]
        if not sources:
            raise self.error("open", "leaves the relay with no grid source or generator")

        avoiding = {*self.opened, self.relay.name}
        upstream = feeder.reach(sources[:1], avoiding)
        self.relay_bus = next(bus for bus in self.relay.buses if bus in upstream)
        self.beyond = feeder.reach([bus for bus in self.relay.buses if bus != self.relay_bus], avoiding)
        self.phases = self.phases_of(self.relay, self.relay_bus)
        self.phase_v = feeder.phase_volts(self.relay_bus)
        if not (self.phases and self.phase_v):
            raise self.error("relay", "carries no live phase")
        self.primary = {
            bus: feeder.phases_at(bus)
            for bus in self.beyond
            if 0.75 < feeder.phase_volts(bus) / self.phase_v < 1.25
        }
        self.buses = [bus.lower() for bus in settings.buses] or list(self.primary)
        if not self.buses:
            raise self.error("relay", "has no bus at its own voltage beyond it; name some in `buses`")
        for bus in self.buses:
            if bus not in self.live or not feeder.phases_at(bus):
                raise self.error("buses", f"{bus!r} is not a live bus")
        self.loads = [load for load in feeder.loads if bus_of(load.start) in self.beyond]
        self.rated_a = sum(abs(load.power_va) for load in self.loads) / (len(self.phases) * self.phase_v)
        if not self.rated_a:
            raise self.error("relay", "has no load beyond it")
        self.four_wire = self._has_earthed_load()
        self.spans = self._find_spans()
        self._by_phases = [[bus for bus in self.buses if len(feeder.phases_at(bus)) >= n] for n in (1, 2, 3)]
        for meter in settings.meters:
            self._check(meter)

    def _has_earthed_load(self) -> bool:
        """Whether any load or service transformer returns its current through the earth or a neutral."""
        loads = (load for load in self.loads if bus_of(load.start) in self.primary)
        services = (link for link in self.feeder.links.values() if link.name.startswith("transformer."))
        return any(load.end == EARTH or not phase_of(load.end) for load in loads) or any(
            len(self.phases_of(link, link.buses[0])) == 1
            for link in services
            if link.buses[1] not in self.primary
        )

    def _check(self, meter: Meter) -> None:
        link = self.link(meter.element, "meters")
        if meter.terminal > len(link.buses) or link.name in self.opened or link.buses[0] not in self.live:
            raise self.error("meters", f"{meter.element} has no live terminal {meter.terminal}")
        count = len(self.phases_of(link, link.buses[meter.terminal - 1]))
        if {len(meter.currents), len(meter.voltages)} - {0, count}:
            raise self.error("meters", f"{meter.element} needs a role for each of its {count} phases")

    def error(self, field: str, reason: str) -> InputError:
        return InputError(f"{self.settings.path}: {field}: {reason}")

    def link(self, name: str, field: str) -> Link:
        for spelling in (name.lower(), f"line.{name.lower()}"):
            if spelling in self.feeder.links:
                return self.feeder.links[spelling]
        known = ", ".join([key for key in self.feeder.links if not key.startswith("vsource.")][:8])
        raise self.error(field, f"there is no closed line or transformer {name!r}; the first are {known}")

    @staticmethod
    def phases_of(link: Link, bus: str) -> str:
        return "".join(phase for phase in PHASES if node_of(bus, phase) in link.nodes)

    def buses_with(self, phases: int) -> list[str]:
        return self._by_phases[phases - 1]

    def _find_spans(self) -> list[tuple[str, str, str]]:
        """Conductors that carry load outwards, as (line, the bus at its live end, phase)."""
        loaded, allowed, found = {bus_of(load.start) for load in self.loads}, set(self.buses), []
        for bus, parent in reversed(self.beyond.items()):
            if bus in loaded:
                loaded.add(parent)
        for link in self.feeder.links.values():
            if link.name.startswith("line.") and link.name not in self.opened:
                for near, far in (link.buses, link.buses[::-1]):
                    if near in allowed and far in loaded and self.beyond.get(far) == near != far:
                        found += [(link.name, near, phase) for phase in self.phases_of(link, near)]
        return found
