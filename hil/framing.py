"""Packets on a byte stream: SLIP (RFC 1055) around the packet and its little-endian CRC-32."""

import zlib

END, ESCAPE = b"\xc0", b"\xdb"
ESCAPED_END, ESCAPED_ESCAPE = b"\xdb\xdc", b"\xdb\xdd"
CRC_BYTES = 4
MAX_WIRE_BYTES = 1 << 16


def _crc(packet: bytes) -> bytes:
    return zlib.crc32(packet).to_bytes(CRC_BYTES, "little")


def frame(packet: bytes) -> bytes:
    """The leading END parts the packet from any noise before it."""
    return END + (packet + _crc(packet)).replace(ESCAPE, ESCAPED_ESCAPE).replace(END, ESCAPED_END) + END


class Deframer:
    """Finds the intact packets in a stream, however it is cut, and counts the damaged ones."""

    def __init__(self) -> None:
        self.damaged = 0
        self._unfinished = b""

    def feed(self, wire: bytes) -> list[bytes]:
        *finished, unfinished = (self._unfinished + wire).split(END)
        self._unfinished = unfinished[:MAX_WIRE_BYTES]
        packets = []
        for escaped in filter(None, finished):
            body = escaped.replace(ESCAPED_END, END).replace(ESCAPED_ESCAPE, ESCAPE)
            packet = body[:-CRC_BYTES]
            if packet and body[-CRC_BYTES:] == _crc(packet):
                packets.append(packet)
            else:
                self.damaged += 1
        return packets
