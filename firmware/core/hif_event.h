/* What every protection element shares: reporting an event, and the trip latch. */
#ifndef HIF_EVENT_H
#define HIF_EVENT_H

#include "hif_model.h"

typedef struct {
    bool tripped;
    bool blocked;
} hif_latch;

/* Returns false if the decision is full; the caller then tries again at the next step. */
bool hif_report(hif_decision *decision, int element, int kind, int level, unsigned phases);

/* Reports `phase` once when `condition` holds, and notes that in its bit of `raised`. */
void hif_raise(uint8_t *raised, bool condition, int phase, hif_decision *decision, int element, int kind,
               int level);

/* Latches and reports a trip, unless the relay is blocked or has tripped already. */
void hif_trip(hif_latch *latch, hif_decision *decision, int element, int kind, unsigned phases);

#endif
