"""Streams one record to a device in test mode, and gathers its decisions."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from hifrelay.hil import protocol
from hifrelay.hil.link import Link, LinkError, RefusedError
from hifrelay.hil.protocol import Packet, Reply, Request
from hifrelay.hil.sample_coding import Chunk

PACKETS_IN_FLIGHT = 4
RESERVED_BYTES = 64  # of the device's window, for RESEND requests


@dataclass(frozen=True)
class _InFlight:
    tag: int
    chunk: Chunk
    wire_bytes: int


class Stream:
    """Go-back-N. The device takes samples only in order and steps only on samples, so a slow or damaged
    link delays the run but cannot change it.

    With `rate_hz`, no sample is sent before its time, so the pins move in real time if the link keeps up.
    """

    def __init__(
        self, link: Link, run: int, chunks: Iterator[Chunk], window_bytes: int, rate_hz: float | None = None
    ) -> None:
        self.decisions: list[bytes] = []
        self.cycles: list[int] = []
        self.resent_packets = 0
        self._link, self._run, self._chunks, self._rate_hz = link, run, chunks, rate_hz
        self._window_bytes = window_bytes - RESERVED_BYTES
        self._unsent: deque[Chunk] = deque()
        self._in_flight: deque[_InFlight] = deque()
        self._frames_done = 0
        self._started = time.monotonic()

    def finish(self) -> None:
        self._expect_more()
        while self._fill_window():
            reply = self._next_reply({sent.tag for sent in self._in_flight})
            if reply is None or reply.head != (self._in_flight[0].chunk.stop, len(self.decisions)):
                self._resynchronise()
            else:
                self._frames_done = self._in_flight.popleft().chunk.stop
                self._expect_more()

    def _expect_more(self) -> None:
        self._link.expect(
            f"the device to pass frame {self._frames_done}, after {len(self.decisions)} decisions"
        )

    def _fill_window(self) -> bool:
        """Returns False when all has been sent and confirmed."""
        while len(self._in_flight) < PACKETS_IN_FLIGHT:
            chunk = self._unsent.popleft() if self._unsent else next(self._chunks, None)
            if chunk is None:
                break
            head = protocol.SAMPLES.pack(self._run, chunk.start, chunk.stop - chunk.start)
            tag, wire = self._link.packet(Request.SAMPLES, head + chunk.coded)
            used_bytes = sum(sent.wire_bytes for sent in self._in_flight)
            if self._in_flight and used_bytes + len(wire) > self._window_bytes:
                self._unsent.appendleft(chunk)
                break
            if self._rate_hz:
                time.sleep(max(0.0, self._started + chunk.stop / self._rate_hz - time.monotonic()))
            self._link.send(wire)
            self._in_flight.append(_InFlight(tag, chunk, len(wire)))
        return bool(self._in_flight)

    def _next_reply(self, tags: set[int]) -> Packet | None:
        """Takes decisions in order up to the next progress report for one of `tags`; None after silence."""
        while reply := self._link.receive():
            if reply.kind == Reply.DECISION and reply.head[:2] == (self._run, len(self.decisions)):
                self.decisions.append(reply.tail)
                self.cycles.append(reply.head[2])
                self._expect_more()
            elif reply.kind == Reply.REFUSED and reply.tag in tags:
                raise RefusedError(self._link.name, reply)
            elif reply.kind == Reply.PROGRESS and reply.tag in tags:
                return reply
        return None

    def _resynchronise(self) -> None:
        """The line keeps order, so the answer to RESEND comes after all that was in flight."""
        while True:
            tag, wire = self._link.packet(Request.RESEND, protocol.PAIR.pack(self._run, len(self.decisions)))
            reply = None
            while reply is None:
                self._link.send(wire)
                reply = self._next_reply({tag})
            frames, decisions = reply.head
            if decisions == len(self.decisions):
                break
        if frames != self._frames_done:
            if frames not in {sent.chunk.stop for sent in self._in_flight}:
                raise LinkError(
                    f"{self._link.name}: the device reports frame {frames}, which ends no packet in flight"
                )
            self._frames_done = frames
            self._expect_more()
        lost = [sent.chunk for sent in self._in_flight if sent.chunk.stop > frames]
        self.resent_packets += len(lost)
        self._unsent.extendleft(reversed(lost))
        self._in_flight.clear()
