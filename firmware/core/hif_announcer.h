/* The supervisor of a model that only classifies: it reports each new verdict, and never trips. */
#ifndef HIF_ANNOUNCER_H
#define HIF_ANNOUNCER_H

#include "hif_event.h"
#include "hif_verdict.h"

typedef struct {
    uint8_t announced; /* the class last reported, plus one */
} hif_supervisor;

static inline void hif_supervise(hif_supervisor *announcer, hif_extractor *extractor,
                                 const hif_settings *settings, const hif_verdict *verdict, hif_latch *latch,
                                 hif_decision *decision)
{
    (void)extractor;
    (void)settings;
    (void)latch;
    if (verdict->leader + 1 != announcer->announced && verdict->leader != HIF_CLASS_QUIET) {
        hif_report(decision, HIF_ELEMENT_CLASSIFIER, HIF_KIND_FIRST_CLASS + verdict->leader, HIF_LEVEL_INFO, 0);
    }
    announcer->announced = (uint8_t)(verdict->leader + 1);
    decision->outputs = HIF_OUTPUT_HEALTHY;
}

#endif
