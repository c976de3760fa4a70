#include "hif_verdict.h"

void hif_verdict_update(hif_verdict *verdict, hif_decision *decision)
{
    /* Table rows are independent of each other, so nothing carries over. */
    const bool streaming = HIF_RATE_HZ > 0;
    uint8_t leader = 0;
    for (uint8_t i = 0; i < HIF_CLASSES; i++) {
        verdict->score[i] = decision->votes[i] + (streaming ? verdict->score[i] - (verdict->score[i] >> 2) : 0);
        if (verdict->score[i] > verdict->score[leader]) {
            leader = i;
        }
    }
    if (leader != verdict->leader) {
        verdict->lead_steps = 0;
    }
    verdict->leader = leader;
    if (verdict->lead_steps < UINT8_MAX) {
        verdict->lead_steps++;
    }

    /* An event stays the verdict when the feeder is quiet again. */
    const bool active = decision->classified == HIF_STEP_ACTIVE;
    const bool news = HIF_CLASS_QUIET < 0 ? active || !verdict->disturbed : leader != HIF_CLASS_QUIET;
    if (news || !streaming) {
        decision->verdict = leader;
    }
    verdict->disturbed |= active;
}
