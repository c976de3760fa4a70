/* The last tenth of a second of every channel, free of spikes, and how it differs from an earlier cycle.
 *
 * Channels come in groups of three phases. A place counts frames from the start, and wraps.
 * Periods and delays are frames, Q16. Every value fits 18 bits, whatever the samples. */
#ifndef HIF_HISTORY_H
#define HIF_HISTORY_H

#include "hif_math.h"
#include "hif_model.h"

#define HIF_GROUPS (HIF_CHANNELS / 3)
#define HIF_VOLTAGE_GROUP (HIF_VOLTAGE_CHANNEL / 3)
#define HIF_HISTORY_FRAMES 1024u

typedef struct {
    uint32_t end; /* the place after the newest frame */
    int16_t raw[HIF_CHANNELS][4];
    int16_t samples[HIF_CHANNELS][HIF_HISTORY_FRAMES];
} hif_history;

/* Keeps the median of the last five samples, which removes a spike of one or two. */
static inline void hif_history_add(hif_history *history, const int16_t *frame)
{
    for (int channel = 0; channel < HIF_CHANNELS; channel++) {
        int16_t *raw = history->raw[channel];
        history->samples[channel][history->end % HIF_HISTORY_FRAMES] =
            (int16_t)hif_median_of_five(raw[0], raw[1], raw[2], raw[3], frame[channel]);
        raw[history->end % 4] = frame[channel];
    }
    history->end++;
}

static inline int32_t hif_history_at(const hif_history *history, int channel, uint32_t place)
{
    return history->samples[channel][place % HIF_HISTORY_FRAMES];
}

/* The sample at `place`, less the waveform `delay` before it. */
static inline int32_t hif_history_change(const hif_history *history, int channel, uint32_t place,
                                         int32_t delay)
{
    const uint32_t before = place - (uint32_t)(delay >> 16);
    const int32_t later = hif_history_at(history, channel, before);
    const int32_t step = hif_history_at(history, channel, before - 1) - later;
    return hif_history_at(history, channel, place) - later - ((step * ((delay & 0xffff) >> 4) + 2048) >> 12);
}

#endif
