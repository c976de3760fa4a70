/* The integer forms of the feeder's features. Only the files that compute those include this. */
#ifndef HIF_FEATURE_UNITS_H
#define HIF_FEATURE_UNITS_H

#include "hif_change.h"

#define PUT(name, value) HIF_PUT(features, name, value)
#define UNKNOWN (-16 * HIF_OCTAVE)
/* Until the onset has left the second differences, they say nothing of randomness. */
#define PUT_RANDOM(name, log2_q12) \
    PUT(name, sixteenths(change->age && change->age < HIF_SETTLED_AGE ? UNKNOWN : (log2_q12)))

static inline int32_t sixteenths(int32_t log2_q12)
{
    return log2_q12 >> 8;
}

static inline int32_t over(int32_t size, int32_t reference_log2)
{
    return sixteenths(hif_log2(size) - reference_log2);
}

static inline int32_t ratio(int32_t size, int32_t reference)
{
    return over(size, hif_log2(reference));
}

static inline int32_t rms_amps(int32_t peak_log2, const hif_settings *settings)
{
    return sixteenths(peak_log2 + settings->amp_log2 - HIF_OCTAVE / 2);
}

static inline int32_t angle(uint32_t turn)
{
    return (int32_t)turn >> 22;
}

#endif
