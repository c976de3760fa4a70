#include "hif_bands.h"

void hif_bands_update(hif_bands *bands, hif_sampler *sampler, const hif_change *change,
                      const hif_settings *settings)
{
    if (sampler->blocks == 0) {
        return;
    }
    const int32_t scale =
        (16 - HIF_BANK_FRACTION_BITS) * HIF_OCTAVE - hif_log2(sampler->blocks * HIF_BANK_BLOCK);
    sampler->blocks = 0;
    /* The ADC's rounding noise, of which d1 holds half, d2 a quarter, and so on. */
    const int32_t least_d1 = hif_log2(7 * settings->noise_floor);
    const int32_t age = change->age;
    const bool restarted = age == 0 && change->learnt <= 1;

    for (int phase = 0; phase < HIF_PHASES; phase++) {
        uint64_t energy[HIF_BANK_BANDS], total = 0;
        hif_bank_take(&sampler->bank[phase], energy);
        for (int d = 0; d < HIF_DETAILS; d++) {
            hif_band *band = &bands->band[phase][d];
            const int32_t level =
                hif_max((hif_log2_wide(energy[d]) + scale) >> 1, least_d1 - d * (HIF_OCTAVE / 2));
            if (age == 0) {
                band->usual = restarted ? level : band->usual + ((band->last - band->usual) >> 2);
            } else if (age <= 2) {
                band->onset = hif_max(level, age == 1 ? band->last : band->onset);
            }
            band->recent =
                restarted || (age > 0 && age <= 3) ? level : band->recent + ((level - band->recent) >> 2);
            band->last = level;
        }
        if (HIF_USES(ENERGY_A) || HIF_USES(ENERGY_B) || HIF_USES(ENERGY_C)) {
            for (int b = 0; b < HIF_BANK_BANDS; b++) {
                total += energy[b];
            }
            const int32_t level = (hif_log2_wide(total) + scale) >> 1;
            bands->total[phase] =
                restarted ? level : bands->total[phase] + ((level - bands->total[phase]) >> 2);
        }
    }
}
