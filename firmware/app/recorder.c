#include "recorder.h"

#include "app_config.h"
#include "board.h"
#include "link.h"
#include "uptime.h"

#define BUFFER_SAMPLES 4608u /* more than RECORDER_IDLE_BYTES */
#define BLOCK_FRAMES (BOARD_ADC_FRAMES / APP_RECORDER_DECIMATION)

/* In frames: whole blocks, so that no block wraps. */
#define CAPACITY (BUFFER_SAMPLES / (APP_WIRED_COUNT * BLOCK_FRAMES) * BLOCK_FRAMES)

typedef struct {
    int16_t samples[BUFFER_SAMPLES];      /* a ring */
    uint32_t next, filled, after_trigger; /* in frames */
    uint32_t id, period;
    unsigned level; /* HIF_LEVEL_INFO, which is 0, until triggered, and once released */
    uint64_t trigger_ms;
} buffer;

static buffer buffers[2];
static buffer *live = &buffers[0], *held = &buffers[1];
static uint32_t records;

static void clear_live(void)
{
    live->next = live->filled = live->level = 0;
}

static void finish_record(void)
{
    if (live->level < held->level) {
        live->level = 0;
        return;
    }
    buffer *finished = live;
    live = held;
    held = finished;
    held->id = ++records;
    clear_live();
}

void recorder_restart(void)
{
    if (live->level)
        finish_record();
    clear_live();
}

void recorder_add(const int16_t *frames)
{
    /* A pickup comes cycles after its cause, so three quarters of a record lie before the trigger. The record
     * ends only now, so that it gets the events of its last block. */
    if (live->level && live->after_trigger >= CAPACITY / 4u)
        finish_record();
    int16_t *column = live->samples + live->next * APP_WIRED_COUNT;
#pragma GCC unroll 1
    for (unsigned channel = 0; channel < APP_ADC_CHANNELS; channel++) {
        if (!(APP_WIRED_CHANNELS >> channel & 1u))
            continue;
        const int16_t *sample = frames + channel;
        int16_t *out = column++;
        for (unsigned frame = 0; frame < BLOCK_FRAMES; frame++, out += APP_WIRED_COUNT) {
            int32_t sum = 0;
#pragma GCC unroll 4
            for (unsigned part = 0; part < APP_RECORDER_DECIMATION; part++, sample += APP_ADC_CHANNELS)
                sum += *sample;
            *out = (int16_t)(sum / (int32_t)APP_RECORDER_DECIMATION);
        }
    }
    live->next = live->next + BLOCK_FRAMES == CAPACITY ? 0 : live->next + BLOCK_FRAMES;
    if (live->filled < CAPACITY)
        live->filled += BLOCK_FRAMES;
    if (live->level)
        live->after_trigger += BLOCK_FRAMES;
}

void recorder_trigger(const hif_decision *decision, size_t frames_ago)
{
    if (!live->level) {
        live->after_trigger = (uint32_t)frames_ago / APP_RECORDER_DECIMATION;
        live->period = decision->period;
        live->trigger_ms = uptime_ms();
    }
    for (unsigned index = 0; index < decision->event_count; index++)
        if (decision->events[index].level > live->level)
            live->level = decision->events[index].level;
}

void *recorder_idle_memory(void)
{
    return live->samples;
}

uint32_t recorder_held_id(void)
{
    return held->level ? held->id : 0;
}

void recorder_send(const record_request *asked)
{
    if (!held->level || asked->id != held->id || asked->first_frame >= held->filled) {
        link_refuse(REFUSED_GONE);
        return;
    }
    uint32_t at = (held->next + CAPACITY - held->filled + asked->first_frame) % CAPACITY;
    uint32_t frames = LINK_TAIL_BYTES / sizeof(int16_t) / APP_WIRED_COUNT;
    if (frames > held->filled - asked->first_frame)
        frames = held->filled - asked->first_frame;
    if (frames > CAPACITY - at)
        frames = CAPACITY - at;
    record_reply head = {
        .trigger_uptime_ms = held->trigger_ms,
        .id = held->id,
        .frames = held->filled,
        .period = held->period,
        .trigger_frame = (uint16_t)(held->filled - held->after_trigger),
        .decimation = APP_RECORDER_DECIMATION,
    };
    link_reply(REPLY_RECORD, &head, sizeof head, held->samples + at * APP_WIRED_COUNT,
               frames * APP_WIRED_COUNT * sizeof(int16_t));
}

void recorder_release(uint32_t id)
{
    if (id == held->id)
        held->level = 0;
}
