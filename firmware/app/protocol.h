/* The messages of docs/protocol.md; hil/protocol.py is the other end.
 * Every field is little-endian and naturally aligned, so these structs are the wire format. */
#ifndef HIF_PROTOCOL_H
#define HIF_PROTOCOL_H

#include "hif_relay.h"

#define PROTOCOL_VERSION 1u

enum {
    REQUEST_IDENTIFY = 1,
    REQUEST_STATUS,
    REQUEST_EVENT,
    REQUEST_RECORD,
    REQUEST_RELEASE_RECORD,
    REQUEST_BEGIN_TEST,
    REQUEST_SAMPLES,
    REQUEST_RESEND,
    REQUEST_END_TEST,
    REQUEST_HANG,

    REPLY_REFUSED = 0x80, /* and the lowest kind of reply */
    REPLY_DONE,
    REPLY_IDENTITY,
    REPLY_STATUS,
    REPLY_EVENT,
    REPLY_RECORD,
    REPLY_PROGRESS,
    REPLY_DECISION
};

enum {
    REFUSED_VERSION = 1,
    REFUSED_MALFORMED,
    REFUSED_MODEL,
    REFUSED_SETTINGS,
    REFUSED_NOT_TESTING,
    REFUSED_GONE
};

#define FAULT_SELF_TEST 1u
#define FAULT_CLOCK 2u
#define FAULT_INPUTS 4u
#define FAULT_ADC_STALLED 8u
#define FAULT_ADC_OVERRUN 16u

#define TEST_DRIVES_OUTPUTS 1u

/* A reply repeats the tag of its request. */
typedef struct {
    uint8_t kind;
    uint8_t version;
    uint16_t tag;
} packet_header;

typedef struct {
    uint32_t id;
    uint32_t first_frame;
} record_request;

typedef struct {
    uint32_t run; /* the host's name for this pass through one record */
    uint32_t flags;
    uint8_t model_hash[32];
    hif_settings settings;
} begin_request;

/* Coded blocks follow. */
typedef struct {
    uint32_t run;
    uint32_t first_frame;
    uint32_t frames;
} samples_request;

typedef struct {
    uint32_t run;
    uint32_t first_decision;
} resend_request;

/* Four packets of this size fill the serial ring. A table model's one row may need more. */
#define CODED_BYTES (3u * HIF_CHANNELS > 960u ? 3u * HIF_CHANNELS : 960u)

typedef struct {
    packet_header header;
    union {
        uint32_t number; /* of an event, a record or a run */
        record_request record;
        begin_request begin;
        resend_request resend;
        struct {
            samples_request samples;
            uint8_t coded[CODED_BYTES];
        } stream;
    } body;
} request;

typedef char request_has_no_padding[offsetof(request, body) == sizeof(packet_header) ? 1 : -1];

/* The settings in service follow. */
typedef struct {
    uint8_t model_hash[32];
    char board[16];
    uint32_t clock_hz;
    uint16_t faults;
    uint16_t watchdog_reset;
    uint16_t channels;
    uint16_t wired_channels; /* a bit for each */
    uint16_t settings_bytes;
    uint16_t decision_bytes;
    uint16_t coded_bytes;
    uint16_t window_bytes;
} identity_reply;

/* The latest decision in service follows. */
typedef struct {
    uint64_t uptime_ms;
    uint32_t adc_overruns;
    uint32_t serial_overruns;
    uint32_t damaged_packets;
    uint32_t worst_block_cycles;
    uint32_t events_logged;
    uint32_t record_id; /* 0 if none is held */
    uint32_t faults;
    uint16_t outputs; /* the pins, as HIF_OUTPUT_ bits */
    uint16_t testing;
} status_reply;

/* The decision that raised the events follows. */
typedef struct {
    uint64_t uptime_ms;
    uint64_t number;
} event_reply;

/* Interleaved int16 frames of the wired channels follow. */
typedef struct {
    uint64_t trigger_uptime_ms;
    uint32_t id;
    uint32_t frames;
    uint32_t period; /* as in the decision that triggered it */
    uint16_t trigger_frame;
    uint16_t decimation;
} record_reply;

typedef struct {
    uint32_t frames;
    uint32_t decisions;
} progress_reply;

/* The decision follows. */
typedef struct {
    uint32_t run;
    uint32_t number;
    uint32_t cycles; /* spent in hif_step since the decision before */
} decision_reply;

#endif
