/* What every protection element shares: reading a vote, reporting an event, and the trip latch. */
#ifndef HIF_EVENT_H
#define HIF_EVENT_H

#include "hif_model.h"

typedef struct {
    bool tripped;
    bool blocked;
} hif_latch;

/* The vote for one of the HIF_CLASS_* labels, or 0 if the model lacks that class. */
static inline int32_t hif_vote_for(const hif_decision *decision, int label)
{
    return label < 0 ? 0 : decision->votes[label];
}

/* Returns false if the decision is full; the caller then tries again at the next step. */
bool hif_report(hif_decision *decision, int element, int kind, int level, unsigned phases);

/* Reports `phase` once when `condition` holds, and notes that in its bit of `raised`. */
void hif_raise(uint8_t *raised, bool condition, int phase, hif_decision *decision, int element, int kind,
               int level);

/* Latches and reports a trip, unless the relay is blocked or has tripped already. */
void hif_trip(hif_latch *latch, hif_decision *decision, int element, int kind, unsigned phases);

#endif
