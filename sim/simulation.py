"""From a study to records. Each record has its own random stream, so it is the same however it is reached."""

import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.host.recording import PHASE_CURRENTS, LazyRecords, Record, Recording, Truth
from hifrelay.sim.circuit import Array, Probe, Switch
from hifrelay.sim.conditions import LEAD_IN_S
from hifrelay.sim.events import Event, Outcome
from hifrelay.sim.opendss import read_feeder
from hifrelay.sim.scene import Scene, pick
from hifrelay.sim.sensor import ANTI_ALIAS, Sensor
from hifrelay.sim.site import Site
from hifrelay.sim.study import Study
from hifrelay.sim.transient import Transient

SLOWEST_SOLVER_HZ = 20_000  # a slower recorder keeps every second, third... step
MAX_DRAWS = 200
MAX_RECORDS = 1_000_000  # the index of many more would be too large to read back
CONDUCTING_A = 1e-6

Choice = tuple[Event, list[Site]]  # an event, and the sites that suit it


class _Run:
    """A scene under way, and the instruments that watch it."""

    def __init__(self, study: Study, scene: Scene, rng: Generator, paths: Sequence[Probe] = ()) -> None:
        rate_hz = study.sensor.rate_hz
        if study.sensor.voltages:
            scene.meter_relay_voltages()
        self._scene, self._rate_hz = scene, rate_hz
        self._metered = scene.currents | scene.voltages
        self._stride, self._lead_in = math.ceil(SLOWEST_SOLVER_HZ / rate_hz), round(LEAD_IN_S * rate_hz)
        volts = {role: scene.volts(*terms) for role, terms in scene.voltages.items()}
        self.sensor = Sensor(study.sensor, rng, list(scene.currents), volts, scene.line_hz)
        try:
            self._transient = Transient(
                scene.circuit,
                [*self._metered.values(), *paths],
                scene.frequency_hz,
                step_s=1 / (rate_hz * self._stride),
                first_s=-self._lead_in / rate_hz,
                filtered=len(self._metered),
                corner_hz=ANTI_ALIAS * rate_hz,
            )
        except InputError as error:
            raise scene.site.error("load", str(error)) from None
        self.load_a = float(np.abs(self._transient.phasors[: len(scene.site.phases)]).mean() / math.sqrt(2))

    def take(self, samples: int, name: str) -> tuple[Recording, Array]:
        """The next samples as the sensors report them, and the true currents in the fault's paths."""
        skip, self._lead_in = self._lead_in, 0
        waves = self._transient.advance((skip + samples) * self._stride)[:, :: self._stride]
        if not np.isfinite(waves[:, -1]).all():
            raise self._scene.site.error(name, "the solution diverged")
        primary = dict(zip(self._metered, waves, strict=False))
        primary["in"] = np.sum([primary[role] for role in PHASE_CURRENTS if role in primary], axis=0)
        if skip:
            cycle = round(self._rate_hz / self._scene.frequency_hz)
            self.sensor.calibrate({role: wave[max(skip - cycle, 0) : skip] for role, wave in primary.items()})
        channels = {role: wave[skip:] for role, wave in self.sensor.measure(primary).items()}
        recording = Recording(
            channels, self._rate_hz, self._scene.line_hz, name, dict(self.sensor.full_scale)
        )
        return recording, waves[len(self._metered) :, skip:]


def _check_classes(name: str, classes: Sequence[str], records: int) -> None:
    if not classes:
        raise InputError(f"{name}: events: none of them suits the feeders")
    spellings: dict[str, str] = {}
    for label in classes:  # a label list takes these for one class, and some disks take their files for one
        if (other := spellings.setdefault(label.casefold(), label)) != label:
            raise InputError(f"{name}: events: the classes {other} and {label} differ only in case")
    if records > MAX_RECORDS:
        raise InputError(f"{name}: per_class: makes {records} records, past the limit of {MAX_RECORDS}")


def _turns(choices: Sequence[Choice]) -> list[Choice]:
    """Each choice as many times as its weight, spread evenly."""
    slots = [
        ((k + 0.5) / event.weight, n) for n, (event, _) in enumerate(choices) for k in range(event.weight)
    ]
    return [choices[n] for _, n in sorted(slots)]


def _record_order(counts: NDArray[np.integer]) -> NDArray[np.int32]:
    """For each record, its number within its class, and the index of that class."""
    numbers = np.concatenate([np.arange(count) for count in counts])
    classes = np.repeat(np.arange(len(counts)), counts)
    return np.column_stack([numbers, classes])[np.lexsort((classes, numbers))].astype(np.int32)


class Simulation(LazyRecords):
    """A study's records, each simulated on demand. Classes take turns for as long as each lasts."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self.sites = [Site(settings, read_feeder(settings.path)) for settings in study.chosen_feeders]
        self.skipped: list[Event] = []
        by_class: dict[str, list[Choice]] = {}
        for event in study.chosen_events:
            if sites := [site for site in self.sites if event.suits(site)]:
                by_class.setdefault(event.class_name, []).append((event, sites))
            elif event.optional:
                self.skipped.append(event)
            else:
                raise InputError(f"{study.name}: events: {event.kind} needs {event.needs}")
        self.classes = list(by_class)
        counts = np.array([study.counts.get(label, study.per_class) for label in self.classes])
        _check_classes(study.name, self.classes, int(counts.sum()))
        self._turns = {label: _turns(choices) for label, choices in by_class.items()}
        self._order = _record_order(counts)

    def __len__(self) -> int:
        return len(self._order)

    def _load(self, index: int) -> Record:
        number, which = self._order[index].tolist()
        return self._record(self.classes[which], number)

    def _stream(self, *purpose: object) -> Generator:
        keys = (self.study.name, self.study.split, *purpose)
        return np.random.default_rng([self.study.seed, *(zlib.crc32(str(key).encode()) for key in keys)])

    def _record(self, label: str, number: int) -> Record:
        study, rate_hz = self.study, self.study.sensor.rate_hz
        event, sites = self._turns[label][number % len(self._turns[label])]
        for attempt in range(MAX_DRAWS):  # only the event is drawn again, so that conditions favour no class
            rng = self._stream(label, number, "conditions")
            onset_s = round(study.onset_s.draw(rng) * rate_hz) / rate_hz
            scene = Scene(pick(rng, sites), study.conditions, rng, onset_s, study.duration_s)
            outcome = event.apply(scene, self._stream(label, number, "event", attempt))
            run = _Run(study, scene, self._stream(label, number, "sensor"), outcome.paths)
            recording, fault_a = run.take(round(scene.end_s * rate_hz), f"{label}-{number:05d}")
            if not outcome.paths or np.abs(fault_a).max() > CONDUCTING_A:
                return Record(recording, self._truth(event, scene, run, outcome, fault_a))
        raise scene.site.error(event.kind, f"never conducted in {MAX_DRAWS} draws")

    def _truth(self, event: Event, scene: Scene, run: _Run, outcome: Outcome, fault_a: Array) -> Truth:
        truth = Truth(
            event.class_name,
            kind=event.kind,
            onset_s=scene.onset_s,
            phases=outcome.phases,
            feeder=scene.site.settings.name,
            location=outcome.location,
            load_a=run.load_a,
            frequency_hz=scene.frequency_hz,
            bandwidth_hz=run.sensor.bandwidth_hz,
            noise_a=run.sensor.noise_a,
        )
        if outcome.paths:
            first = int(np.argmax((np.abs(fault_a) > CONDUCTING_A).any(axis=0)))
            truth = replace(truth, fault_current_a=math.sqrt((fault_a[:, first:] ** 2).mean(axis=1).max()))
            if not isinstance(outcome.paths[0], Switch):
                truth = replace(truth, onset_s=first / self.study.sensor.rate_hz)
        return replace(truth, **outcome.truth)

    def healthy(self, duration_s: float = 3600, chunk_s: float = 5, number: int = 0) -> Iterator[Recording]:
        """One unbroken run with no event, in successive chunks. `number` picks the feeder and conditions."""
        rng, rate_hz = self._stream("healthy", number), self.study.sensor.rate_hz
        scene = Scene(
            self.sites[number % len(self.sites)], self.study.conditions, rng, duration_s, duration_s
        )
        run = _Run(self.study, scene, self._stream("healthy", number, "sensor"))
        total, chunk = round(duration_s * rate_hz), max(round(chunk_s * rate_hz), 1)
        for done in range(0, total, chunk):
            yield run.take(min(chunk, total - done), f"healthy-{number}")[0]
