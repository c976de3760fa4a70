/* Instantaneous and inverse-time phase overcurrent, with inrush restraint. */
#ifndef HIF_OVERCURRENT_H
#define HIF_OVERCURRENT_H

#include "hif_event.h"
#include "hif_meter.h"

typedef struct {
    int32_t load; /* the heaviest phase, followed slowly and never during an overcurrent */
    bool reported;
    uint8_t clipped_bins[HIF_PHASES]; /* in the half cycle before the last */
    int32_t instant_frames;           /* above the instantaneous pickup */
    uint64_t travel[HIF_PHASES];      /* along the inverse-time curve */
} hif_overcurrent;

/* Call every half cycle. A trip is reported as `kind`, on `phases` if those are known. */
void hif_overcurrent_update(hif_overcurrent *element, const hif_meter *meter, const hif_sampler *sampler,
                            const hif_settings *settings, int kind, unsigned phases, hif_latch *latch,
                            hif_decision *decision);

#endif
