/* Learns how much a healthy feeder usually moves. A part of hif_change. */
#ifndef HIF_USUAL_H
#define HIF_USUAL_H

#include "hif_common.h"

#define HIF_USUAL_CYCLES 16

static inline int32_t hif_toward(int32_t value, int32_t target, int32_t gain_q15)
{
    /* Rounded to nearest: rounding down would leave a long average below its target. */
    return value + ((hif_mul_q15(2 * (target - value), gain_q15) + 1) >> 1);
}

/* From a cycle in which nothing stands out. */
void hif_usual_learn(hif_change *change, const hif_cycle *now, int32_t gain_q15,
                     const hif_settings *settings);

/* From a cycle of an episode. The middle phase still shows the noise, and the residual's may have fallen. */
void hif_usual_learn_noise(hif_change *change, const hif_cycle *now, const hif_settings *settings);

#endif
