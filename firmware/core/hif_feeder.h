/* The extractor for three phase currents: a decision every half cycle, and features every cycle. */
#ifndef HIF_FEEDER_H
#define HIF_FEEDER_H

#include "hif_bands.h"
#include "hif_spell.h"

typedef struct {
    hif_meter meter;
    hif_change change;
    hif_bands bands;
    hif_spell spell;
    hif_sampler sampler;
} hif_extractor;

void hif_extractor_init(hif_extractor *feeder, const hif_settings *settings);

/* Takes frames up to the next decision, and returns how many. Sets `*step` if it reached one. */
size_t hif_extract(hif_extractor *feeder, const hif_settings *settings, const int16_t *frames, size_t count,
                   hif_feature *features, hif_step_kind *step);

#endif
