#include "hif_spectrum.h"

#define QUARTER (HIF_BINS / 4)
#define HALF (HIF_BINS / 2)

/* cos(i / 32 turn), Q15 */
static const int32_t cosines[HIF_BINS] = {
    32768, 32138, 30274, 27246, 23170, 18205, 12540, 6393, 0, -6393, -12540, -18205, -23170, -27246,
    -30274, -32138, -32768, -32138, -30274, -27246, -23170, -18205, -12540, -6393, 0, 6393, 12540,
    18205, 23170, 27246, 30274, 32138,
};

static inline int32_t cosine(int step)
{
    return cosines[step & (HIF_BINS - 1)];
}

static inline int32_t sine(int step)
{
    return cosine(step + 3 * QUARTER);
}

void hif_spectrum_measure(hif_spectrum *spectrum, const int32_t *first_half, const int32_t *second_half,
                          int harmonics)
{
    /* Folding the cycle twice leaves seven products for each part of a harmonic. Row 0 serves the even
     * harmonics and row 1 the odd ones; `re` meets the cosines and `im` the sines. */
    hif_phasor folded[2][QUARTER];
    int32_t total = first_half[0] + second_half[0] + first_half[QUARTER] + second_half[QUARTER];
    for (int n = 1; n < QUARTER; n++) {
        const int32_t even = first_half[n] + second_half[n], odd = first_half[n] - second_half[n];
        const int32_t even_mirror = first_half[HALF - n] + second_half[HALF - n];
        const int32_t odd_mirror = first_half[HALF - n] - second_half[HALF - n];
        folded[0][n].re = even + even_mirror;
        folded[0][n].im = even - even_mirror;
        folded[1][n].re = odd - odd_mirror;
        folded[1][n].im = odd + odd_mirror;
        total += even + even_mirror;
    }
    spectrum->harmonic[0].re = total >> 5;
    spectrum->harmonic[0].im = 0;

    for (int h = 1; h < harmonics; h++) {
        const int32_t sign = h & 1 ? -1 : 1;
        const int32_t middle = (first_half[QUARTER] + sign * second_half[QUARTER]) * ((h + 1) & 2 ? -1 : 1);
        int32_t re = first_half[0] + sign * second_half[0] + (h & 1 ? 0 : middle);
        int32_t im = h & 1 ? middle : 0;
        for (int n = 1; n < QUARTER; n++) {
            re += hif_mul_q15(folded[h & 1][n].re, cosine(h * n));
            im -= hif_mul_q15(folded[h & 1][n].im, sine(h * n));
        }
        spectrum->harmonic[h].re = re >> 4;
        spectrum->harmonic[h].im = im >> 4;
    }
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
        for (int h = 1; h < HIF_HARMONICS; h++) {
            part[h & 1].re += hif_mul_q15(spectrum->harmonic[h].re, cosine(h * n));
            part[h & 1].im += hif_mul_q15(spectrum->harmonic[h].im, sine(h * n));
        }
        crest = hif_max(crest, hif_abs(part[0].re + part[0].im) + hif_abs(part[1].re + part[1].im));
        crest = hif_max(crest, hif_abs(part[0].re - part[0].im) + hif_abs(part[1].re - part[1].im));
    }
    return crest;
}
