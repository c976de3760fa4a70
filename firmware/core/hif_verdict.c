#include "hif_verdict.h"

#define LONG_STEPS 64 /* a disturbance this long replaces any earlier one */

/* Adds the votes to totals that forget 1 / 2^shift a step, and returns the class that then leads. */
static uint8_t add_votes(int32_t totals[HIF_CLASSES], const uint16_t *votes, int shift)
{
    uint8_t leader = 0;
    for (uint8_t i = 0; i < HIF_CLASSES; i++) {
        totals[i] += votes[i] - (totals[i] >> shift);
        if (totals[i] > totals[leader]) {
            leader = i;
        }
    }
    return leader;
}

void hif_verdict_update(hif_verdict *verdict, hif_decision *decision)
{
    /* Table rows are independent of each other, so nothing carries over. */
    const bool streaming = HIF_RATE_HZ > 0;
    const uint8_t leader = add_votes(verdict->score, decision->votes, streaming ? 2 : 0);
    if (leader != verdict->leader) {
        verdict->lead_steps = 0;
    }
    verdict->leader = leader;
    if (verdict->lead_steps < UINT8_MAX) {
        verdict->lead_steps++;
    }

    /* An event stays the verdict when the feeder is quiet again. */
#if HIF_CLASS_QUIET < 0 && HIF_RATE_HZ > 0
    const bool active = decision->classified == HIF_STEP_ACTIVE;
    const bool begins = active && verdict->steps == 0;
    const uint8_t most = add_votes(verdict->tally, decision->votes, begins ? 0 : 4);
    verdict->steps = active ? verdict->steps + (verdict->steps < LONG_STEPS) : 0;
    if (verdict->steps >= verdict->longest) {
        verdict->longest = verdict->steps;
        decision->verdict = most;
    }
#else
    if (verdict->leader != HIF_CLASS_QUIET || !streaming) {
        decision->verdict = leader;
    }
#endif
}
