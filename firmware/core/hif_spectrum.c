#include "hif_spectrum.h"

#define QUARTER (HIF_BINS / 4)
#define HALF (HIF_BINS / 2)

/* weighted(value * VALUE_SCALE, weight * WEIGHT_SCALE) is hif_mul_q15(value, weight), for |value| < 2^29.
 * Scaled so, it is the top word of a product, which a Cortex-M4 finds and adds in one instruction. */
#ifdef __ARM_FEATURE_DSP
#define VALUE_SCALE 4
#define WEIGHT_SCALE HIF_ONE_Q15
static inline int32_t weighted(int32_t value, int32_t weight)
{
    return (int32_t)(((int64_t)value * weight) >> 32);
}
#else
#define VALUE_SCALE 1
#define WEIGHT_SCALE 1
#define weighted hif_mul_q15
#endif

/* cos(i / 32 turn), Q15 */
enum {
    C0 = 32768 * WEIGHT_SCALE,
    C1 = 32138 * WEIGHT_SCALE,
    C2 = 30274 * WEIGHT_SCALE,
    C3 = 27246 * WEIGHT_SCALE,
    C4 = 23170 * WEIGHT_SCALE,
    C5 = 18205 * WEIGHT_SCALE,
    C6 = 12540 * WEIGHT_SCALE,
    C7 = 6393 * WEIGHT_SCALE
};

/* The cosine and sine of h * n / 32 turn, at [h - 1][n]. */
static const hif_phasor weights[HIF_HARMONICS - 1][QUARTER + 1] = {
    {{C0, 0}, {C1, C7}, {C2, C6}, {C3, C5}, {C4, C4}, {C5, C3}, {C6, C2}, {C7, C1}, {0, C0}},
    {{C0, 0}, {C2, C6}, {C4, C4}, {C6, C2}, {0, C0}, {-C6, C2}, {-C4, C4}, {-C2, C6}, {-C0, 0}},
    {{C0, 0}, {C3, C5}, {C6, C2}, {-C7, C1}, {-C4, C4}, {-C1, C7}, {-C2, -C6}, {-C5, -C3}, {0, -C0}},
    {{C0, 0}, {C4, C4}, {0, C0}, {-C4, C4}, {-C0, 0}, {-C4, -C4}, {0, -C0}, {C4, -C4}, {C0, 0}},
    {{C0, 0}, {C5, C3}, {-C6, C2}, {-C1, C7}, {-C4, -C4}, {C7, -C1}, {C2, -C6}, {C3, C5}, {0, C0}},
    {{C0, 0}, {C6, C2}, {-C4, C4}, {-C2, -C6}, {0, -C0}, {C2, -C6}, {C4, C4}, {-C6, C2}, {-C0, 0}},
    {{C0, 0}, {C7, C1}, {-C2, C6}, {-C5, -C3}, {C4, -C4}, {C3, C5}, {-C6, C2}, {-C1, -C7}, {0, -C0}},
};

void hif_spectrum_measure(hif_spectrum *spectrum, const int32_t *first_half, const int32_t *second_half,
                          int harmonics)
{
    /* Folding the cycle twice leaves seven products for each part of a harmonic. Row 0 serves the even
     * harmonics and row 1 the odd ones; `re` meets the cosines and `im` the sines. */
    hif_phasor folded[2][QUARTER];
    const int32_t start = first_half[0] + second_half[0], middle = first_half[QUARTER] + second_half[QUARTER];
    int32_t total = start + middle;
    HIF_UNROLL(1)
    for (int n = 1; n < QUARTER; n++) {
        const int32_t even = first_half[n] + second_half[n], odd = first_half[n] - second_half[n];
        const int32_t even_mirror = first_half[HALF - n] + second_half[HALF - n];
        const int32_t odd_mirror = first_half[HALF - n] - second_half[HALF - n];
        folded[0][n].re = (even + even_mirror) * VALUE_SCALE;
        folded[0][n].im = (even - even_mirror) * VALUE_SCALE;
        folded[1][n].re = (odd - odd_mirror) * VALUE_SCALE;
        folded[1][n].im = (odd + odd_mirror) * VALUE_SCALE;
        total += even + even_mirror;
    }
    spectrum->harmonic[0].re = total >> 5;
    spectrum->harmonic[0].im = 0;

    /* The bins that do not fold have weights of 0 and +-1, which repeat every fourth harmonic. */
    const int32_t odd_start = first_half[0] - second_half[0];
    const int32_t odd_middle = first_half[QUARTER] - second_half[QUARTER];
    const hif_phasor unfolded[4] = {
        {start + middle, 0}, {odd_start, odd_middle}, {start - middle, 0}, {odd_start, -odd_middle}};
    for (int h = 1; h < harmonics; h++) {
        const hif_phasor *value = folded[h & 1], *weight = weights[h - 1];
        hif_phasor sum = unfolded[h & 3];
        HIF_UNROLL(7)
        for (int n = 1; n < QUARTER; n++) {
            sum.re += weighted(value[n].re, weight[n].re);
            sum.im += weighted(value[n].im, weight[n].im);
        }
        spectrum->harmonic[h].re = sum.re >> 4;
        spectrum->harmonic[h].im = -sum.im >> 4;
    }
}

void hif_spectrum_unleak(hif_spectrum *spectrum, int32_t span, int32_t period)
{
    /* A phase ramp across the window moves (pi/32) (cot(pi k/32) + j) of the error by k harmonics. */
    static const int32_t cotangent_q15[HIF_HARMONICS + 1] = {0, 32663, 16173, 10605, 7767, 6019, 4815, 3920, 3217};
    const int32_t half_bin_q15 = 3217;
    const int32_t error_q19 = hif_clamp(hif_ratio_q15(span - period, period >> 4), -HIF_ONE_Q15, HIF_ONE_Q15);
    hif_phasor *harmonic = spectrum->harmonic;
    const hif_phasor z = {hif_mul_q15(harmonic[1].re, error_q19) >> 4, hif_mul_q15(harmonic[1].im, error_q19) >> 4};
    const hif_phasor image = {z.re, -z.im};
    for (int h = 1; h < HIF_HARMONICS; h++) {
        const hif_phasor up = {cotangent_q15[h - 1], h > 1 ? half_bin_q15 : 0};
        const hif_phasor over = {cotangent_q15[h + 1], half_bin_q15};
        harmonic[h] = hif_sum(harmonic[h], hif_difference(hif_rotate_q15(z, up), hif_rotate_q15(image, over)));
    }
    harmonic[0].re -= hif_mul_q15(z.re, cotangent_q15[1]) + hif_mul_q15(z.im, half_bin_q15);
}

int32_t hif_spectrum_distortion(const hif_spectrum *spectrum)
{
    int32_t total = 0;
    for (int h = 2; h < HIF_HARMONICS; h++) {
        total += hif_size(spectrum->harmonic[h]);
    }
    return total;
}

int32_t hif_spectrum_crest(const hif_spectrum *spectrum)
{
    int32_t crest = 0;
    for (int n = 0; n <= QUARTER; n++) {
        /* The same folding: four partial sums give four points of the waveform. */
        hif_phasor part[2] = {{spectrum->harmonic[0].re, 0}, {0, 0}};
        HIF_UNROLL(7)
        for (int h = 1; h < HIF_HARMONICS; h++) {
            part[h & 1].re += weighted(spectrum->harmonic[h].re * VALUE_SCALE, weights[h - 1][n].re);
            part[h & 1].im += weighted(spectrum->harmonic[h].im * VALUE_SCALE, weights[h - 1][n].im);
        }
        crest = hif_max(crest, hif_abs(part[0].re + part[0].im) + hif_abs(part[1].re + part[1].im));
        crest = hif_max(crest, hif_abs(part[0].re - part[0].im) + hif_abs(part[1].re - part[1].im));
    }
    return crest;
}
