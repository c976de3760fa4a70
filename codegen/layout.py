"""The structs that cross between C and Python, defined once for both."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from hifrelay.codegen.model import Model

LEVELS = ("info", "pickup", "alarm", "trip")
ELEMENTS = (
    "classifier",
    "arcing",
    "pulses",
    "fault_type",
    "instantaneous",
    "inverse_time",
    "input_check",
    "restraint",
)
# An event's kind indexes these, and then the model's classes.
BUILT_IN_KINDS = (
    "lg",
    "llg",
    "lllg",
    "ll",
    "hif",
    "intermittent_arc",
    "downed_conductor",
    "overcurrent",
    "input_fault",
    "differential",
)
OUTPUTS = {"trip": 1, "alarm": 2, "healthy": 4}
STEP_ACTIVE = 2  # in `classified`
MAX_EVENTS = 6
CURVE_STEPS_PER_OCTAVE = 4
CURVE_POINTS = 5 * CURVE_STEPS_PER_OCTAVE + 1  # up to 32 times pickup; the time is definite beyond
MAX_CURRENT = 1 << 25  # four times full scale, in 1/256 count
MAX_FRAMES = 1 << 30


@dataclass(frozen=True)
class Member:
    name: str
    type: str  # a NumPy name such as "int32", or "event"
    meaning: str
    count: int | None = None
    limits: tuple[int, int] | None = None

    @property
    def declaration(self) -> str:
        c_type = "hif_event" if self.type == "event" else f"{self.type}_t"
        return f"{c_type} {self.name}{'' if self.count is None else f'[{self.count}]'};"


def _setting(name: str, low: int, high: int, meaning: str, count: int | None = None) -> Member:
    return Member(name, "int32", meaning, count, (low, high))


SETTINGS = (
    _setting("period", 60 << 16, 4500 << 16, "frames in a line cycle, Q16; tracking starts here"),
    _setting("amp_log2", -(40 << 12), 20 << 12, "log2 of the amps in one current unit, Q12"),
    _setting("noise_floor", 1, 1 << 16, "least phasor noise to assume"),
    _setting("residual_gain", 0, 1 << 16, "full scale of `in` over that of the phases, Q16; 0 if not wired"),
    _setting("least_load", 1, MAX_CURRENT, "a feeder carrying less is not live"),
    _setting("arc_least", 1, MAX_CURRENT, "smaller changes give no HIF evidence"),
    _setting("arc_vote", 1, 32767, "the vote for an arc above which the relay picks up"),
    _setting("arc_alarm", 1, 1 << 24, "evidence for an alarm; a unanimous cycle adds 256"),
    _setting("arc_trip", 0, 2, "0 never, 1 a downed conductor, 2 any HIF alarm"),
    _setting("arc_trip_delay", 0, MAX_FRAMES, "frames from alarm to trip, for other protection to act"),
    _setting("pulse_least", 1, MAX_CURRENT, "least height of an arc pulse"),
    _setting("pulse_count", 1, 255, "pulses for an alarm"),
    _setting("pulse_reset", 1, MAX_FRAMES, "frames without a pulse that clear the count"),
    _setting("fault_least", 1, MAX_CURRENT, "least change that is typed as a low-impedance fault"),
    _setting("instant_pickup", 0, MAX_CURRENT, "instantaneous overcurrent; 0 is off"),
    _setting("instant_load_ratio", 0, 16 << 8, "that pickup is at least this many times the load, Q8"),
    _setting("instant_delay", 0, MAX_FRAMES, "frames"),
    _setting("inverse_pickup", 0, MAX_CURRENT, "inverse-time overcurrent; 0 is off"),
    _setting("inverse_load_ratio", 0, 16 << 8, "that pickup is at least this many times the load, Q8"),
    _setting("inrush_ratio", 0, 256, "second harmonic over fundamental that restrains, Q8; 0 is off"),
    _setting("differential_trip", 0, 3, "a line's differential trips by: bit 0 classifier, bit 1 restraint"),
    _setting("differential_pickup", 1, MAX_CURRENT, "neither acts on a smaller differential"),
    _setting("restraint_slope", 0, 1 << 15, "differential over restraint that operates, Q15"),
    _setting("restraint_knee", 0, MAX_CURRENT, "the restraint at which the high slope begins"),
    _setting("restraint_high_slope", 0, 1 << 15, "Q15"),
    _setting("restraint_steps", 1, 240, "quarter cycles in a row above the slope that operate"),
    _setting("curve", 0, 1 << 30, "travel a frame for each octave above pickup; 2^36 trips", CURVE_POINTS),
)

EVENT = (
    Member("kind", "uint8", "HIF_KIND_*, or HIF_KIND_FIRST_CLASS plus a class index"),
    Member("phases", "uint8", "bit 0 is phase a"),
    Member("level", "uint8", "HIF_LEVEL_*"),
    Member("element", "uint8", "HIF_ELEMENT_*"),
)


def decision_members(model: "Model") -> tuple[Member, ...]:
    """Widest first, and filled out to a multiple of four bytes, so that no compiler pads it."""
    members = (
        Member("frame", "uint32", "frames consumed so far; wraps"),
        Member("period", "uint32", "frames in a line cycle as tracked, Q16"),
        Member("current", "uint32", "rms of each phase's fundamental, in 1/256 count", 3),
        Member("residual", "uint32", "the same for the residual current"),
        Member("third", "uint32", "the same for the residual's third harmonic"),
        Member("features", "int16" if model.front_end else "int32", "", len(model.features)),
        Member("votes", "uint16", "these sum to about HIF_VOTE_ONE", len(model.classes)),
        Member("fired", "uint16", "the rule that each member used", max(1, len(model.members))),
        Member("events", "event", "new in this step; unused ones are zero", MAX_EVENTS),
        Member("event_count", "uint8", ""),
        Member("outputs", "uint8", "HIF_OUTPUT_* bits"),
        Member("verdict", "uint8", "the class of what has been seen so far"),
        Member(
            "classified", "uint8", "HIF_STEP_QUIET or _ACTIVE if features, votes and fired are new; else 0"
        ),
        Member("percent", "uint8", "each phase's way to an arcing alarm, 0 to 100", 3),
    )
    return (*members, Member("spare", "uint8", "zero", 4 - _dtype(members).itemsize % 4))


def _dtype(members: Sequence[Member]) -> np.dtype:
    return np.dtype(
        [
            (
                member.name,
                _dtype(EVENT) if member.type == "event" else np.dtype(member.type).newbyteorder("<"),
                () if member.count is None else (member.count,),
            )
            for member in members
        ]
    )


SETTINGS_DTYPE = _dtype(SETTINGS)


def decision_dtype(model: "Model") -> np.dtype:
    return _dtype(decision_members(model))
