/* Packets on a byte stream: SLIP (RFC 1055) around the packet and its little-endian CRC-32.
 * Damage costs only the packets that it touches. hil/framing.py is the other end. */
#ifndef HIF_FRAMING_H
#define HIF_FRAMING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FRAMING_CRC_BYTES 4u
#define FRAMING_WIRE_BYTES(packet_bytes) (2u * ((packet_bytes) + FRAMING_CRC_BYTES) + 2u)

/* The caller sets `packet` and `capacity`, which includes the CRC, and zeroes the rest. */
typedef struct {
    uint8_t *packet;
    size_t capacity;
    size_t length;
    uint32_t damaged; /* packets dropped */
    bool escaped;
    bool spoilt;
} framing_reader;

/* Takes one byte. Returns the length of the intact packet that it completes, or 0.
 * The packet stays valid until the next call. */
size_t framing_read(framing_reader *reader, uint8_t byte);

/* The caller sets `wire`, with room for FRAMING_WIRE_BYTES. */
typedef struct {
    uint8_t *wire;
    size_t length;
    uint32_t crc;
} framing_writer;

void framing_begin(framing_writer *writer);
void framing_append(framing_writer *writer, const void *bytes, size_t count);
void framing_finish(framing_writer *writer);

#endif
