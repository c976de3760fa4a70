/* The phase currents as overcurrent protection needs them: made good for clipping, and never from an input
 * that is stuck at the rail. */
#ifndef HIF_CURRENTS_H
#define HIF_CURRENTS_H

#include "hif_meter.h"

typedef struct {
    int32_t size[HIF_PHASES];         /* of the fundamental; 0 for a stuck input */
    bool clipped;                     /* some phase reached the rail in the last cycle */
    bool heavily_clipped;             /* for longer than inrush, which flows for part of a cycle, ever does */
    uint8_t clipped_bins[HIF_PHASES]; /* in the last half cycle */
} hif_currents;

/* Call every half cycle. The state starts zeroed. */
void hif_currents_update(hif_currents *currents, const hif_meter *meter, const hif_sampler *sampler);

#endif
