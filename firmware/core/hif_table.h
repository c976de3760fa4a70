/* The extractor of a table model: each frame is one row of features. */
#ifndef HIF_TABLE_H
#define HIF_TABLE_H

#include "hif_model.h"

typedef struct {
    uint8_t unused; /* C has no empty struct */
} hif_extractor;

static inline void hif_extractor_init(hif_extractor *table, const hif_settings *settings)
{
    (void)table;
    (void)settings;
}

static inline size_t hif_extract(hif_extractor *table, const hif_settings *settings, const int16_t *frames,
                                 size_t count, hif_feature *features, hif_step_kind *step)
{
    (void)table;
    (void)settings;
    if (count == 0) {
        return 0;
    }
    for (int i = 0; i < HIF_FEATURES; i++) {
        features[i] = (int32_t)frames[2 * i + 1] * 65536 + (uint16_t)frames[2 * i];
    }
    *step = HIF_STEP_ACTIVE;
    return 1;
}

#endif
