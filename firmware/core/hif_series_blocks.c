#include "hif_series_blocks.h"

#define EARLY_FRAMES (HIF_RATE_HZ / 500)
#define USES_HISS (HIF_USES_EITHER(HISS_D1) || HIF_USES_EITHER(HISS_D2_D3) || HIF_USES_EITHER(HISS_D4_D5))

static bool is_early(const hif_series_guide *guide, uint32_t angle)
{
    return (angle & 0x7fffffffu) < EARLY_FRAMES * guide->angle_step;
}

static void add_point(hif_series_blocks *blocks, const int16_t *samples)
{
    hif_series_totals *totals = &blocks->totals;
    int32_t before = blocks->last_sample, sum = HIF_SERIES_POINT / 2, jump = 0;
    for (int i = 0; i < HIF_SERIES_POINT; i++) {
        const int32_t sample = samples[i];
        sum += sample;
        if (HIF_USES(PEAK_TO_PEAK)) {
            totals->highest = hif_max(totals->highest, sample);
            totals->lowest = hif_min(totals->lowest, sample);
        }
        if (HIF_USES(CHANGE_RATE) || HIF_USES_EITHER(SPIKES)) {
            jump = hif_max(jump, hif_abs(sample - before));
        }
        before = sample;
    }
    const uint32_t slot = blocks->points_made++ % HIF_SERIES_KEPT;
    blocks->points[slot] = (int16_t)(sum >> 3);
    blocks->jumps[slot] = (uint16_t)jump;
    blocks->last_sample = before;
    totals->steepest = hif_max(totals->steepest, jump);
}

static void count_rest(hif_series_totals *totals, const hif_series_guide *guide, const int16_t *samples)
{
    const int32_t resting = guide->height / 10;
    for (uint32_t i = 0; i < HIF_BANK_BLOCK; i++) {
        if (is_early(guide, guide->angle + i * guide->angle_step)) {
            totals->early_samples++;
            totals->resting_samples += hif_abs(samples[i] - guide->zero) <= resting;
        }
    }
}

void hif_series_blocks_add(hif_series_blocks *blocks, hif_bank *bank)
{
    hif_series_totals *totals = &blocks->totals;
    hif_series_guide *guide = &blocks->guide;
    const int16_t *samples = hif_bank_input(bank);
    for (int at = 0; at < HIF_BANK_BLOCK; at += HIF_SERIES_POINT) {
        add_point(blocks, samples + at);
    }
    if (HIF_USES(ZERO_REST)) {
        count_rest(totals, guide, samples);
    }

    uint64_t energy[HIF_BANK_BANDS];
    hif_bank_take(bank, energy);
    const bool early = is_early(guide, guide->angle + HIF_BANK_BLOCK / 2 * guide->angle_step);
    guide->angle += HIF_BANK_BLOCK * guide->angle_step;
    totals->blocks++;
    totals->early_blocks += early;
    for (int band = 0; band < HIF_BANK_BANDS; band++) {
        totals->energy[band] += energy[band];
        totals->early_energy[band] += early ? energy[band] : 0;
    }
    totals->quietest = energy[0] < totals->quietest ? energy[0] : totals->quietest;

    const int32_t first = hif_abs(samples[0] - guide->zero),
                  last = hif_abs(blocks->last_sample - guide->zero);
    if (USES_HISS && hif_min(first, last) > guide->height / 3) {
        totals->flowing_blocks++;
        totals->hiss[0] += hif_log2_wide(energy[0]);
        totals->hiss[1] += hif_log2_wide(energy[1] + energy[2]);
        totals->hiss[2] += hif_log2_wide(energy[3] + energy[4]);
    }
}

void hif_series_blocks_clear(hif_series_blocks *blocks)
{
    /* Volatile, or compilers would call memset. */
    volatile uint8_t *const bytes = (volatile uint8_t *)&blocks->totals;
    for (size_t i = 0; i < sizeof blocks->totals; i++) {
        bytes[i] = 0;
    }
    blocks->totals.quietest = UINT64_MAX;
    blocks->totals.highest = INT16_MIN;
    blocks->totals.lowest = INT16_MAX;
}
