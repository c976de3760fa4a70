#include "hif_overcurrent.h"

#define TRIP_TRAVEL ((uint64_t)1 << 36)
#define CURVE_STEP (HIF_OCTAVE / HIF_CURVE_STEPS_PER_OCTAVE)
#define LEAST_CLIPPED_BINS 8
#define HEAVY_CLIPPED_BINS 20 /* inrush, which flows for part of each cycle, never clips this long */

static int count_clipped(const int32_t *bins)
{
    int count = 0;
    for (int n = 0; n < HIF_HALF_BINS; n++) {
        count += hif_abs(bins[n]) >= HIF_CLIPPED;
    }
    return count;
}

/* An input that has gone to the rail and not yet come back may be stuck. A fault leaves it in each cycle. */
static bool still_at_rail(const hif_sampler *sampler, int phase, int clipped_bins)
{
    const int32_t *halves[2] = {hif_sampler_half(sampler, phase, 1), hif_sampler_half(sampler, phase, 0)};
    const bool high = halves[1][HIF_HALF_BINS - 1] > 0;
    for (int n = HIF_BINS - clipped_bins; n < HIF_BINS; n++) {
        const int32_t value = halves[n / HIF_HALF_BINS][n % HIF_HALF_BINS];
        if ((high ? value : -value) < HIF_CLIPPED) {
            return false;
        }
    }
    return true;
}

/* A clipped sine's fundamental stops near full scale, but the time that it spends at the rail tells its
 * size: full scale over cos(pi/2 * share). The estimate is coarse, and stops at four times full scale. */
static int32_t unclipped(int32_t measured, int clipped_bins)
{
    if (clipped_bins < LEAST_CLIPPED_BINS) {
        return measured;
    }
    const int32_t cosine_q15 = hif_max(hif_unit_q15((uint32_t)clipped_bins << 25).re, HIF_ONE_Q15 / 4 - 64);
    return hif_max(measured, (1 << 30) / cosine_q15 << 8);
}

static int32_t pickup_level(int32_t setting, int32_t load_ratio_q8, int32_t load)
{
    return setting ? hif_max(setting, hif_mul_q15(load, load_ratio_q8 * 8) * 16) : INT32_MAX;
}

static uint64_t curve_travel(const hif_settings *settings, int32_t current, int32_t pickup, int32_t frames)
{
    const int32_t octaves =
        hif_clamp(hif_log2(current) - hif_log2(pickup), 0, (HIF_CURVE_POINTS - 1) * CURVE_STEP - 1);
    const int32_t *point = &settings->curve[octaves / CURVE_STEP];
    const int32_t per_octave =
        point[0] + hif_mul_q30(point[1] - point[0], octaves % CURVE_STEP * ((1 << 30) / CURVE_STEP));
    return (uint64_t)per_octave * (uint32_t)(octaves * frames) / HIF_OCTAVE;
}

void hif_overcurrent_update(hif_overcurrent *element, const hif_meter *meter, const hif_sampler *sampler,
                            const hif_settings *settings, int kind, unsigned phases, hif_latch *latch,
                            hif_decision *decision)
{
    const int32_t heaviest =
        hif_max(hif_max(meter->fundamental[0].size, meter->fundamental[1].size), meter->fundamental[2].size);
    if (element->load == 0) {
        element->load = heaviest + 1;
    }
    const int32_t instant_pickup =
        pickup_level(settings->instant_pickup, settings->instant_load_ratio, element->load);
    const int32_t inverse_pickup =
        pickup_level(settings->inverse_pickup, settings->inverse_load_ratio, element->load);
    const int32_t frames = (meter->period + (1 << 16)) >> 17;

    unsigned instant = 0, inverse = 0, timed_out = 0;
    bool inrush = false, heavy = false;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        const int32_t measured = meter->fundamental[phase].size;
        const int clipped =
            measured > HIF_FULL_SCALE / 4 ? count_clipped(hif_sampler_half(sampler, phase, 0)) : 0;
        const int in_cycle = clipped + element->clipped_bins[phase];
        const bool stuck = in_cycle >= LEAST_CLIPPED_BINS && still_at_rail(sampler, phase, in_cycle);
        const int32_t current = stuck ? 0 : unclipped(measured, in_cycle);
        heavy |= !stuck && in_cycle >= HEAVY_CLIPPED_BINS;
        element->clipped_bins[phase] = (uint8_t)clipped;

        instant |= (unsigned)(current >= instant_pickup) << phase;
        if (current > inverse_pickup) {
            const uint64_t travel = curve_travel(settings, current, inverse_pickup, frames);
            element->travel[phase] += element->travel[phase] < TRIP_TRAVEL ? travel : 0;
            inverse |= 1u << phase;
            /* One step ahead makes up for the time that the window takes to fill. */
            timed_out |= (unsigned)(element->travel[phase] + travel >= TRIP_TRAVEL) << phase;
        } else if (current < inverse_pickup - (inverse_pickup >> 4)) {
            element->travel[phase] = 0;
        }
        if ((instant | inverse) >> phase & 1 && settings->inrush_ratio) {
            inrush |= hif_size(meter->spectrum[phase].harmonic[2]) >
                      hif_mul_q15(measured, settings->inrush_ratio * 128);
        }
    }

    element->instant_frames =
        instant ? hif_min(element->instant_frames, settings->instant_delay) + frames : 0;
    if (!(instant | inverse)) {
        element->load += (heaviest - element->load) / 128;
        element->reported &= element->travel[0] || element->travel[1] || element->travel[2];
        return;
    }
    if (inrush && !heavy) {
        return;
    }
    if (!element->reported) {
        element->reported =
            hif_report(decision, inverse ? HIF_ELEMENT_INVERSE_TIME : HIF_ELEMENT_INSTANTANEOUS,
                       HIF_KIND_OVERCURRENT, HIF_LEVEL_PICKUP, instant | inverse);
    }
    if (element->instant_frames > settings->instant_delay) {
        hif_trip(latch, decision, HIF_ELEMENT_INSTANTANEOUS, kind, phases ? phases : instant | inverse);
    } else if (timed_out) {
        hif_trip(latch, decision, HIF_ELEMENT_INVERSE_TIME, kind, phases ? phases : inverse);
    }
}
