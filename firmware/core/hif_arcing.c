#include "hif_arcing.h"

#define UNANIMOUS 256
#define FORGETTING 64 /* slower than evidence grows, so that an arc that comes and goes still adds up */
#define BROKEN_CYCLES 120
#define DROPOUT_CYCLES 16 /* a doubtful arc then gives one pickup, not many */
#define TRIP_DOWNED 1
#define TRIP_ALWAYS 2

/* The vote for an arc on the lead phase. Whatever the rules say, an HIF's current returns through earth. */
static int32_t arc_vote(const hif_change *change, const hif_settings *settings, const hif_decision *decision)
{
    const hif_spectrum *lead = &change->signal[change->lead].mean;
    const hif_spectrum *residual = &change->signal[HIF_RESIDUAL].mean;
    const int32_t size = hif_size(lead->harmonic[1]) + hif_spectrum_distortion(lead);
    const int32_t residual_distortion = hif_spectrum_distortion(residual);
    const bool earthed = hif_size(residual->harmonic[1]) + residual_distortion > size / 3 ||
                         residual_distortion > 2 * change->usual_residual.distortion;
    if (size < settings->arc_least || !earthed) {
        return 0;
    }
    return hif_vote_for(decision, HIF_CLASS_HIF) + hif_vote_for(decision, HIF_CLASS_INTERMITTENT);
}

/* The evidence in one vote: up to UNANIMOUS above the bar, and down to -FORGETTING below it. */
static int32_t weigh(int32_t vote, const hif_settings *settings)
{
    const int32_t bar =
        settings->arc_vote + hif_mul_q15(HIF_VOTE_ONE - settings->arc_vote, HIF_EVIDENCE_MARGIN);
    const int32_t margin = vote - bar;
    return margin > 0 ? hif_min(UNANIMOUS * margin / (HIF_VOTE_ONE - bar), UNANIMOUS)
                      : FORGETTING * margin / bar;
}

static void watch_load(hif_arcing *element, const hif_meter *meter, const hif_settings *settings,
                       unsigned faulted)
{
    int32_t kept_q15[HIF_PHASES];
    bool steady = true;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        kept_q15[phase] =
            hif_min(hif_ratio_q15(meter->fundamental[phase].size, element->phase[phase].load), HIF_ONE_Q15);
    }
    const int32_t others_q15 = hif_median(kept_q15[0], kept_q15[1], kept_q15[2]);
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        hif_arcing_phase *state = &element->phase[phase];
        const int32_t size = meter->fundamental[phase].size;
        const bool lost =
            kept_q15[phase] < others_q15 - HIF_ONE_Q15 / 16 && state->load - size > settings->least_load >> 1;
        steady &= hif_abs(size - state->load) <= hif_max(size, settings->least_load) >> 5;
        if ((lost && element->load_known && !(element->picked_up >> phase & 1)) || faulted >> phase & 1) {
            state->broken_cycles = BROKEN_CYCLES;
        } else if (state->evidence == 0) {
            state->broken_cycles = hif_max(state->broken_cycles - 1, 0);
        }
        state->load = element->load_known ? state->load + ((size - state->load) >> 3) : size;
    }
    element->load_known |= steady; /* a start-up transient that dies away is no loss of load */
}

void hif_arcing_update(hif_arcing *element, const hif_meter *meter, const hif_change *change,
                       const hif_settings *settings, const hif_arcing_context *context, hif_latch *latch,
                       hif_decision *decision)
{
    watch_load(element, meter, settings, context->faulted);
    if (decision->classified == HIF_STEP_TICK || context->faulted) {
        return;
    }
    const int32_t vote = arc_vote(change, settings, decision), lead_gain = weigh(vote, settings);
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        hif_arcing_phase *state = &element->phase[phase];
        const uint8_t bit = (uint8_t)(1 << phase);
        const bool alarmed = element->alarmed & bit;
        const int32_t distortion = hif_spectrum_distortion(&change->signal[phase].mean);
        /* Load that wanders later may hide the arc from the rules, but not its harmonics. */
        const bool standing = alarmed && change->age && distortion > state->alarm_distortion >> 1 &&
                              distortion > 2 * change->usual.distortion;
        const int32_t gain = context->dead & bit     ? -UNANIMOUS
                             : standing              ? UNANIMOUS
                             : phase == change->lead ? lead_gain
                                                     : -FORGETTING / 2;
        state->evidence = hif_clamp(state->evidence + gain, 0, settings->arc_alarm);
        const bool voted = phase == change->lead && vote > settings->arc_vote && !(context->dead & bit);
        /* The first cycle of almost any event is ragged, so one vote is not enough. */
        const bool suspect = state->evidence > (voted && state->voted ? UNANIMOUS / 2 : UNANIMOUS);
        state->voted = voted;
        state->dropout_cycles = state->evidence ? DROPOUT_CYCLES : hif_max(state->dropout_cycles - 1, 0);
        if (state->dropout_cycles == 0) {
            element->picked_up &= (uint8_t)~bit;
        }
        if (state->evidence == 0) {
            element->alarmed &= (uint8_t)~bit;
            element->downed &= (uint8_t)~bit;
        }
        if (!alarmed) {
            state->alarm_distortion = distortion;
        }
        state->alarm_frames =
            alarmed ? hif_min(state->alarm_frames + (meter->period >> 16), settings->arc_trip_delay) : 0;

        hif_raise(&element->picked_up, suspect, phase, decision, HIF_ELEMENT_ARCING, HIF_KIND_HIF,
                  HIF_LEVEL_PICKUP);
        hif_raise(&element->alarmed, state->evidence >= settings->arc_alarm, phase, decision,
                  HIF_ELEMENT_ARCING, HIF_KIND_HIF, HIF_LEVEL_ALARM);
        hif_raise(&element->downed, element->alarmed & bit && state->broken_cycles, phase, decision,
                  HIF_ELEMENT_ARCING, HIF_KIND_DOWNED_CONDUCTOR, HIF_LEVEL_ALARM);

        const bool downed = element->downed & bit;
        const bool due = element->alarmed & bit && state->alarm_frames >= settings->arc_trip_delay &&
                         state->evidence == settings->arc_alarm;
        if (due && context->inputs_sound && settings->arc_trip >= (downed ? TRIP_DOWNED : TRIP_ALWAYS)) {
            hif_trip(latch, decision, HIF_ELEMENT_ARCING, downed ? HIF_KIND_DOWNED_CONDUCTOR : HIF_KIND_HIF,
                     bit);
        }
    }
}
