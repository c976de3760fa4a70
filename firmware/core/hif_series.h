/* The extractor for series arcs in one current: a decision every cycle, within 4 ms of its end. */
#ifndef HIF_SERIES_H
#define HIF_SERIES_H

#include "hif_meter.h"
#include "hif_series_blocks.h"
#include "hif_series_shape.h"

#if HIF_RATE_HZ != 100000
#error "front_end.rate_hz: the series-arc features are timed for 100000 Hz"
#endif

#define HIF_SERIES_ARMING_CYCLES 4 /* to find the frequency, and then to have two cycles to compare with */

/* Running means of logarithms, Q12, over the last few cycles. */
typedef struct {
    int32_t noise, hiss_d1, hiss_d2_d3, hiss_d4_d5;
    int32_t stillness, crossing_slope, shoulder, kink, spikes, rest_jitter;
    int32_t dissimilarity, size_jitter, persistence, restrike, change_peak, flicker_fast, flicker,
        flicker_slow;
    int32_t uneven_strike, asymmetry;
} hif_series_trends;

typedef struct {
    int32_t cycles;           /* so far, up to one past arming */
    int32_t stage;            /* of the last cycle's features; 0 when they are done */
    int32_t noise_counts;     /* rms, of a sample */
    int32_t zero, mean;       /* the sensor's offset, and the last cycle's mean, in 1/256 count */
    int32_t rms;              /* of the last cycle: log2 of counts, Q12 */
    int32_t rest, growth_q14; /* of the last cycle, as hif_series_shape.h gives them */
    hif_series_trends trends;
    hif_meter meter;
    hif_series_blocks blocks;
    hif_series_shape shape;
    hif_sampler sampler;
} hif_extractor;

void hif_extractor_init(hif_extractor *series, const hif_settings *settings);

/* Takes frames up to the next decision, and returns how many. Sets `*step` if it reached one. */
size_t hif_extract(hif_extractor *series, const hif_settings *settings, const int16_t *frames, size_t count,
                   hif_feature *features, hif_step_kind *step);

#endif
