#include "hif_series_trip.h"

#define ENOUGH (1 << 16)
#define LEAST_CYCLES 4 /* switching can look like an arc in three cycles running */
#define STUCK_MEAN (HIF_FULL_SCALE / 2)
#define KIND (HIF_KIND_FIRST_CLASS + HIF_CLASS_SERIES_ARC)
#define POINTS 5

/* The break times of IEC 62606 at 230 V, for 2.5, 5, 10, 16 and 32 A. Currents are log2 of amps, Q12. */
static const int32_t limit_currents[POINTS] = {5415, 9511, 13607, 16384, 20480};
static const int32_t limits_ms[POINTS] = {1000, 500, 250, 150, 120};

static int32_t break_time_ms(int32_t log_amps)
{
    const int32_t current = hif_clamp(log_amps, limit_currents[0], limit_currents[POINTS - 1]);
    int below = 0;
    while (current > limit_currents[below + 1]) {
        below++;
    }
    return limits_ms[below] - (limits_ms[below] - limits_ms[below + 1]) * (current - limit_currents[below]) /
                                  (limit_currents[below + 1] - limit_currents[below]);
}

/* Steady arcing trips in a third of the break time. The rest is for the cycle in which the arc began,
 * for cycles that are missed, for the current that the arc itself takes away, and for the contacts. */
static int32_t cycle_weight(int32_t period, int32_t log_amps)
{
    const int32_t cycle_ms_q16 = period / (HIF_RATE_HZ / 1000);
    return hif_min(3 * cycle_ms_q16 / break_time_ms(log_amps), 2 * ENOUGH / (2 * LEAST_CYCLES - 1));
}

static void weigh_cycle(hif_supervisor *breaker, const hif_extractor *series, const hif_settings *settings,
                        const hif_decision *decision)
{
    /* An arc may go out for a cycle, which must not buy it more time. */
    const int32_t rms = hif_max(series->rms, breaker->rms_before) + HIF_COUNT_LOG2;
    const int32_t weight = cycle_weight(series->meter.period, rms + settings->amp_log2);
    const bool flowing = rms > hif_log2(hif_rms_of_peak(settings->arc_least));
    /* A vote counts by how far it is from the threshold, and a healthy cycle takes back half as much. */
    const int32_t margin = (flowing ? hif_vote_for(decision, HIF_CLASS_SERIES_ARC) : 0) - settings->arc_vote;
    const int32_t span = margin > 0 ? HIF_VOTE_ONE - settings->arc_vote : 2 * settings->arc_vote;
    breaker->evidence = hif_clamp(breaker->evidence + weight * margin / span, 0, ENOUGH);
    breaker->rms_before = series->rms;
}

void hif_supervise(hif_supervisor *breaker, hif_extractor *series, const hif_settings *settings,
                   const hif_verdict *verdict, hif_latch *latch, hif_decision *decision)
{
    const hif_meter *meter = &series->meter;
    if (HIF_HAS_CLASSIFIER && HIF_CLASS_SERIES_ARC >= 0 && decision->classified != HIF_STEP_TICK) {
        weigh_cycle(breaker, series, settings, decision);
        if (breaker->evidence == 0) {
            breaker->picked_up = breaker->alarmed = 0;
        }
        const bool enough = breaker->evidence == ENOUGH;
        hif_raise(&breaker->picked_up, breaker->evidence > ENOUGH / 2, 0, decision, HIF_ELEMENT_ARCING, KIND,
                  HIF_LEVEL_PICKUP);
        hif_raise(&breaker->alarmed, enough, 0, decision, HIF_ELEMENT_ARCING, KIND, HIF_LEVEL_ALARM);
        if (enough) {
            hif_trip(latch, decision, HIF_ELEMENT_ARCING, KIND, 1);
        }
        /* A few odd cycles at switch-on are forgotten. Only an alarm stays the verdict. */
        breaker->confirmed |= enough;
        decision->verdict = (uint8_t)(breaker->confirmed ? HIF_CLASS_SERIES_ARC : verdict->leader);
    }
    const bool stuck = hif_abs(meter->spectrum[0].harmonic[0].re) > STUCK_MEAN;
    decision->outputs =
        (uint8_t)((breaker->alarmed ? HIF_OUTPUT_ALARM : 0) | (stuck ? 0 : HIF_OUTPUT_HEALTHY));
    decision->percent[0] = (uint8_t)(100 * breaker->evidence / ENOUGH);
    decision->period = (uint32_t)meter->period;
    decision->current[0] = (uint32_t)hif_rms_of_peak(meter->fundamental[0].size);
}
