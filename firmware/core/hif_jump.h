/* Describes the steepest recent jump of the currents.
 *
 * Current into a resistive fault rises within a millisecond, and current into a load, behind its own
 * inductance, more slowly. The three phases are taken as one rotating vector, so the rise of a balanced
 * jump does not depend on where in the cycle it comes. Slow drift, which may start an episode, is no jump.
 *
 * Number format: 1/256 count, peak; under 2^28 for any samples. */
#ifndef HIF_JUMP_H
#define HIF_JUMP_H

#include "hif_meter.h"

typedef struct {
    int32_t age;                     /* cycles since the jump, up to a limit */
    int32_t rise;                    /* its largest change within three bins */
    int32_t size[HIF_SIGNALS];       /* of the fundamental's change, by the first whole cycle after it */
    hif_phasor before[HIF_SIGNALS];  /* the fundamentals two cycles ahead of it */
    hif_phasor past[2][HIF_SIGNALS]; /* those of the last cycle and the one before */
} hif_jump;

/* Call when a cycle has ended. The state starts zeroed. An old jump is forgotten, unless `kept`. */
void hif_jump_update(hif_jump *jump, const hif_meter *meter, const hif_sampler *sampler, bool kept);

#endif
