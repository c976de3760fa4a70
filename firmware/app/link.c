#include "link.h"

#include "board.h"
#include "framing.h"
#include "uptime.h"

#define LONGEST_WAIT_MS 1000u

static union {
    request parsed;
    uint8_t bytes[sizeof(request) + FRAMING_CRC_BYTES];
} received;
static framing_reader reader = {.packet = received.bytes, .capacity = sizeof received.bytes};
static uint8_t incoming[256];
static size_t incoming_count, incoming_used;

/* identity_reply is the longest head. */
static uint8_t wire[FRAMING_WIRE_BYTES(sizeof(packet_header) + sizeof(identity_reply) + LINK_TAIL_BYTES)];
static framing_writer writer = {.wire = wire};
static size_t wire_sent;

/* Returns true once the whole reply is with the board. */
static bool send_some(void)
{
    if (wire_sent < writer.length)
        wire_sent += board_serial_write(wire + wire_sent, writer.length - wire_sent);
    return wire_sent == writer.length;
}

const request *link_poll(size_t *body_bytes)
{
    if (!send_some())
        return NULL;
    if (incoming_used == incoming_count) {
        incoming_count = board_serial_read(incoming, sizeof incoming);
        incoming_used = 0;
    }
    while (incoming_used < incoming_count) {
        size_t length = framing_read(&reader, incoming[incoming_used++]);
        /* Answering a reply would never end on a line that echoes. */
        if (length < sizeof(packet_header) || received.parsed.header.kind >= REPLY_REFUSED)
            continue;
        if (received.parsed.header.version != PROTOCOL_VERSION) {
            link_refuse(REFUSED_VERSION);
            return NULL;
        }
        *body_bytes = length - sizeof(packet_header);
        return &received.parsed;
    }
    return NULL;
}

void link_reply(uint8_t kind, const void *head, size_t head_bytes, const void *tail, size_t tail_bytes)
{
    for (uint64_t started_ms = uptime_ms(); !send_some() && uptime_ms() - started_ms < LONGEST_WAIT_MS;) {
        board_feed_watchdog();
        board_idle();
    }
    packet_header header = {kind, PROTOCOL_VERSION, received.parsed.header.tag};
    framing_begin(&writer);
    framing_append(&writer, &header, sizeof header);
    framing_append(&writer, head, head_bytes);
    framing_append(&writer, tail, tail_bytes);
    framing_finish(&writer);
    wire_sent = 0;
    send_some();
}

void link_refuse(uint32_t reason)
{
    link_reply(REPLY_REFUSED, &reason, sizeof reason, NULL, 0);
}

void link_done(void)
{
    link_reply(REPLY_DONE, NULL, 0, NULL, 0);
}

uint32_t link_damaged_packets(void)
{
    return reader.damaged;
}
