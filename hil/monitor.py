"""Watches a device in service: its measurements, its event log and its disturbance records."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import InputError
from hifrelay.codegen.boards import find_board
from hifrelay.codegen.features import FrontEnd
from hifrelay.codegen.layout import OUTPUTS
from hifrelay.codegen.model import Model
from hifrelay.codegen.settings import Inputs, Settings
from hifrelay.hil import protocol
from hifrelay.hil.device import Device
from hifrelay.hil.disturbance import amps_per_unit, fetch_disturbance, save_disturbance
from hifrelay.hil.firmware import BOARD_INPUTS
from hifrelay.hil.link import RefusedError
from hifrelay.hil.protocol import Refusal, Reply, Request, Status
from hifrelay.hil.target import open_device
from hifrelay.host.events import Event, name_event
from hifrelay.host.recording import Recording
from hifrelay.host.stimulus import prepare

INTERVAL_S = 0.25
ADC_BLOCK_FRAMES = 128


@dataclass(frozen=True)
class Reading:
    uptime_s: float
    currents_a: list[float]  # rms of each phase's fundamental
    residual_a: float
    line_hz: float | None
    percent_to_alarm: list[int]
    outputs: list[str]
    faults: list[str]
    testing: bool
    worst_load: float  # the longest ADC block's work, as a fraction of the block's time
    adc_overruns: int
    serial_overruns: int
    damaged_packets: int


@dataclass
class Update:
    """A reading, and what is new since the last one. An event's time counts from the device's start-up."""

    reading: Reading
    events: list[Event] = field(default_factory=list)
    records: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def _front_end(model: Model) -> FrontEnd:
    if model.front_end is None:
        raise InputError("this model was trained on a feature table, so it has no currents to monitor")
    return model.front_end


class Monitor:
    """Never enters test mode. A record is released on the device only after it is safe in `folder`."""

    def __init__(self, device: Device, description: str, folder: Path) -> None:
        self.description = description
        self._device, self._folder, self._rate_hz = device, folder, _front_end(device.model).rate_hz
        self._next_event = self._uptime_ms = 0

    def watch(self, seconds: float = math.inf) -> Iterator[Update]:
        end = time.monotonic() + seconds
        yield self.poll()
        while time.monotonic() < end:
            time.sleep(INTERVAL_S)
            yield self.poll()

    def poll(self) -> Update:
        link, notes = self._device.link, []
        status = Status.of(link.ask(Request.STATUS, b"", Reply.STATUS, "the device's status"))
        booted = datetime.now() - timedelta(milliseconds=status.uptime_ms)
        if status.uptime_ms < self._uptime_ms or status.events_logged < self._next_event:
            self._device.shake_hands()
            self._next_event = 0
            cause = " after a watchdog reset" if self._device.identity.watchdog_reset else ""
            notes.append(f"the device restarted{cause}")
        self._uptime_ms = status.uptime_ms
        update = Update(self._reading(status), notes=notes)
        try:
            self._fetch_events(status, update)
            if status.record_id:
                disturbance = fetch_disturbance(self._device, status.record_id)
                update.records.append(save_disturbance(disturbance, booted, self._folder))
                body = protocol.NUMBER.pack(status.record_id)
                link.ask(Request.RELEASE_RECORD, body, Reply.DONE, "the device to release its record")
        except RefusedError as error:
            # A newer record or a restart got there first; the next poll sees it.
            if error.reason != Refusal.GONE:
                raise
        return update

    def _fetch_events(self, status: Status, update: Update) -> None:
        device = self._device
        while self._next_event < status.events_logged:
            body = protocol.NUMBER.pack(self._next_event)
            reply = device.link.ask(Request.EVENT, body, Reply.EVENT, f"log entry {self._next_event}")
            uptime_ms, number = reply.head
            if number > self._next_event:
                update.notes.append(f"{number - self._next_event} older log entries were overwritten")
            self._next_event = number + 1
            decision = device.decode([reply.tail])[0]
            for event in decision["events"][: decision["event_count"]]:
                update.events.append(name_event(event, decision["fired"], uptime_ms / 1000, device.model))

    def _reading(self, status: Status) -> Reading:
        decision = self._device.decode([status.decision])[0]
        unit_a = amps_per_unit(self._device)
        period = int(decision["period"]) / 65536
        block_cycles = self._device.identity.clock_hz * ADC_BLOCK_FRAMES / self._rate_hz
        return Reading(
            uptime_s=status.uptime_ms / 1000,
            currents_a=(decision["current"] * unit_a).tolist(),
            residual_a=int(decision["residual"]) * unit_a,
            line_hz=self._rate_hz / period if period else None,
            percent_to_alarm=decision["percent"].tolist(),
            outputs=[name for name, bit in OUTPUTS.items() if status.outputs & bit],
            faults=status.faults.names,
            testing=status.testing,
            worst_load=status.worst_block_cycles / block_cycles,
            adc_overruns=status.adc_overruns,
            serial_overruns=status.serial_overruns,
            damaged_packets=status.damaged_packets,
        )


def _adc_codes(recording: Recording, model: Model, board: str) -> NDArray[np.uint16]:
    """What the board's 12-bit ADC would read, with the model's own range and a bias of half scale."""
    front_end = _front_end(model)
    frames = prepare(recording, model, Settings(inputs=Inputs(full_scale_a=front_end.full_scale_a))).frames
    codes = np.full((len(frames), find_board(board).adc_inputs), 2048, np.uint16)
    for channel, role in enumerate(front_end.channels):
        if role in BOARD_INPUTS[: codes.shape[1]]:
            codes[:, BOARD_INPUTS.index(role)] = np.minimum(np.rint(frames[:, channel] / 16) + 2048, 4095)
    return codes


@contextmanager
def open_monitor(
    model: Model, board: str | None, port: str | None, folder: Path, play: Recording | None = None
) -> Iterator[Monitor]:
    """`play` is looped into an emulated board's ADC."""
    _front_end(model)  # before an image is built for nothing
    if play and (port or not board):
        raise InputError("--play feeds an emulator: give --board, and no --port")
    codes = _adc_codes(play, model, board) if play and board else None
    with open_device(model, board, port, adc_codes=codes) as target:
        yield Monitor(target.device, target.description, folder)
