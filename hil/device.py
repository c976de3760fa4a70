"""A device that holds a known model, and test runs on it."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hifrelay.base.errors import CheckError, InputError
from hifrelay.codegen.layout import SETTINGS_DTYPE, decision_dtype
from hifrelay.codegen.model import Model
from hifrelay.hil import protocol, sample_coding
from hifrelay.hil.link import Link, LinkError, RefusedError
from hifrelay.hil.protocol import Identity, Refusal, Reply, Request
from hifrelay.hil.streaming import Stream
from hifrelay.host.stimulus import Stimulus

MAX_RESTARTS = 3  # of one record
PACKET_FRAMES = 512  # four such packets at 24 kHz give no more decisions than the device keeps


@dataclass(frozen=True)
class Run:
    """One record's pass through a target."""

    decisions: NDArray[np.void]
    step_s: NDArray[np.float64] | None = None  # the device's own time for each decision
    damaged_packets: int = 0  # replies that failed their CRC
    resent_packets: int = 0
    restarts: int = 0


class Device:
    """Shakes hands at once. With `drive_outputs`, tests move the trip and alarm pins."""

    def __init__(self, link: Link, model: Model, drive_outputs: bool = False) -> None:
        self.link = link
        self.model = model
        self.dtype = decision_dtype(model)
        self._drive_outputs = drive_outputs
        self.shake_hands()

    def shake_hands(self) -> None:
        identity = self.link.identify()
        if identity.model_hash != self.model.hash:
            raise CheckError(
                f"{self.link.name}: the device holds model {identity.model_hash[:16]} and the host has "
                f"{self.model.hash[:16]}; flash this model, or name the device's with --model"
            )
        theirs = (identity.channels, identity.settings_bytes, identity.decision_bytes)
        ours = (self.model.channels, SETTINGS_DTYPE.itemsize, self.dtype.itemsize)
        if theirs != ours:
            raise CheckError(
                f"{self.link.name}: channels, settings bytes and decision bytes are {theirs} on the device "
                f"and {ours} on the host; another hifrelay built its firmware, so flash it again"
            )
        self.identity: Identity = identity

    def decode(self, decisions: Sequence[bytes]) -> NDArray[np.void]:
        if any(len(decision) != self.dtype.itemsize for decision in decisions):
            raise LinkError(f"{self.link.name}: the device sent a decision of the wrong size")
        return np.frombuffer(bytearray().join(decisions), self.dtype)

    def run(self, stimulus: Stimulus) -> Run:
        """Starts the record again if the device resets, leaves test mode or cannot repeat a lost decision."""
        frames = stimulus.frames
        if frames.dtype != np.int16 or frames.shape[1:] != (self.model.channels,):
            raise InputError(
                f"frames: expected int16 of shape (n, {self.model.channels}), "
                f"got {frames.dtype} {frames.shape}"
            )
        damaged_before, resent, restarts = self.link.damaged_packets, 0, 0
        while True:
            stream = Stream(
                self.link,
                self._begin_test(stimulus),
                sample_coding.encode(frames, self.identity.coded_bytes, PACKET_FRAMES),
                self.identity.window_bytes,
                stimulus.rate_hz if self._drive_outputs and self.model.front_end else None,
            )
            try:
                stream.finish()
                break
            except RefusedError as error:
                self._prepare_restart(error, stimulus.name, restarts)
                restarts += 1
            finally:
                resent += stream.resent_packets
        decisions = self.decode(stream.decisions)
        step_s = np.array(stream.cycles) / self.identity.clock_hz
        return Run(decisions, step_s, self.link.damaged_packets - damaged_before, resent, restarts)

    def _prepare_restart(self, error: RefusedError, record: str, restarts: int) -> None:
        if error.reason not in (Refusal.NOT_TESTING, Refusal.GONE):
            raise error
        self.shake_hands()
        if restarts == MAX_RESTARTS:
            watchdog = "; its watchdog caused the last reset" if self.identity.watchdog_reset else ""
            raise LinkError(f"{error}; gave up on {record} after {restarts + 1} tries{watchdog}")

    def _begin_test(self, stimulus: Stimulus) -> int:
        run = secrets.randbits(32)
        flags = protocol.DRIVES_OUTPUTS if self._drive_outputs else 0
        body = (
            protocol.BEGIN_TEST.pack(run, flags, bytes.fromhex(self.model.hash)) + stimulus.config.tobytes()
        )
        self.link.ask(Request.BEGIN_TEST, body, Reply.PROGRESS, "the device to enter test mode")
        return run

    def end_test(self) -> None:
        self.link.ask(Request.END_TEST, b"", Reply.DONE, "the device to return to service")

    def force_hang(self, stimulus: Stimulus) -> None:
        """Stops the firmware's main loop, to prove the watchdog."""
        run = self._begin_test(stimulus)
        self.link.ask(Request.HANG, protocol.NUMBER.pack(run), Reply.DONE, "the device to agree to hang")
