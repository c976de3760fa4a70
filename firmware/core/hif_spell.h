/* Sums up a spell: episodes that follow each other closely, such as the strikes of a failing joint and
 * the fault that they end in. It compares with the feeder as it was before the first of them. */
#ifndef HIF_SPELL_H
#define HIF_SPELL_H

#include "hif_change.h"

/* A level through the spell. */
typedef struct {
    int32_t now, peak;
    int32_t strong;       /* cycles with over half the peak */
    int32_t since_strong; /* cycles since the last of those */
} hif_course;

typedef struct {
    int32_t age;   /* 0 outside a spell */
    int32_t quiet; /* cycles since an episode */
    int32_t load_before, load_now;
    hif_phasor origin[HIF_SIGNALS];
    hif_course phase, residual;
#if HIF_VOLTAGE_CHANNEL >= 0
    hif_polar voltage_past[2][HIF_PHASES];
    hif_polar voltage_origin[HIF_PHASES];
#endif
    int32_t voltage_dip, voltage_low, voltage_high; /* over the voltage before, Q15 */
    int32_t voltage_neutral;                        /* zero sequence over the mean size, Q15 */
    hif_course shift;                               /* of the neutral, likewise */
} hif_spell;

/* Call after hif_change_update. The state starts zeroed. */
void hif_spell_update(hif_spell *spell, const hif_sampler *sampler, const hif_change *change);

#endif
