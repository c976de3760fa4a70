#include "hif_strikes.h"

#define LULL_CYCLES 32
#define START_BINS 4 /* the first cycle has no bins before it, and holds the input filter's settling */

static void find_corners(const hif_sampler *sampler, bool first_cycle, int32_t corners[HIF_SIGNALS])
{
    int32_t residual[HIF_BINS] = {0};
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        const int32_t *bins = hif_sampler_half(sampler, phase, 1);
        const int32_t *earlier = hif_sampler_half(sampler, phase, 2) + HIF_HALF_BINS - 2;
        int32_t last = earlier[1], slope = earlier[1] - earlier[0];
        corners[phase] = 0;
        for (int n = 0; n < HIF_BINS; n++) {
            const int32_t corner = first_cycle && n < START_BINS ? 0 : bins[n] - last - slope;
            slope = bins[n] - last;
            last = bins[n];
            corners[phase] = hif_max(corners[phase], hif_abs(corner));
            residual[n] += corner;
        }
    }
    corners[HIF_RESIDUAL] = 0;
    for (int n = 0; n < HIF_BINS; n++) {
        corners[HIF_RESIDUAL] = hif_max(corners[HIF_RESIDUAL], hif_abs(residual[n]));
    }
}

/* How far the sharpest corner stands above the usual ones; 0 if none stands out. */
static int32_t strike_height(hif_strikes *strikes, const int32_t corners[HIF_SIGNALS], bool first_cycle)
{
    int32_t height = 0;
    for (int s = 0; s < HIF_SIGNALS; s++) {
        const int32_t risen = strikes->usual_corner[s] + (strikes->usual_corner[s] >> 5) + 1;
        const int32_t usual = hif_max(first_cycle ? corners[s] : hif_min(corners[s], risen), 256);
        if (corners[s] > 3 * usual) {
            height = hif_max(height, corners[s] - 2 * usual);
        }
        strikes->usual_corner[s] = usual;
    }
    return height;
}

void hif_strikes_update(hif_strikes *strikes, const hif_meter *meter, const hif_sampler *sampler, bool kept)
{
    const bool first_cycle = meter->halves <= 2;
    int32_t corners[HIF_SIGNALS];
    find_corners(sampler, first_cycle, corners);
    const int32_t height = strike_height(strikes, corners, first_cycle);
    const hif_polar *now = meter->fundamental;
    const int32_t load = hif_max3(now[0].size, now[1].size, now[2].size);

    hif_tally *tally = &strikes->tally;
    if (first_cycle || (tally->since >= LULL_CYCLES && !kept)) {
        const hif_tally fresh = {.since = tally->since, .least_load = first_cycle ? load : strikes->load};
        *tally = fresh;
    }
    tally->since = hif_min(tally->since + 1, HIF_STRIKE_LIMIT);
    if (height > tally->height >> 4) {
        const bool first = height >> 4 >= tally->height;
        tally->count = first ? 1 : hif_min(tally->count + 1, HIF_STRIKE_LIMIT);
        tally->span = first ? 1 : hif_min(tally->span + tally->since, HIF_STRIKE_LIMIT);
        tally->since = 0;
    }
    tally->height = hif_max(tally->height, height);
    tally->phase_corner = hif_max(tally->phase_corner, corners[hif_largest(corners)]);
    tally->residual_corner = hif_max(tally->residual_corner, corners[HIF_RESIDUAL]);
    tally->least_load = hif_min(tally->least_load, load);
    tally->most_load = hif_max(tally->most_load, load);
    strikes->load = load;
}
