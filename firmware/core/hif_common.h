/* Takes out of a cycle what the three phases have in common: time shift, and the swell of load and its
 * harmonics. A part of hif_change. */
#ifndef HIF_COMMON_H
#define HIF_COMMON_H

#include "hif_change.h"

/* One cycle in the baseline's frame. */
typedef struct {
    hif_spectrum aligned[HIF_SIGNALS];
    hif_spectrum delta[HIF_SIGNALS];
    hif_levels pooled; /* the mean over the phases */
    hif_unrest unrest;
    int32_t least; /* the rounding noise of one phasor */
} hif_cycle;

/* Holds a worked-out phasor of signal `s` to about what a measured one can reach, so that sums fit. */
static inline hif_phasor hif_bounded(hif_phasor z, int s)
{
    const int32_t limit = s == HIF_RESIDUAL ? 4 * HIF_FULL_SCALE : 3 * (HIF_FULL_SCALE / 2);
    const hif_phasor held = {hif_clamp(z.re, -limit, limit), hif_clamp(z.im, -limit, limit)};
    return held;
}

/* Fills `now->aligned`. Returns the fundamental's common gain less one, Q30, which it leaves in. */
int32_t hif_common_remove(hif_change *change, const hif_meter *meter, hif_cycle *now);

#endif
