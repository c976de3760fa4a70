/* Counts strikes: cycles in which a current has a much sharper corner than it usually does.
 *
 * It needs no baseline, so it also describes a fault that was burning before the relay started.
 * Number format: 1/256 count. A corner is a second difference of bins, under 2^27 for any samples. */
#ifndef HIF_STRIKES_H
#define HIF_STRIKES_H

#include "hif_meter.h"

#define HIF_STRIKE_LIMIT 64

typedef struct {
    int32_t count; /* cycles with a strike over a sixteenth of the highest */
    int32_t span;  /* cycles from the first of those to the last */
    int32_t since; /* cycles since the last */
    int32_t height, phase_corner, residual_corner; /* the highest of each */
    int32_t least_load, most_load;
} hif_tally;

typedef struct {
    hif_tally tally;
    int32_t load;
    int32_t usual_corner[HIF_SIGNALS];
} hif_strikes;

/* Call when a cycle has ended. The state starts zeroed. The tally starts again after a long lull, unless
 * `kept`. */
void hif_strikes_update(hif_strikes *strikes, const hif_meter *meter, const hif_sampler *sampler, bool kept);

#endif
