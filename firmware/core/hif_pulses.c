#include "hif_pulses.h"

#define NEAR_BINS 3

/* One phase's last three cycles. */
typedef struct {
    const int32_t *before, *middle, *after;
} cycles;

static cycles cycles_of(const hif_sampler *sampler, int phase)
{
    const cycles last = {hif_sampler_half(sampler, phase, 5), hif_sampler_half(sampler, phase, 3),
                         hif_sampler_half(sampler, phase, 1)};
    return last;
}

/* What the middle cycle has that neither neighbour has. Load, steps and decays all cancel. */
static int32_t stray(const cycles *last, int n)
{
    const int32_t before = last->before[n], after = last->after[n];
    return last->middle[n] - hif_clamp(last->middle[n], hif_min(before, after), hif_max(before, after));
}

static int32_t highest_stray(const cycles *last, int *at)
{
    int32_t highest = 0;
    *at = 0;
    for (int n = 0; n < HIF_BINS; n++) {
        /* A stray is no larger than the step into it, which rules out most bins cheaply. */
        if (hif_abs(last->middle[n] - last->before[n]) > highest && hif_abs(stray(last, n)) > highest) {
            highest = hif_abs(stray(last, n));
            *at = n;
        }
    }
    return highest;
}

/* One-sided and short, yet wider than the single bin that a spike on the wiring fills. */
static bool is_arc_pulse(const cycles *last, int at)
{
    const int32_t crest = stray(last, at), height = hif_abs(crest);
    int32_t near_sum = 0, near_area = 0, area = 0;
    for (int offset = -HIF_HALF_BINS; offset < HIF_HALF_BINS; offset++) {
        const int32_t value = stray(last, (at + offset) & (HIF_BINS - 1));
        area += hif_abs(value);
        if (hif_abs(offset) <= NEAR_BINS) {
            near_sum += crest > 0 ? value : -value;
            near_area += hif_abs(value);
        }
    }
    return near_sum > near_area >> 1 && near_area > height + (height >> 2) && area < 8 * height;
}

/* The mean change across the three cycles. Where that is large, as at start-up, a bump means nothing. */
static int32_t drift(const cycles *last)
{
    int32_t total = 0;
    for (int n = 0; n < HIF_BINS; n++) {
        total += hif_abs(last->after[n] - last->before[n]) >> 5;
    }
    return total;
}

void hif_pulses_update(hif_pulses *element, const hif_meter *meter, const hif_sampler *sampler,
                       const hif_settings *settings, unsigned ignored, hif_decision *decision)
{
    if (meter->halves < 6) {
        return;
    }
    cycles last[HIF_PHASES];
    int32_t heights[HIF_PHASES];
    int at[HIF_PHASES];
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        last[phase] = cycles_of(sampler, phase);
        heights[phase] = highest_stray(&last[phase], &at[phase]);
    }
    const int lead = hif_largest(heights);
    const int32_t ordinary = hif_median(heights[0], heights[1], heights[2]);
    const int32_t height = heights[lead];
    const int32_t load =
        hif_median(meter->fundamental[0].size, meter->fundamental[1].size, meter->fundamental[2].size);
    /* Load blips are small, and mostly return through the other phases. A large pulse may do so too, as an
     * arc between phases or on an unearthed feeder. */
    const int32_t earthed =
        hif_abs(stray(&last[0], at[lead]) + stray(&last[1], at[lead]) + stray(&last[2], at[lead]));
    const int32_t least = hif_max(settings->pulse_least, earthed > height >> 1 ? load >> 4 : load >> 3);
    const bool pulse = height > hif_max(least, 6 * element->usual) && !(ignored >> lead & 1) &&
                       (ordinary < height - (height >> 2) || height > load >> 1) &&
                       is_arc_pulse(&last[lead], at[lead]) && height > 3 * drift(&last[lead]);
    /* One closing switch can disturb two cycles. */
    const bool counts = pulse && !element->just_counted;
    element->just_counted = counts;
    const bool starting = meter->halves < 14;
    const int32_t limit = starting ? load >> 5 : 2 * element->usual + (least >> 3);
    element->usual += (hif_min(ordinary, limit) - element->usual) >> (starting ? 1 : 3);

    for (int phase = 0; phase < HIF_PHASES; phase++) {
        const uint8_t bit = (uint8_t)(1 << phase);
        element->frames_left[phase] = hif_max(element->frames_left[phase] - (meter->period >> 16), 0);
        if (counts && phase == lead) {
            element->count[phase] = hif_min(element->count[phase] + 1, settings->pulse_count);
            element->frames_left[phase] = settings->pulse_reset;
        } else if (element->frames_left[phase] == 0) {
            element->count[phase] = 0;
            element->picked_up &= (uint8_t)~bit;
            element->alarmed &= (uint8_t)~bit;
        }
        hif_raise(&element->picked_up, element->count[phase] > 0, phase, decision, HIF_ELEMENT_PULSES,
                  HIF_KIND_INTERMITTENT_ARC, HIF_LEVEL_PICKUP);
        hif_raise(&element->alarmed, element->count[phase] >= settings->pulse_count, phase, decision,
                  HIF_ELEMENT_PULSES, HIF_KIND_INTERMITTENT_ARC, HIF_LEVEL_ALARM);
    }
}
