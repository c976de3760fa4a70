#include "hif_event.h"

bool hif_report(hif_decision *decision, int element, int kind, int level, unsigned phases)
{
    /* The last place is kept for a trip, of which a step has at most one. */
    if (decision->event_count >= HIF_MAX_EVENTS - (level != HIF_LEVEL_TRIP)) {
        return false;
    }
    hif_event *event = &decision->events[decision->event_count++];
    event->kind = (uint8_t)kind;
    event->phases = (uint8_t)phases;
    event->level = (uint8_t)level;
    event->element = (uint8_t)element;
    return true;
}

void hif_raise(uint8_t *raised, bool condition, int phase, hif_decision *decision, int element, int kind,
               int level)
{
    const uint8_t bit = (uint8_t)(1 << phase);
    if (condition && !(*raised & bit) && hif_report(decision, element, kind, level, bit)) {
        *raised |= bit;
    }
}

void hif_trip(hif_latch *latch, hif_decision *decision, int element, int kind, unsigned phases)
{
    if (!latch->tripped && !latch->blocked) {
        latch->tripped = true;
        hif_report(decision, element, kind, HIF_LEVEL_TRIP, phases);
    }
}
