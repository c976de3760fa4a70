/* The supervisor of an arc-fault detection device: it adds up arcing cycles, and trips in time. */
#ifndef HIF_SERIES_TRIP_H
#define HIF_SERIES_TRIP_H

#include "hif_event.h"
#include "hif_series.h"
#include "hif_verdict.h"

typedef struct {
    int32_t evidence; /* Q16; 1 trips */
    int32_t rms_before;
    uint8_t picked_up, alarmed;
    bool confirmed; /* there has been an alarm since the last reset */
} hif_supervisor;

void hif_supervise(hif_supervisor *breaker, hif_extractor *series, const hif_settings *settings,
                   const hif_verdict *verdict, hif_latch *latch, hif_decision *decision);

#endif
