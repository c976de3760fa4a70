#include "hif_fault_type.h"

#include "hif_fault_earth.h"

#define LAST_TYPING_HALF 4 /* later, the bins from before the fault are gone */
#define FORGET_HALVES 1000

/* What the fault has added, over the last cycle. */
typedef struct {
    int32_t area[HIF_PHASES];
    int32_t highest[HIF_PHASES], lowest[HIF_PHASES];
} added;

static added measure_added(const hif_sampler *sampler, int halves_back)
{
    added sum = {{0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
    for (int half = 0; half < 2; half++) {
        for (int n = 0; n < HIF_HALF_BINS; n++) {
            for (int phase = 0; phase < HIF_PHASES; phase++) {
                const int32_t now = hif_sampler_half(sampler, phase, half)[n];
                const int32_t extra = now - hif_sampler_half(sampler, phase, half + halves_back)[n];
                sum.area[phase] += hif_abs(extra) >> 5;
                sum.highest[phase] = hif_max(sum.highest[phase], extra);
                sum.lowest[phase] = hif_min(sum.lowest[phase], extra);
            }
        }
    }
    return sum;
}

static void name_fault(hif_fault_type *element, const hif_meter *meter, const hif_sampler *sampler,
                       const hif_settings *settings, bool cold_load, hif_decision *decision)
{
    const added sum = measure_added(sampler, element->halves < 3 || meter->halves < 8 ? 4 : 6);
    const int lead = hif_largest(sum.area);
    /* Inrush and arc pulses flow one way only. */
    if (hif_min(sum.highest[lead], -sum.lowest[lead]) < hif_max(sum.highest[lead], -sum.lowest[lead]) >> 3) {
        return;
    }
    unsigned phases = 0;
    int count = 0;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        if (sum.area[phase] > hif_mul_q15(sum.area[lead], HIF_ONE_Q15 * 3 / 8)) {
            phases |= 1u << phase;
            count++;
        }
    }
    /* A balanced change is more often load, so its mean, and not just its peak, must pass the least. */
    if (count == 3 && (cold_load || sum.area[lead] < element->least)) {
        return;
    }
    int kind = count == 1 ? HIF_KIND_LG : HIF_KIND_LLLG;
    if (count == 2) {
        const int halves = hif_min(element->halves + 1, hif_min(meter->halves - 4, 4));
        const int sound_phase = (int)(~phases & 7) >> 1;
        kind = hif_fault_is_earthed(sampler, settings, sound_phase, halves) ? HIF_KIND_LLG : HIF_KIND_LL;
    }
    if (hif_report(decision, HIF_ELEMENT_FAULT_TYPE, kind, HIF_LEVEL_PICKUP, phases)) {
        element->kind = (uint8_t)kind;
        element->phases = (uint8_t)phases;
    }
}

void hif_fault_type_update(hif_fault_type *element, const hif_meter *meter, const hif_sampler *sampler,
                           const hif_settings *settings, bool cold_load, hif_decision *decision)
{
    const hif_phasor *before = element->past[2], *neighbour = element->past[element->seen > 3 ? 3 : 1];
    if (element->halves == 0) {
        const int32_t load = hif_max3(hif_size(before[0]), hif_size(before[1]), hif_size(before[2]));
        element->least = hif_max(settings->fault_least, load >> 2);
        /* A current that was already moving, as at start-up, must move far more. */
        for (int phase = 0; phase < HIF_PHASES; phase++) {
            element->least =
                hif_max(element->least, 4 * hif_size(hif_difference(before[phase], neighbour[phase])));
        }
    }
    bool faulted = false;
    for (int phase = 0; phase < HIF_PHASES && element->seen > 2; phase++) {
        faulted |=
            hif_size(hif_difference(meter->spectrum[phase].harmonic[1], before[phase])) > element->least &&
            meter->fundamental[phase].size > hif_size(before[phase]);
    }

    if (faulted && element->halves < (element->phases ? FORGET_HALVES : LAST_TYPING_HALF)) {
        element->halves++;
        if (element->halves > 1 && !element->phases) {
            name_fault(element, meter, sampler, settings, cold_load, decision);
        }
        return;
    }
    for (int i = 3; i >= 0; i--) {
        for (int phase = 0; phase < HIF_PHASES; phase++) {
            element->past[i][phase] =
                i && !element->halves ? element->past[i - 1][phase] : meter->spectrum[phase].harmonic[1];
        }
    }
    /* The load that comes back when a fault clears is not a new fault. */
    element->seen = element->phases ? 0 : (uint8_t)hif_min(element->seen + 1, 4);
    element->halves = 0;
    element->phases = 0;
}
