/* Finds an arc that is too faint to show in any one cycle.
 *
 * An arc draws a pulse at one or both crests of its phase's voltage. Each cycle, a matched filter reads
 * that pulse at eight places near the crest of the load current. A likelihood-ratio test then looks for a
 * lasting step in any reading, at any time in the last 32 cycles. White noise alone gives about 2.7.
 *
 * Number format: readings are in 1/256 count and held to 2^24, so their sums stay under 2^30. */
#ifndef HIF_CREST_STEP_H
#define HIF_CREST_STEP_H

#include "hif_meter.h"

#define HIF_CREST_PLACES 8
#define HIF_CREST_READINGS (HIF_PHASES * HIF_CREST_PLACES)
#define HIF_CREST_BLOCKS 8

/* A pulse at both crests has only an odd part. A pulse at one has an even part as large. */
typedef struct {
    int32_t odd, even;
} hif_crest_reading;

typedef struct {
    hif_crest_reading sum[HIF_CREST_READINGS];
    int32_t unrest; /* the summed mean change of the readings from cycle to cycle */
} hif_crest_block;

typedef struct {
    int32_t size_log2, over_noise_log2; /* of the likeliest step */
    int32_t age;                        /* cycles since it */
    int32_t cycles;                     /* in the blocks */
    uint32_t newest;
    hif_crest_reading last[HIF_CREST_READINGS];
    hif_crest_block block[HIF_CREST_BLOCKS];
} hif_crest_step;

/* Call when a cycle has ended. The state starts zeroed. */
void hif_crest_step_update(hif_crest_step *step, const hif_meter *meter, const hif_settings *settings);

#endif
