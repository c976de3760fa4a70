#include "hif_differential_trip.h"

#define STEP (HIF_VOTE_ONE / 2) /* the evidence of one unanimous step */
#define ENOUGH (11 * STEP / 2)  /* a CT that starts out saturated can mislead for a whole cycle */
#define STEPS_TO_NAME_OUTSIDE 3
#define GUARDED_STEPS (60 * HIF_STEPS_PER_CYCLE)
#define TRIPS_BY_CLASSIFIER 1
#define TRIPS_BY_RESTRAINT 2

/* The phases whose differential is above the pickup, and no mere echo of a larger one. */
static unsigned faulted_phases(const hif_extractor *line, const hif_settings *settings)
{
    const int32_t echo = line->differential[hif_largest(line->differential)] >> 2;
    unsigned phases = 0;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        phases |= (unsigned)(line->differential[phase] > hif_max(settings->differential_pickup, echo))
                  << phase;
    }
    return phases;
}

/* A fault outside the line shows before a CT saturates, and is remembered for when one does. */
static void watch_outside(hif_supervisor *zone, const hif_extractor *line, const hif_decision *decision)
{
    const bool outside = hif_vote_for(decision, HIF_CLASS_EXTERNAL) > STEP;
    zone->outside_steps = outside ? hif_min(zone->outside_steps + 1, STEPS_TO_NAME_OUTSIDE) : 0;
    zone->seen_outside |= zone->outside_steps == STEPS_TO_NAME_OUTSIDE;
    const bool guard = outside && (line->surged || zone->guarded_steps > 0);
    zone->guarded_steps = guard ? GUARDED_STEPS : hif_max(zone->guarded_steps - 1, 0);
}

/* While guarded, a vote needs the backing of the currents, which a heavy fault that moves inside gives. */
static void weigh_votes(hif_supervisor *zone, const hif_extractor *line, const hif_decision *decision,
                        bool above_pickup)
{
    const int phase = hif_largest(line->differential);
    const bool backed =
        zone->guarded_steps == 0 || 4 * line->differential[phase] > 3 * line->restraint[phase];
    const int32_t arc = hif_vote_for(decision, HIF_CLASS_HIF),
                  solid = hif_vote_for(decision, HIF_CLASS_INTERNAL);
    const int32_t margin = (above_pickup && backed ? arc + solid : 0) - STEP;
    zone->evidence = hif_clamp(zone->evidence + margin, 0, ENOUGH);
    if (margin > 0) {
        zone->arcing += arc - solid - (zone->arcing >> 3);
    } else if (zone->evidence == 0 && !zone->confirmed) {
        zone->arcing = 0;
    }
}

static void run_classifier(hif_supervisor *zone, const hif_extractor *line, const hif_settings *settings,
                           hif_latch *latch, hif_decision *decision)
{
    const unsigned phases = faulted_phases(line, settings);
    watch_outside(zone, line, decision);
    weigh_votes(zone, line, decision, phases != 0);
    const int label = zone->arcing > 0 || HIF_CLASS_INTERNAL < 0 ? HIF_CLASS_HIF : HIF_CLASS_INTERNAL;
    if (zone->evidence == ENOUGH) {
        const int kind = HIF_KIND_FIRST_CLASS + label;
        zone->confirmed = true;
        if (zone->announced != label + 1) {
            hif_report(decision, HIF_ELEMENT_CLASSIFIER, kind, HIF_LEVEL_ALARM, phases);
            zone->announced = (uint8_t)(label + 1);
        }
        if (settings->differential_trip & TRIPS_BY_CLASSIFIER) {
            hif_trip(latch, decision, HIF_ELEMENT_CLASSIFIER, kind, phases);
        }
    } else if (zone->evidence == 0) {
        zone->announced = 0;
    }
    /* The verdict names a fault inside the line only if the relay would trip for it. */
    const int healthy = zone->seen_outside || HIF_CLASS_QUIET < 0 ? HIF_CLASS_EXTERNAL : HIF_CLASS_QUIET;
    if (zone->confirmed || healthy >= 0) {
        decision->verdict = (uint8_t)(zone->confirmed ? label : healthy);
    }
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        decision->percent[phase] = (uint8_t)(phases >> phase & 1 ? 100 * zone->evidence / ENOUGH : 0);
    }
}

static int32_t operating_level(int32_t restraint, const hif_settings *settings)
{
    const int32_t beyond = hif_max(restraint - settings->restraint_knee, 0);
    return hif_max(settings->differential_pickup, hif_mul_q15(restraint - beyond, settings->restraint_slope) +
                                                      hif_mul_q15(beyond, settings->restraint_high_slope));
}

static void run_restraint(hif_supervisor *zone, const hif_extractor *line, const hif_settings *settings,
                          hif_latch *latch, hif_decision *decision)
{
    unsigned phases = 0;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        const bool above = line->differential[phase] > operating_level(line->restraint[phase], settings);
        zone->operating[phase] = above ? hif_min(zone->operating[phase] + 1, settings->restraint_steps) : 0;
        phases |= (unsigned)(zone->operating[phase] == settings->restraint_steps) << phase;
    }
    if (phases && !zone->picked_up) {
        hif_report(decision, HIF_ELEMENT_RESTRAINT, HIF_KIND_DIFFERENTIAL, HIF_LEVEL_PICKUP, phases);
    }
    zone->picked_up = phases != 0;
    if (phases && settings->differential_trip & TRIPS_BY_RESTRAINT) {
        hif_trip(latch, decision, HIF_ELEMENT_RESTRAINT, HIF_KIND_DIFFERENTIAL, phases);
    }
}

void hif_supervise(hif_supervisor *zone, hif_extractor *line, const hif_settings *settings,
                   const hif_verdict *verdict, hif_latch *latch, hif_decision *decision)
{
    (void)verdict;
    if (HIF_HAS_CLASSIFIER && (HIF_CLASS_INTERNAL >= 0 || HIF_CLASS_HIF >= 0)) {
        run_classifier(zone, line, settings, latch, decision);
    }
    run_restraint(zone, line, settings, latch, decision);
    decision->outputs = (uint8_t)((zone->announced ? HIF_OUTPUT_ALARM : 0) | HIF_OUTPUT_HEALTHY);
    decision->period = (uint32_t)settings->period;
    decision->residual = (uint32_t)hif_rms_of_peak(line->residual);
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        decision->current[phase] = (uint32_t)hif_rms_of_peak(line->local[phase]);
    }
}
