/* The relay's harmonics, polar forms, sines and logarithms, each from the cheapest CMSIS-DSP kernel that
 * is precise enough. They replace the functions of the same names in hif_spectrum.c and hif_math.c. */
#include "arm_common_tables.h"
#include "arm_const_structs.h"
#include "arm_math.h"
#include "hif_spectrum.h"

#define HEADROOM_BITS 6 /* bins are under 2^25 */
#define TURNS_PER_RADIAN_Q32 683565276
#define LOG2_E_Q14 23637

static const arm_rfft_instance_q31 fft = {
    HIF_BINS, 0, 1, 8192 / HIF_BINS, realCoefAQ31, realCoefBQ31, &arm_cfft_sR_q31_len16,
};
static const q31_t waves[2][2][HIF_BINS] = WAVES; /* cosine and sine of harmonics 1 and 2 */

static int32_t correlate(const q31_t *bins, const q31_t *wave)
{
    q63_t sum;
    arm_dot_prod_q31(bins, wave, HIF_BINS, &sum);
    return (int32_t)(sum >> (31 - 14 + 4 + HEADROOM_BITS));
}

void hif_spectrum_measure(hif_spectrum *spectrum, const int32_t *first_half, const int32_t *second_half,
                          int harmonics)
{
    q31_t bins[HIF_BINS], transform[2 * HIF_BINS];
    for (int n = 0; n < HIF_BINS / 2; n++) {
        bins[n] = first_half[n] * (1 << HEADROOM_BITS);
        bins[n + HIF_BINS / 2] = second_half[n] * (1 << HEADROOM_BITS);
    }
    hif_phasor *harmonic = spectrum->harmonic;
    if (harmonics <= 3) {
        arm_mean_q31(bins, HIF_BINS, &transform[0]);
        for (int h = 1; h < harmonics; h++) {
            harmonic[h].re = correlate(bins, waves[h - 1][0]);
            harmonic[h].im = -correlate(bins, waves[h - 1][1]);
        }
    } else {
        arm_rfft_q31(&fft, bins, transform);
        for (int h = 1; h < harmonics; h++) {
            harmonic[h].re = transform[2 * h] >> (HEADROOM_BITS - 1);
            harmonic[h].im = transform[2 * h + 1] >> (HEADROOM_BITS - 1);
        }
    }
    harmonic[0].re = transform[0] >> HEADROOM_BITS;
    harmonic[0].im = 0;
}

hif_polar hif_to_polar(hif_phasor z)
{
    hif_polar polar = {0, 0};
    if (z.re || z.im) {
        const int shift = __CLZ((uint32_t)(hif_abs(z.re) | hif_abs(z.im))) - 2;
        const q31_t scaled[2] = {z.re * (1 << shift), z.im * (1 << shift)};
        q31_t size_q30, radians_q29;
        arm_cmplx_mag_q31(scaled, &size_q30, 1);
        arm_atan2_q31(scaled[1], scaled[0], &radians_q29);
        polar.size = size_q30 >> (shift - 1);
        polar.angle = (uint32_t)((int64_t)radians_q29 * TURNS_PER_RADIAN_Q32 >> 29);
    }
    return polar;
}

hif_phasor hif_unit_q30(uint32_t angle)
{
    q31_t sine, cosine;
    arm_sin_cos_q31((q31_t)angle, &sine, &cosine);
    return (hif_phasor){cosine >> 1, sine >> 1};
}

hif_phasor hif_unit_q15(uint32_t angle)
{
    return (hif_phasor){arm_cos_q15((q15_t)(angle >> 17)), arm_sin_q15((q15_t)(angle >> 17))};
}

int32_t hif_log2(int32_t value)
{
    if (value < 1) {
        return 0;
    }
    const int zeros = __CLZ((uint32_t)value);
    const q15_t mantissa = (q15_t)((uint32_t)value << zeros >> 17);
    q15_t natural_q11;
    arm_vlog_q15(&mantissa, &natural_q11, 1);
    return (32 - zeros) * HIF_OCTAVE + (natural_q11 * LOG2_E_Q14 >> 13);
}
