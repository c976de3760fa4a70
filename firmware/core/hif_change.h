/* Separates what has changed on the feeder from the load that was there before.
 *
 * Each cycle's spectra are turned into the baseline's time frame and compared with it. The turn and gain
 * that the phases have in common are removed, which leaves each phase's own change, free of frequency
 * error and balanced load. While all is quiet the baseline follows the load, two cycles behind. A change
 * well above the usual starts an episode, in which the baseline stands still. The episode ends when the
 * change goes away or grows old, but never while `held`, so a standing fault is not learnt.
 *
 * Number format: 1/256 count, peak. Every sum of sizes stays under 2^30 for any samples. */
#ifndef HIF_CHANGE_H
#define HIF_CHANGE_H

#include "hif_meter.h"

#define HIF_UNREST_HISTORY 4
#define HIF_SETTLED_AGE 4 /* the first cycle whose second difference no longer holds the onset */

typedef struct {
    int32_t change;     /* size of the own change of the fundamental */
    int32_t distortion; /* summed sizes of the change of harmonics 2 to 7 */
    int32_t step;       /* how far the own change moved in the last cycle */
    int32_t flicker;    /* summed second differences of harmonics 2 to 5 */
    int32_t even;       /* the same for DC and harmonics 2 and 4, which load hardly moves */
    int32_t stray;      /* how far the change in the third harmonic is from its mean */
} hif_levels;

/* How far the most restless phase moved in one cycle. */
typedef struct {
    int32_t step, balanced;
} hif_unrest;

typedef struct {
    hif_spectrum baseline;
    hif_spectrum aligned[2]; /* the last cycle and the one before, in the baseline's frame */
    hif_spectrum mean;       /* the change, averaged over the episode or the last 16 cycles */
    hif_phasor own;          /* the own change of the fundamental in the last cycle */
    hif_phasor raw[2];       /* the fundamental as measured, in the last cycle and the one before */
    hif_phasor before;       /* that, ahead of the episode */
    hif_phasor onset;        /* the whole change of the fundamental as the episode began */
    hif_levels now;
    int32_t change_before; /* now.change of the cycle before */
    int32_t growth;        /* now.change less change_before */
    int32_t onset_change, peak_change;
    int32_t jitter_log2, flicker_log2, even_log2; /* typical second differences of the change */
    int32_t stray;                                /* the mean of now.stray */
} hif_signal;

typedef struct {
    bool held; /* set by the supervisor while it suspects a fault */
    bool residual_read;
    int32_t cycles;             /* seen so far, up to 2 */
    int32_t learnt;             /* cycles in the baseline's harmonics */
    int32_t fundamental_learnt; /* fewer when the load wanders */
    int32_t age;                /* cycles into the episode; 0 outside one */
    int32_t calm;               /* successive cycles of it without a change */
    int32_t onset_offset;
    int32_t onset_total, settled_total; /* the phases' summed currents, at onset and a little later */
    int lead;                           /* the phase that changed most */
    uint32_t turn;
    int32_t first_span; /* frames in the first cycle, Q16 */
    hif_levels usual, usual_residual;
    int32_t usual_balanced;
    hif_unrest unrest[HIF_UNREST_HISTORY]; /* newest first */
    hif_signal signal[HIF_SIGNALS];
} hif_change;

/* Call when a cycle has ended. The state starts zeroed, and is armed after two cycles. */
void hif_change_update(hif_change *change, const hif_meter *meter, const hif_settings *settings);

#endif
