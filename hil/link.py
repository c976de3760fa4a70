"""Requests and replies over a serial port, with a deadline on every wait."""

import itertools
import secrets
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

import serial

from hifrelay.base.errors import HifError
from hifrelay.hil import framing, protocol
from hifrelay.hil.protocol import Identity, Packet, Refusal, Reply, Request

DEADLINE_S = 10.0  # covers a board that resets when its port opens
EMULATOR_DEADLINE_S = 90.0  # on a busy computer, an emulated self-test alone can take longer than that
QUIET_S = 0.25  # silence after which a request is taken as lost
POLL_S = 0.001

REFUSALS: dict[int, str] = {
    Refusal.MALFORMED: "it could not read the request",
    Refusal.MODEL: "it holds another model",
    Refusal.SETTINGS: "the settings are out of range",
    Refusal.NOT_TESTING: "it has left test mode, after a reset or a time-out",
    Refusal.GONE: "it no longer holds what was asked for",
}


class LinkError(HifError):
    """The device cannot be reached, or does not answer as it should."""


class RefusedError(LinkError):
    def __init__(self, name: str, packet: Packet) -> None:
        (self.reason,) = packet.head
        super().__init__(f"{name}: the device refused: {REFUSALS.get(self.reason, f'reason {self.reason}')}")


class Link:
    """`name` starts every message. `port` must read without waiting."""

    def __init__(self, port: serial.SerialBase, name: str, deadline_s: float) -> None:
        self.name = name
        self._port = port
        self._deadline_s = deadline_s
        self._deframer = framing.Deframer()
        self._replies: deque[Packet] = deque()
        # A random start keeps replies to an earlier program from being taken for ours.
        self._tags = itertools.count(secrets.randbits(16))
        self.expect("an answer")

    @property
    def damaged_packets(self) -> int:
        return self._deframer.damaged

    def expect(self, awaited: str) -> None:
        """Starts the deadline for `awaited`. Only this extends it: mere traffic does not."""
        self._awaited = awaited
        self._expires = time.monotonic() + self._deadline_s
        self._arrived_bytes = self._arrived_replies = self._echoes = 0
        self._damaged_before = self.damaged_packets
        self._last_bytes = b""

    def packet(self, kind: Request, body: bytes = b"") -> tuple[int, bytes]:
        """A fresh tag, and the request's bytes for `send`."""
        tag = next(self._tags) & 0xFFFF
        return tag, framing.frame(protocol.HEADER.pack(kind, protocol.VERSION, tag) + body)

    def send(self, wire: bytes) -> None:
        with self._port_errors():
            self._port.write(wire)

    def receive(self) -> Packet | None:
        """The next reply, or None after a quiet spell. Raises once the deadline has passed."""
        quiet = time.monotonic() + QUIET_S
        while True:
            with self._port_errors():
                wire = b"" if self._replies else self._port.read(framing.MAX_WIRE_BYTES)
            self._take(wire)
            now = time.monotonic()
            if now > self._expires:
                raise LinkError(f"{self.name}: waited {self._deadline_s:g} s for {self._situation()}")
            if self._replies:
                return self._replies.popleft()
            if now > quiet:
                return None
            time.sleep(POLL_S)

    def ask(self, kind: Request, body: bytes, answer: Reply, awaited: str) -> Packet:
        """Repeats the request until it is answered, so the request must be safe to repeat."""
        tag, wire = self.packet(kind, body)
        self.expect(awaited)
        while True:
            self.send(wire)
            while reply := self.receive():
                if reply.tag == tag and reply.kind == Reply.REFUSED:
                    raise RefusedError(self.name, reply)
                if reply.tag == tag and reply.kind == answer:
                    return reply

    def identify(self) -> Identity:
        return Identity.of(self.ask(Request.IDENTIFY, b"", Reply.IDENTITY, "the device to identify itself"))

    def _take(self, wire: bytes) -> None:
        if not wire:
            return
        self._arrived_bytes += len(wire)
        self._last_bytes = (self._last_bytes + wire)[-16:]
        for packet in self._deframer.feed(wire):
            if packet[0] < Reply.REFUSED:
                self._echoes += 1
            else:
                self._replies.append(self._parse(packet))
                self._arrived_replies += 1

    def _parse(self, packet: bytes) -> Packet:
        header, body = packet[: protocol.HEADER.size], packet[protocol.HEADER.size :]
        kind, version, tag = protocol.HEADER.unpack(header.ljust(protocol.HEADER.size, b"\0"))
        if version != protocol.VERSION:
            raise LinkError(
                f"{self.name}: the device speaks protocol version {version} and this hifrelay speaks "
                f"{protocol.VERSION}; flash it with `hifrelay flash`"
            )
        head = protocol.HEADS.get(kind)
        if head is None or len(body) < head.size:
            raise LinkError(
                f"{self.name}: the device sent a reply that is not in the protocol: {packet[:16].hex(' ')}"
            )
        return Packet(Reply(kind), tag, head.unpack_from(body), body[head.size :])

    def _situation(self) -> str:
        if not self._arrived_bytes:
            return f"{self._awaited}; nothing arrived"
        if self._echoes and not self._arrived_replies:
            return f"{self._awaited}; only our own requests came back, so TX is joined to RX"
        damaged = self.damaged_packets - self._damaged_before
        return (
            f"{self._awaited}; {self._arrived_bytes} bytes arrived, with {self._arrived_replies} intact "
            f"replies and {damaged} damaged, ending {self._last_bytes.hex(' ')}"
        )

    @contextmanager
    def _port_errors(self) -> Iterator[None]:
        try:
            yield
        except serial.SerialTimeoutException:
            raise LinkError(
                f"{self.name}: the port stopped taking bytes while waiting for {self._situation()}"
            ) from None
        except OSError as error:
            raise LinkError(
                f"{self.name}: the port was unplugged or closed ({error}) "
                f"while waiting for {self._situation()}"
            ) from None


@contextmanager
def open_link(url: str, emulator: str | None = None) -> Iterator[Link]:
    """`url` is a device such as /dev/ttyUSB0 or COM3, or any pyserial URL. `emulator` names one behind it."""
    deadline_s = EMULATOR_DEADLINE_S if emulator else DEADLINE_S
    try:
        port = serial.serial_for_url(url, protocol.BAUD, timeout=0, write_timeout=deadline_s, exclusive=True)
    except (OSError, ValueError, NotImplementedError) as error:
        raise LinkError(f"{url}: cannot open the port ({error}); `hifrelay doctor` lists the ports") from None
    with port:
        yield Link(port, emulator or url, deadline_s)


def identify(url: str) -> Identity:
    with open_link(url) as link:
        return link.identify()
