#include "hif_currents.h"

#define LEAST_CLIPPED_BINS 8
#define HEAVY_CLIPPED_BINS 20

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

void hif_currents_update(hif_currents *currents, const hif_meter *meter, const hif_sampler *sampler)
{
    currents->clipped = currents->heavily_clipped = false;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        const int32_t measured = meter->fundamental[phase].size;
        const int in_half =
            measured > HIF_FULL_SCALE / 4 ? count_clipped(hif_sampler_half(sampler, phase, 0)) : 0;
        const int in_cycle = in_half + currents->clipped_bins[phase];
        const bool stuck = in_cycle >= LEAST_CLIPPED_BINS && still_at_rail(sampler, phase, in_cycle);
        currents->size[phase] = stuck ? 0 : unclipped(measured, in_cycle);
        currents->clipped |= in_cycle > 0;
        currents->heavily_clipped |= !stuck && in_cycle >= HEAVY_CLIPPED_BINS;
        currents->clipped_bins[phase] = (uint8_t)in_half;
    }
}
