/* Frames to features to votes to events.
 *
 * A feature set supplies two headers. Its extractor defines hif_extractor, hif_extractor_init and
 * hif_extract. Its supervisor defines hif_supervisor and hif_supervise. Both start from zeroed state. */
#include "hif_relay.h"

static void clear(void *state, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++) {
        ((uint8_t *)state)[i] = 0;
    }
}

bool hif_init(hif_relay *relay, const hif_settings *settings)
{
    const bool valid = hif_settings_valid(settings);
    const hif_settings chosen = valid ? *settings : hif_default_settings;
    clear(relay, sizeof *relay);
    relay->settings = chosen;
    relay->decision.verdict = HIF_CLASS_QUIET < 0 ? 0 : (uint8_t)HIF_CLASS_QUIET;
    hif_extractor_init(&relay->extractor, &relay->settings);
    return valid;
}

size_t hif_step(hif_relay *relay, const int16_t *frames, size_t count, const hif_decision **decision)
{
    hif_decision *next = &relay->decision;
    hif_step_kind step = HIF_STEP_NONE;
    const size_t used = hif_extract(&relay->extractor, &relay->settings, frames, count, next->features, &step);
    next->frame += (uint32_t)used;
    *decision = NULL;
    if (step == HIF_STEP_NONE) {
        return used;
    }

    next->classified = (uint8_t)step;
    clear(next->events, next->event_count * sizeof next->events[0]);
    next->event_count = 0;
#if HIF_HAS_CLASSIFIER
    if (step != HIF_STEP_TICK) {
        hif_classify(next->features, next->votes, next->fired);
        hif_verdict_update(&relay->verdict, next);
    }
#endif
    hif_supervise(&relay->supervisor, &relay->extractor, &relay->settings, &relay->verdict, &relay->latch, next);
    if (relay->latch.tripped) {
        next->outputs |= HIF_OUTPUT_TRIP;
    }
    *decision = next;
    return used;
}

void hif_block(hif_relay *relay, bool blocked)
{
    relay->latch.blocked = blocked;
}

void hif_reset(hif_relay *relay)
{
    clear(&relay->supervisor, sizeof relay->supervisor);
    relay->latch.tripped = false;
}
