/* Turns the votes of successive steps into one class for all that has been seen. */
#ifndef HIF_VERDICT_H
#define HIF_VERDICT_H

#include "hif_model.h"

typedef struct {
    int32_t score[HIF_CLASSES]; /* the votes, smoothed over about four steps */
    int32_t leader;             /* the class that leads now, which may be the quiet one */
    uint8_t lead_steps;         /* how long it has led, up to 255 */
    bool disturbed;             /* a step has been active */
} hif_verdict;

void hif_verdict_update(hif_verdict *verdict, hif_decision *decision);

#endif
