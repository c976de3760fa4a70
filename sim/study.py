"""A study: feeders, conditions, events, sensor chain and seed, read from TOML."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationError, field_validator, model_validator

from hifrelay.base.errors import InputError, invalid_file
from hifrelay.base.schema import Schema, read_toml
from hifrelay.sim.conditions import Conditions
from hifrelay.sim.events import Event, kinds
from hifrelay.sim.sensor import SensorSettings
from hifrelay.sim.site import FeederSettings, Split
from hifrelay.sim.span import Seconds, span

VERSION = 1
BUILT_IN_STUDIES = Path(__file__).parent / "studies"
MAX_SAMPLES = 2_000_000  # in one channel of one record


def _by_kind(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if not isinstance(value.get("kind"), str) or value["kind"] not in kinds():
        raise ValueError(f"kind must be one of {', '.join(sorted(kinds()))}")
    return kinds()[value["kind"]].model_validate(value)


class Study(Schema):
    version: int = Field(VERSION, ge=1)
    name: str
    features: str = "default"  # the feature set that training uses unless it is told another
    method: str = "vote"  # the same for the classifier
    seed: int = Field(1, ge=0)
    per_class: int = Field(120, ge=1, le=100_000)
    # The classes that have another number of records than `per_class`.
    counts: dict[str, Annotated[int, Field(ge=1, le=100_000)]] = Field({}, exclude_if=lambda given: not given)
    duration_s: float = Field(0.5, gt=0, le=60)
    onset_s: Seconds = span(0.15, 0.25)
    split: Split = "train"
    only: tuple[str, ...] = ()  # classes, kinds, arc models or surfaces
    without: tuple[str, ...] = ()
    feeders: tuple[FeederSettings, ...] = Field(min_length=1)
    conditions: Conditions = Conditions()
    sensor: SensorSettings = SensorSettings()
    events: tuple[Annotated[SerializeAsAny[Event], BeforeValidator(_by_kind)], ...] = Field(min_length=1)

    @field_validator("version")
    @classmethod
    def _known_version(cls, version: int) -> int:
        if version > VERSION:
            raise ValueError(f"{version} is newer than this hifrelay reads ({VERSION}); upgrade hifrelay")
        return version

    @model_validator(mode="after")
    def _consistent(self) -> "Study":
        if self.onset_s.high > self.duration_s - 0.02:
            raise ValueError("onset_s: must end at least 0.02 s before duration_s")
        if self.duration_s * self.sensor.rate_hz > MAX_SAMPLES:
            raise ValueError(f"duration_s: a record may hold at most {MAX_SAMPLES} samples")
        if not self.chosen_feeders:
            raise ValueError(f"split: no feeder is marked {self.split!r}")
        known = {name for event in self.events for name in event.names}
        for field, names in (("only", self.only), ("without", self.without)):
            if unknown := set(names) - known:
                raise ValueError(f"{field}: {min(unknown)!r} is none of {', '.join(sorted(known))}")
        if unknown := set(self.counts) - {event.class_name for event in self.events}:
            raise ValueError(f"counts: no event has the class {min(unknown)!r}")
        if not self.chosen_events:
            raise ValueError("without: leaves no event")
        return self

    @property
    def chosen_feeders(self) -> list[FeederSettings]:
        return [feeder for feeder in self.feeders if feeder.split == self.split]

    @property
    def chosen_events(self) -> list[Event]:
        wanted = [event for event in self.events if not self.only or event.names.intersection(self.only)]
        return [event for event in wanted if not event.names.intersection(self.without)]


def built_in_studies() -> list[str]:
    return sorted(path.stem for path in BUILT_IN_STUDIES.glob("*.toml"))


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`conditions` and `sensor` change key by key; anything else is replaced whole."""
    tables = [
        key for key in ("conditions", "sensor") if all(isinstance(d.get(key), dict) for d in (base, changes))
    ]
    if changes.keys() & {"per_class", "events"}:
        base = base | {"counts": {}}
    return base | changes | {key: base[key] | changes[key] for key in tables}


def _read(name: str | Path) -> dict[str, Any]:
    built_in = str(name).lower() in built_in_studies()
    path = BUILT_IN_STUDIES / f"{str(name).lower()}.toml" if built_in else Path(name)
    if not path.is_file():
        raise InputError(f"{name}: is neither a study file nor one of {', '.join(built_in_studies())}")
    if path.suffix.lower() == ".dss":
        raise InputError(
            f'{path}: is a feeder, not a study; write a TOML file with extends = "field" '
            f'and feeders = [{{ file = "{path.name}", relay = "Line.NAME" }}]'
        )
    content = {"name": path.stem} | read_toml(path)
    for feeder in content["feeders"] if isinstance(content.get("feeders"), list) else ():
        if isinstance(feeder, dict) and isinstance(feeder.get("file"), str) and Path(feeder["file"]).suffix:
            feeder["file"] = str((path.parent / feeder["file"]).absolute())
    parent = content.pop("extends", None)
    if parent is None:
        return content
    if str(parent).lower() not in built_in_studies():
        raise InputError(f"{path}: extends: {parent!r} is none of {', '.join(built_in_studies())}")
    inherited = _read(parent)
    if "feeders" in content:
        inherited.pop("split", None)
    return _merged(inherited, content)


def load_study(name: str | Path, snr_db: float | None = None, **changes: Any) -> Study:
    """A built-in study or a TOML file. `changes` replace its fields as `extends` does, unless None."""
    content = _merged(_read(name), {key: value for key, value in changes.items() if value is not None})
    if snr_db is not None:
        content = _merged(content, {"sensor": {"snr_db": snr_db}})
    try:
        return Study.model_validate(content)
    except ValidationError as error:
        raise invalid_file(name, error) from None
