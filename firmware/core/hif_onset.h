/* Finds where a disturbance begins: the last cycle differs from the one before by much more than it has of
 * late. It follows the line frequency on the voltages, since an error there would look like such a
 * difference.
 *
 * Number format: a level is the sum over three phases of a bin's squared mean change, in counts^2 / 16.
 * It is held to 2^26, so that five of them and their multiples fit 32 bits. */
#ifndef HIF_ONSET_H
#define HIF_ONSET_H

#include "hif_history.h"

#define HIF_ONSET_FRAMES 32 /* in a bin */
#define HIF_ONSET_BINS 5    /* about a cycle */
#define HIF_ONSET_ARMING_BINS 28

typedef struct {
    int32_t period;
    int32_t voltage_square; /* the mean over the phases, in counts^2 */
} hif_supply;

typedef struct {
    int32_t bins;                               /* so far, up to a limit past arming */
    hif_supply supplies[HIF_ONSET_BINS];        /* as each recent bin left it, newest first */
    int32_t levels[HIF_GROUPS][HIF_ONSET_BINS]; /* likewise */
    int32_t usual[HIF_GROUPS];                  /* the running mean of older levels */
} hif_onset;

/* The state must be zeroed. */
void hif_onset_init(hif_onset *onset, int32_t period);

/* Call after each HIF_ONSET_FRAMES frames. The answer means nothing before HIF_ONSET_ARMING_BINS calls. */
bool hif_onset_update(hif_onset *onset, const hif_history *history);

/* The supply as it was before a disturbance that has just been found. */
static inline hif_supply hif_onset_supply(const hif_onset *onset)
{
    return onset->supplies[HIF_ONSET_BINS - 1];
}

#endif
