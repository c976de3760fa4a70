/* The extractor of the `sequence` features: sizes of the phases and of their symmetrical components, once
 * a nominal line cycle. It tracks no frequency and waits for no change, so noise cannot lead it astray.
 *
 * Number format: a bin is the plain sum of its frames, under 2^23 for the longest period allowed. */
#ifndef HIF_SEQUENCE_H
#define HIF_SEQUENCE_H

#include "hif_model.h"
#include "hif_spectrum.h"

typedef struct {
    int32_t elapsed; /* frames into the open bin, Q16 */
    int32_t bin;
    int32_t healthy_voltage; /* the highest positive-sequence voltage of late */
    int32_t bins[HIF_CHANNELS][HIF_BINS];
} hif_extractor;

static inline void hif_extractor_init(hif_extractor *sequence, const hif_settings *settings)
{
    (void)sequence;
    (void)settings;
}

/* Takes frames up to the end of a cycle, and returns how many. Sets `*step` if it reached one. */
size_t hif_extract(hif_extractor *sequence, const hif_settings *settings, const int16_t *frames, size_t count,
                   hif_feature *features, hif_step_kind *step);

#endif
