/* Turns the votes of successive steps into one class for all that has been seen.
 *
 * With a quiet class, the verdict is the last other class to have led. Without one, the classes name whole
 * disturbances, and the verdict is the one with most votes over the longest disturbance. */
#ifndef HIF_VERDICT_H
#define HIF_VERDICT_H

#include "hif_model.h"

typedef struct {
    int32_t score[HIF_CLASSES]; /* the votes, smoothed over about four steps */
    int32_t leader;             /* the class that leads now, which may be the quiet one */
    uint8_t lead_steps;         /* how long it has led, up to 255 */
#if HIF_CLASS_QUIET < 0 && HIF_RATE_HZ > 0
    int32_t steps, longest;     /* of the present disturbance, and of the longest so far */
    int32_t tally[HIF_CLASSES]; /* the disturbance's votes, smoothed over about sixteen steps */
#endif
} hif_verdict;

void hif_verdict_update(hif_verdict *verdict, hif_decision *decision);

#endif
