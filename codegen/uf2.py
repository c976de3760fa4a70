"""What the RP2040's boot ROM asks of an image: a sealed second-stage boot, delivered as UF2 blocks."""

import struct

BOOT2_CODE_BYTES = 252
PAGE_BYTES = 256

_BLOCK = struct.Struct("<8I476sI")
_MAGIC_START = (0x0A324655, 0x9E5D5157)
_MAGIC_END = 0x0AB16F30
_HAS_FAMILY = 0x2000
_RP2040_FAMILY = 0xE48BFF56


def crc32_mpeg2(data: bytes) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte << 24
        for _ in range(8):
            crc = (crc << 1) ^ (0x104C11DB7 if crc >> 31 else 0)
    return crc


def seal_boot2(flash: bytes) -> bytes:
    """Put the CRC that the boot ROM checks at the end of the first page."""
    code = flash[:BOOT2_CODE_BYTES]
    return code + crc32_mpeg2(code).to_bytes(4, "little") + flash[PAGE_BYTES:]


def to_uf2(flash: bytes, address: int) -> bytes:
    offsets = range(0, len(flash), PAGE_BYTES)
    return b"".join(
        _BLOCK.pack(
            *_MAGIC_START,
            _HAS_FAMILY,
            address + offset,
            PAGE_BYTES,
            number,
            len(offsets),
            _RP2040_FAMILY,
            flash[offset : offset + PAGE_BYTES],
            _MAGIC_END,
        )
        for number, offset in enumerate(offsets)
    )
