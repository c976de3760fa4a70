/* What the series-arc features need from every sample, gathered a wavelet block at a time over one cycle.
 *
 * "Early" is the first 2 ms after each zero of the current's fundamental, as the last cycle placed them.
 * Samples are counts, and energies are as hif_bank.h gives them. */
#ifndef HIF_SERIES_BLOCKS_H
#define HIF_SERIES_BLOCKS_H

#include "hif_bank.h"
#include "hif_math.h"
#include "hif_model.h"

#define HIF_SERIES_POINT 8   /* samples */
#define HIF_SERIES_KEPT 1024 /* points: over two cycles */
#define HIF_SERIES_HISSES 3

/* A feature, or its trend. */
#define HIF_USES_EITHER(NAME) (HIF_USES(NAME) || HIF_USES(NAME##_TREND))

/* The last cycle's waveform, which says where in this cycle to look. */
typedef struct {
    uint32_t angle, angle_step; /* of the next sample, from a zero of the fundamental */
    int32_t zero, height;       /* the height is half of the peak-to-peak swing */
} hif_series_guide;

typedef struct {
    uint64_t energy[HIF_BANK_BANDS], early_energy[HIF_BANK_BANDS];
    uint64_t quietest;               /* the least energy in d1 of any block */
    int32_t hiss[HIF_SERIES_HISSES]; /* summed logarithms of energies, while current flows */
    int32_t blocks, early_blocks, flowing_blocks;
    int32_t early_samples, resting_samples; /* early ones within a tenth of the height from zero */
    int32_t steepest, highest, lowest;
} hif_series_totals;

typedef struct {
    hif_series_guide guide;
    hif_series_totals totals;
    int32_t last_sample;
    uint32_t points_made;            /* wraps */
    int16_t points[HIF_SERIES_KEPT]; /* a ring of the samples' means */
    uint16_t jumps[HIF_SERIES_KEPT]; /* the largest step from sample to sample in each */
} hif_series_blocks;

/* Call when a block has been pushed to the bank. */
void hif_series_blocks_add(hif_series_blocks *blocks, hif_bank *bank);

/* Starts a new cycle's totals. */
void hif_series_blocks_clear(hif_series_blocks *blocks);

#endif
