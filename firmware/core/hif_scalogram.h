/* The extractor of the `scalogram` features: one image of each disturbance, 26 ms after it is found.
 * It also gives one quiet image when it arms, 90 ms after the start. codegen/features/scalogram.py says what
 * an image holds. */
#ifndef HIF_SCALOGRAM_H
#define HIF_SCALOGRAM_H

#include "hif_bank.h"
#include "hif_onset.h"

#if HIF_RATE_HZ != 10000
#error "front_end.rate_hz: the scalogram features are timed for 10000 Hz"
#endif

typedef struct {
    int32_t until_image; /* bins; 0 when no disturbance is being taken */
    int32_t resting;     /* bins until the next one can be */
    hif_supply before;
    hif_onset onset;
    hif_bank bank; /* every signal uses it in turn */
    hif_history history;
} hif_extractor;

void hif_extractor_init(hif_extractor *scalogram, const hif_settings *settings);

/* Takes frames up to the next image, and returns how many. Sets `*step` if it reached one. */
size_t hif_extract(hif_extractor *scalogram, const hif_settings *settings, const int16_t *frames,
                   size_t count, hif_feature *features, hif_step_kind *step);

#endif
