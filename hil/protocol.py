"""The messages of docs/protocol.md; firmware/app/protocol.h is the other end."""

from dataclasses import dataclass
from enum import IntEnum, IntFlag
from struct import Struct
from typing import Any

VERSION = 1
BAUD = 921_600
TEST_TIMEOUT_S = 5
DRIVES_OUTPUTS = 1


class Request(IntEnum):
    IDENTIFY = 1
    STATUS = 2
    EVENT = 3
    RECORD = 4
    RELEASE_RECORD = 5
    BEGIN_TEST = 6
    SAMPLES = 7
    RESEND = 8
    END_TEST = 9
    HANG = 10


class Reply(IntEnum):
    REFUSED = 0x80
    DONE = 0x81
    IDENTITY = 0x82
    STATUS = 0x83
    EVENT = 0x84
    RECORD = 0x85
    PROGRESS = 0x86
    DECISION = 0x87


class Refusal(IntEnum):
    VERSION = 1
    MALFORMED = 2
    MODEL = 3
    SETTINGS = 4
    NOT_TESTING = 5
    GONE = 6


class Fault(IntFlag):
    """What keeps a device from protecting, or from doing so soundly."""

    SELF_TEST = 1
    CLOCK = 2
    INPUTS = 4
    ADC_STALLED = 8
    ADC_OVERRUN = 16

    @property
    def names(self) -> list[str]:
        return [str(fault.name).lower() for fault in self]


HEADER = Struct("<BBH")  # kind, version, tag
NUMBER = Struct("<I")
PAIR = Struct("<II")
BEGIN_TEST = Struct("<II32s")  # run, flags, model hash
SAMPLES = Struct("<III")  # run, first frame, frames

# What each reply starts with.
HEADS = {
    Reply.REFUSED: NUMBER,
    Reply.DONE: Struct(""),
    Reply.IDENTITY: Struct("<32s16sI8H"),
    Reply.STATUS: Struct("<Q7I2H"),
    Reply.EVENT: Struct("<QQ"),  # uptime in ms, number
    Reply.RECORD: Struct("<Q3I2H"),  # trigger uptime in ms, id, frames, period, trigger frame, decimation
    Reply.PROGRESS: PAIR,  # frames, decisions
    Reply.DECISION: Struct("<III"),  # run, number, cycles
}


@dataclass(frozen=True)
class Packet:
    kind: Reply
    tag: int
    head: tuple
    tail: bytes


@dataclass(frozen=True)
class Identity:
    model_hash: str
    board: str
    clock_hz: int
    faults: Fault
    watchdog_reset: bool
    channels: int
    wired_channels: int  # a bit for each
    settings_bytes: int
    decision_bytes: int
    coded_bytes: int  # the most in one request
    window_bytes: int  # the most in flight
    settings: bytes  # in service

    @classmethod
    def of(cls, packet: Packet) -> "Identity":
        digest, board, clock_hz, faults, watchdog, *sizes = packet.head
        name = "".join(filter(str.isprintable, board.decode("ascii", "replace")))
        fields: list[Any] = [digest.hex(), name, clock_hz, Fault(faults), bool(watchdog), *sizes, packet.tail]
        return cls(*fields)


@dataclass(frozen=True)
class Status:
    uptime_ms: int
    adc_overruns: int
    serial_overruns: int
    damaged_packets: int
    worst_block_cycles: int
    events_logged: int
    record_id: int  # 0 if none is held
    faults: Fault
    outputs: int  # the pins, as in a decision
    testing: bool
    decision: bytes  # the latest in service

    @classmethod
    def of(cls, packet: Packet) -> "Status":
        *counts, faults, outputs, testing = packet.head
        fields: list[Any] = [*counts, Fault(faults), outputs, bool(testing), packet.tail]
        return cls(*fields)
