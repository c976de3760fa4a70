#include "hif_common.h"

#define FOLLOWING_CYCLES 64

/* Updates the turn, and returns the common gain less one, Q30. The median leaves out a faulted phase. */
static int32_t follow_load(hif_change *change, const hif_meter *meter)
{
    int32_t turns[HIF_PHASES] = {0, 0, 0}, now[HIF_PHASES] = {1, 1, 1}, was[HIF_PHASES] = {1, 1, 1};
    int32_t gains_q15[HIF_PHASES] = {0, 0, 0};
    int loaded = 0;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        const hif_polar baseline = hif_to_polar(change->signal[phase].baseline.harmonic[1]);
        const hif_polar measured = meter->fundamental[phase];
        if (hif_min(baseline.size, measured.size) > change->usual.flicker) {
            turns[loaded] = (int32_t)(measured.angle - baseline.angle - change->turn);
            now[loaded] = measured.size;
            was[loaded] = baseline.size;
            /* Scaled up, so that small gains are told apart finely. */
            gains_q15[loaded++] = hif_ratio_q15(measured.size - baseline.size, baseline.size >> 6);
        }
    }
    change->turn += (uint32_t)(loaded == 1 ? turns[0] : hif_median(turns[0], turns[1], turns[2]));

    const int32_t middle_q15 = hif_median(gains_q15[0], gains_q15[1], gains_q15[2]);
    if (hif_abs(middle_q15) < 2 * HIF_ONE_Q15) {
        return middle_q15 * (1 << 9);
    }
    for (int i = 0; i < HIF_PHASES; i++) {
        gains_q15[i] = hif_ratio_q15(now[i] - was[i], was[i]);
    }
    return hif_min(hif_median(gains_q15[0], gains_q15[1], gains_q15[2]), HIF_ONE_Q15) * (1 << 15);
}

static void align(hif_cycle *now, const hif_meter *meter, uint32_t turn)
{
    /* The fundamental is large beside a faint fault, so it needs the finer unit. */
    const hif_phasor fine = hif_unit_q30(0u - turn);
    for (int s = 0; s < HIF_SIGNALS; s++) {
        const hif_phasor z = meter->spectrum[s].harmonic[1];
        now->aligned[s].harmonic[0] = meter->spectrum[s].harmonic[0];
        now->aligned[s].harmonic[1].re = hif_mul_q30(z.re, fine.re) - hif_mul_q30(z.im, fine.im);
        now->aligned[s].harmonic[1].im = hif_mul_q30(z.re, fine.im) + hif_mul_q30(z.im, fine.re);
    }
    const hif_phasor once = {fine.re / (1 << 15), fine.im / (1 << 15)};
    hif_phasor unit = once;
    for (int h = 2; h < HIF_HARMONICS; h++) {
        unit = hif_rotate_q15(unit, once);
        unit.re = hif_clamp(unit.re, -HIF_ONE_Q15, HIF_ONE_Q15);
        unit.im = hif_clamp(unit.im, -HIF_ONE_Q15, HIF_ONE_Q15);
        for (int s = 0; s < HIF_SIGNALS; s++) {
            now->aligned[s].harmonic[h] = hif_rotate_q15(meter->spectrum[s].harmonic[h], unit);
        }
    }
}

/* The two sources of the residual differ by the sensors' errors, which must not look like a change. */
static void switch_residual(hif_change *change, const hif_cycle *now)
{
    hif_signal *signal = change->signal;
    for (int h = 0; h < HIF_HARMONICS; h++) {
        hif_phasor baseline = now->aligned[HIF_RESIDUAL].harmonic[h];
        for (int phase = 0; phase < HIF_PHASES; phase++) {
            baseline = hif_sum(baseline, hif_difference(signal[phase].baseline.harmonic[h],
                                                        now->aligned[phase].harmonic[h]));
        }
        signal[HIF_RESIDUAL].baseline.harmonic[h] = hif_bounded(baseline, HIF_RESIDUAL);
    }
    change->usual_residual = change->usual;
}

/* change / baseline in Q15, held to +-1, and shrunk where the baseline is not well above `noise`. */
static hif_phasor relative_change(hif_phasor now, hif_phasor baseline, int32_t noise)
{
    hif_phasor moved = hif_difference(now, baseline);
    for (int32_t size = hif_size(moved) | hif_size(baseline) | noise; size >= 1 << 13; size >>= 2) {
        moved.re >>= 2;
        moved.im >>= 2;
        baseline.re >>= 2;
        baseline.im >>= 2;
        noise >>= 2;
    }
    const int32_t norm = baseline.re * baseline.re + baseline.im * baseline.im + noise * noise;
    const hif_phasor ratio = {hif_clamp(hif_ratio_q15(moved.re * baseline.re + moved.im * baseline.im, norm),
                                        -HIF_ONE_Q15, HIF_ONE_Q15),
                              hif_clamp(hif_ratio_q15(moved.im * baseline.re - moved.re * baseline.im, norm),
                                        -HIF_ONE_Q15, HIF_ONE_Q15)};
    return ratio;
}

/* The load's odd harmonics swell and turn together on all phases. The median leaves out a faulted one. */
static void remove_common_harmonics(hif_change *change, hif_cycle *now)
{
    for (int h = 3; h < HIF_HARMONICS; h += 2) {
        hif_phasor each[HIF_PHASES];
        for (int phase = 0; phase < HIF_PHASES; phase++) {
            each[phase] = relative_change(now->aligned[phase].harmonic[h],
                                          change->signal[phase].baseline.harmonic[h], change->usual.even);
        }
        const hif_phasor common = {hif_median(each[0].re, each[1].re, each[2].re),
                                   hif_median(each[0].im, each[1].im, each[2].im)};
        for (int s = 0; s < HIF_SIGNALS; s++) {
            hif_phasor *harmonic = &now->aligned[s].harmonic[h],
                       *baseline = &change->signal[s].baseline.harmonic[h];
            const hif_phasor shared = hif_rotate_q15(*baseline, common);
            *harmonic = hif_bounded(hif_difference(*harmonic, shared), s);
            if (change->age == 0) { /* the baseline would otherwise never see a lasting common change */
                baseline->re += shared.re / FOLLOWING_CYCLES;
                baseline->im += shared.im / FOLLOWING_CYCLES;
            }
        }
    }
}

/* The first cycle is measured before the frequency is known, and the second reveals its error. */
static void mend_first_cycle(hif_change *change, const hif_meter *meter)
{
    for (int s = 0; change->cycles == 1 && s < HIF_SIGNALS; s++) {
        hif_signal *signal = &change->signal[s];
        hif_spectrum_unleak(&signal->baseline, change->first_span, meter->period);
        signal->aligned[0] = signal->aligned[1] = signal->baseline;
    }
    change->first_span = meter->period_before;
}

int32_t hif_common_remove(hif_change *change, const hif_meter *meter, hif_cycle *now)
{
    if (change->cycles < 2) {
        mend_first_cycle(change, meter);
    }
    const int32_t gain_q30 = follow_load(change, meter);
    align(now, meter, change->turn);
    if (change->residual_read != meter->residual_read) {
        change->residual_read = meter->residual_read;
        switch_residual(change, now);
    }
    if (change->cycles >= 2) {
        remove_common_harmonics(change, now);
    }
    return gain_q30;
}
