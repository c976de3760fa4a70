#include "hif_meter.h"

#define SHORTEST_PERIOD ((int32_t)((int64_t)HIF_RATE_HZ * 65536 / 66))
#define LONGEST_PERIOD ((int32_t)((int64_t)HIF_RATE_HZ * 65536 / 44))
#define HALVES_LIMIT 1000
#define SEARCH_HALVES 24
#define RESIDUAL_WAIT_CYCLES 64

void hif_meter_init(hif_meter *meter, hif_sampler *sampler, const hif_settings *settings)
{
    meter->period = hif_clamp(settings->period, SHORTEST_PERIOD, LONGEST_PERIOD);
    hif_sampler_init(sampler, meter->period);
}

void hif_meter_channel(const hif_sampler *sampler, int channel, int harmonics, hif_spectrum *spectrum)
{
    /* Bins keep their place in the cycle, so a steady phasor stands still from half to half. */
    const int mid_cycle = sampler->closed % HIF_BINS != 0;
    hif_spectrum_measure(spectrum, hif_sampler_half(sampler, channel, !mid_cycle),
                         hif_sampler_half(sampler, channel, mid_cycle), harmonics);
}

/* Prefers the high-gain input, but stays off it for a while after it nears its rail. */
static bool read_residual(hif_meter *meter, const hif_sampler *sampler, const hif_settings *settings)
{
    if (HIF_RESIDUAL_CHANNEL < 0 || settings->residual_gain == 0 || !meter->cycle_ended) {
        return false;
    }
    const int channel = hif_max(HIF_RESIDUAL_CHANNEL, 0);
    const int32_t *bins = hif_sampler_half(sampler, channel, 1);
    int32_t peak = 0;
    for (int n = 0; n < HIF_BINS; n++) {
        peak = hif_max(peak, hif_abs(bins[n]));
    }
    meter->residual_wait =
        peak > HIF_FULL_SCALE / 8 * 7 ? RESIDUAL_WAIT_CYCLES : hif_max(meter->residual_wait - 1, 0);
    if (meter->residual_wait > 0 || peak == 0) {
        return false;
    }
    hif_spectrum *residual = &meter->spectrum[HIF_RESIDUAL];
    hif_meter_channel(sampler, channel, HIF_HARMONICS, residual);
    for (int h = 0; h < HIF_HARMONICS; h++) {
        residual->harmonic[h].re = hif_mul_q15(residual->harmonic[h].re, settings->residual_gain >> 1);
        residual->harmonic[h].im = hif_mul_q15(residual->harmonic[h].im, settings->residual_gain >> 1);
    }
    return true;
}

/* The period at which `period` frames advance the phase by one turn plus `advance`. */
static int32_t corrected(int32_t period, int32_t advance)
{
    const int32_t ratio_q30 = advance >> 2;
    const int32_t square_q30 = hif_mul_q30(ratio_q30, ratio_q30);
    const int32_t change_q30 = square_q30 - ratio_q30 - hif_mul_q30(square_q30, ratio_q30);
    return hif_clamp(period + hif_mul_q30(period, change_q30), SHORTEST_PERIOD, LONGEST_PERIOD);
}

/* A rough period from the two halves of the first cycle, so that the second can be the baseline even
 * when the frequency is far off. Offsets upset it, so it is used only when it finds a large error. */
static int32_t first_guess(const hif_meter *meter, const hif_sampler *sampler, int32_t least_size)
{
    static const int32_t silence[HIF_HALF_BINS];
    hif_phasor turn = {0, 0};
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        hif_spectrum first;
        hif_spectrum_measure(&first, hif_sampler_half(sampler, phase, 1), silence, 2);
        const hif_phasor second = hif_difference(meter->spectrum[phase].harmonic[1], first.harmonic[1]);
        turn =
            hif_sum(turn, hif_rotate_q15(second, hif_unit_q15(0u - hif_to_polar(first.harmonic[1]).angle)));
    }
    const hif_polar found = hif_to_polar(turn);
    const int32_t advance = (int32_t)found.angle;
    const bool usable = found.size > least_size && advance > -(1 << 29) && advance < 1 << 29;
    return usable && hif_abs(advance) > 1 << 25 ? corrected(meter->period, 2 * advance) : meter->period;
}

/* The period that the last two cycles show, judged on the phases that kept their size. */
static int32_t measure_period(const hif_meter *meter, int32_t least_size)
{
    int32_t advances[3] = {0, 0, 0};
    int usable = 0;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        const hif_polar now = meter->fundamental[phase], before = meter->cycle_before[phase];
        if (now.size > least_size && hif_abs(now.size - before.size) < now.size >> 2) {
            advances[usable++] = hif_clamp((int32_t)(now.angle - before.angle), -(1 << 30), 1 << 30);
        }
    }
    int32_t advance = usable == 1 ? advances[0] : hif_median(advances[0], advances[1], advances[2]);
    /* Far off frequency each phase has an error, which the mean cancels. */
    if (usable == 3 && meter->halves == 4) {
        advance = advances[0] / 3 + advances[1] / 3 + advances[2] / 3;
    }
    return usable ? corrected((meter->period + meter->period_before) >> 1, advance) : meter->period;
}

/* A step in load angle looks like two cycles of another frequency, which a median of five ignores. */
static int32_t follow_period(hif_meter *meter, int32_t measured)
{
    int32_t *kept = meter->measured_periods;
    for (int i = HIF_PERIOD_HISTORY - 1; i >= 0; i--) {
        kept[i] = i > 0 && meter->settled ? kept[i - 1] : measured;
    }
    if (!meter->settled) {
        meter->settled = hif_abs(measured - meter->period) < measured >> 9 || meter->halves > SEARCH_HALVES;
        return measured;
    }
    return (meter->period + hif_median_of_five(kept[0], kept[1], kept[2], kept[3], kept[4])) >> 1;
}

void hif_meter_update(hif_meter *meter, hif_sampler *sampler, const hif_settings *settings)
{
    meter->halves = hif_min(meter->halves + 1, HALVES_LIMIT);
    meter->cycle_ended = sampler->closed % HIF_BINS == 0;
    const int harmonics = meter->cycle_ended ? HIF_HARMONICS : 3;
    hif_spectrum *spectrum = meter->spectrum;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        hif_meter_channel(sampler, phase, harmonics, &spectrum[phase]);
        meter->fundamental[phase] = hif_to_polar(spectrum[phase].harmonic[1]);
    }
    if (!meter->cycle_ended) {
        return;
    }

    meter->residual_read = read_residual(meter, sampler, settings);
    for (int h = 0; h < HIF_HARMONICS && !meter->residual_read; h++) {
        hif_phasor total = spectrum[0].harmonic[h];
        for (int phase = 1; phase < HIF_PHASES; phase++) {
            total = hif_sum(total, spectrum[phase].harmonic[h]);
        }
        spectrum[HIF_RESIDUAL].harmonic[h] = total;
    }

    const int32_t least_size = 64 * settings->noise_floor;
    const bool searching = HIF_PHASES > 1 && !meter->settled && meter->halves > 2;
    /* One phase has no others to cancel its offset, which would upset the guess. */
    const int32_t period = HIF_PHASES > 1 && meter->halves == 2
                               ? first_guess(meter, sampler, least_size)
                               : follow_period(meter, measure_period(meter, least_size));
    for (int s = 0; searching && s < HIF_SIGNALS; s++) {
        hif_spectrum_unleak(&spectrum[s], meter->period, period);
        if (s < HIF_PHASES) {
            meter->fundamental[s] = hif_to_polar(spectrum[s].harmonic[1]);
        }
    }
    meter->period_before = meter->period;
    meter->period = period;
    hif_sampler_set_period(sampler, period);
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        meter->cycle_before[phase] = meter->fundamental[phase];
    }
}
