/* The supervisor of the scalogram: it reports the class of each disturbance once, and never trips. */
#ifndef HIF_LOCATOR_H
#define HIF_LOCATOR_H

#include "hif_event.h"
#include "hif_scalogram.h"
#include "hif_verdict.h"
#include "hif_votes.h"

typedef struct {
    uint8_t named; /* the class last reported, plus one */
} hif_supervisor;

static inline void hif_supervise(hif_supervisor *locator, hif_extractor *scalogram,
                                 const hif_settings *settings, const hif_verdict *verdict, hif_latch *latch,
                                 hif_decision *decision)
{
    (void)settings;
    (void)verdict;
    (void)latch;
    if (HIF_HAS_CLASSIFIER && decision->classified == HIF_STEP_ACTIVE) {
        const int winner = hif_winner(decision->votes);
        if (winner == HIF_CLASS_QUIET) {
            scalogram->resting = 0; /* switching must not hide a fault that follows it */
        } else {
            hif_report(decision, HIF_ELEMENT_CLASSIFIER, HIF_KIND_FIRST_CLASS + winner, HIF_LEVEL_INFO, 0);
            locator->named = (uint8_t)(winner + 1);
        }
    }
    /* Each image stands alone, so earlier votes have no say. */
    if (locator->named || HIF_CLASS_QUIET >= 0) {
        decision->verdict = (uint8_t)(locator->named ? locator->named - 1 : HIF_CLASS_QUIET);
    }
    decision->period = (uint32_t)scalogram->before.period;
    decision->outputs = HIF_OUTPUT_HEALTHY;
}

#endif
