/* The extractor for a line with currents from both ends: a decision every quarter of a nominal cycle.
 *
 * A frame is the three phases of one end and then of the other, sampled at the same instant and both
 * counted into the line. Frequency is not tracked, since whatever passes through cancels at any. */
#ifndef HIF_DIFFERENTIAL_H
#define HIF_DIFFERENTIAL_H

#include "hif_model.h"
#include "hif_recurrence.h"

#define HIF_PHASES 3
#define HIF_STEPS_PER_CYCLE 4

/* Sizes are the peak of a fundamental, in 1/256 count. */
typedef struct {
    int32_t until_point; /* frames from the last one, Q16 */
    int32_t oldest;      /* in `points` */
    int32_t due;         /* points until the next decision */
    bool started;
    bool surged; /* some phase's restraint is a quarter above its usual */
    int32_t local[HIF_PHASES];
    int32_t differential[HIF_PHASES];
    int32_t restraint[HIF_PHASES]; /* the two ends' sizes, added */
    int32_t usual_restraint[HIF_PHASES];
    int32_t residual; /* of the differentials */
    int16_t last_frame[HIF_CHANNELS];
    int16_t points[HIF_CHANNELS][HIF_POINTS]; /* the last cycle, as a ring */
} hif_extractor;

void hif_extractor_init(hif_extractor *line, const hif_settings *settings);

/* Takes frames up to the next decision, and returns how many. Sets `*step` if it reached one. */
size_t hif_extract(hif_extractor *line, const hif_settings *settings, const int16_t *frames, size_t count,
                   hif_feature *features, hif_step_kind *step);

#endif
