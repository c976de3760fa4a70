#include "framing.h"

#include "crc32.h"

enum { END = 0xC0, ESCAPE = 0xDB, ESCAPED_END = 0xDC, ESCAPED_ESCAPE = 0xDD };

/* The CRC of any bytes followed by their own CRC. */
#define CRC_RESIDUE 0x2144DF1Cu

static size_t end_packet(framing_reader *reader)
{
    size_t length = reader->length;
    bool spoilt = reader->spoilt || reader->escaped;
    reader->length = 0;
    reader->spoilt = reader->escaped = false;
    if (!spoilt && length > FRAMING_CRC_BYTES && crc32_extend(0, reader->packet, length) == CRC_RESIDUE)
        return length - FRAMING_CRC_BYTES;
    reader->damaged += spoilt || length > 0;
    return 0;
}

size_t framing_read(framing_reader *reader, uint8_t byte)
{
    if (byte == END)
        return end_packet(reader);
    if (reader->escaped) {
        reader->escaped = false;
        reader->spoilt |= byte != ESCAPED_END && byte != ESCAPED_ESCAPE;
        byte = byte == ESCAPED_END ? END : ESCAPE;
    } else if (byte == ESCAPE) {
        reader->escaped = true;
        return 0;
    }
    if (reader->length < reader->capacity)
        reader->packet[reader->length++] = byte;
    else
        reader->spoilt = true;
    return 0;
}

void framing_begin(framing_writer *writer)
{
    /* A leading END parts the packet from any noise before it. */
    writer->wire[0] = END;
    writer->length = 1;
    writer->crc = 0;
}

void framing_append(framing_writer *writer, const void *bytes, size_t count)
{
    const uint8_t *next = bytes;
    uint8_t *out = writer->wire + writer->length;
    writer->crc = crc32_extend(writer->crc, bytes, count);
    while (count--) {
        uint8_t byte = *next++;
        if (byte == END || byte == ESCAPE) {
            *out++ = ESCAPE;
            byte = byte == END ? ESCAPED_END : ESCAPED_ESCAPE;
        }
        *out++ = byte;
    }
    writer->length = (size_t)(out - writer->wire);
}

void framing_finish(framing_writer *writer)
{
    uint32_t crc = writer->crc;
    framing_append(writer, &crc, sizeof crc);
    writer->wire[writer->length++] = END;
}
