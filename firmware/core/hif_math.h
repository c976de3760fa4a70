/* Integer arithmetic for phasors. Every product is rounded down, the same way on every core.
 * Angles are fractions of a turn, Q32, and wrap. Logarithms are base 2, Q12. */
#ifndef HIF_MATH_H
#define HIF_MATH_H

#include <stdbool.h>
#include <stdint.h>

#define HIF_ONE_Q15 32768
#define HIF_OCTAVE 4096
#define HIF_COUNT_LOG2 (8 * HIF_OCTAVE) /* phasors and settings are in 1/256 count */

/* Put before a hot loop. Other compilers leave the loop as it is, with the same result. */
#define HIF_PRAGMA(text) _Pragma(#text)
#if defined(__clang__)
#define HIF_UNROLL(turns) HIF_PRAGMA(unroll turns)
#elif defined(__GNUC__) && __GNUC__ >= 8
#define HIF_UNROLL(turns) HIF_PRAGMA(GCC unroll turns)
#else
#define HIF_UNROLL(turns)
#endif

#ifdef __GNUC__
#define HIF_INLINE static inline __attribute__((always_inline))
#else
#define HIF_INLINE static inline
#endif

typedef struct {
    int32_t re, im;
} hif_phasor;

typedef struct {
    int32_t size;
    uint32_t angle;
} hif_polar;

static inline int32_t hif_abs(int32_t value)
{
    return value < 0 ? -value : value;
}

static inline int32_t hif_min(int32_t a, int32_t b)
{
    return a < b ? a : b;
}

static inline int32_t hif_max(int32_t a, int32_t b)
{
    return a > b ? a : b;
}

static inline int32_t hif_min3(int32_t a, int32_t b, int32_t c)
{
    return hif_min(hif_min(a, b), c);
}

static inline int32_t hif_max3(int32_t a, int32_t b, int32_t c)
{
    return hif_max(hif_max(a, b), c);
}

static inline int32_t hif_clamp(int32_t value, int32_t low, int32_t high)
{
    return hif_min(hif_max(value, low), high);
}

static inline int32_t hif_median(int32_t a, int32_t b, int32_t c)
{
    return hif_max(hif_min(a, b), hif_min(hif_max(a, b), c));
}

static inline int32_t hif_median_of_five(int32_t a, int32_t b, int32_t c, int32_t d, int32_t e)
{
    return hif_median(hif_max(hif_min(a, b), hif_min(c, d)), hif_min(hif_max(a, b), hif_max(c, d)), e);
}

/* value * factor / 2^15, for |factor| <= 2^15 and |value| < 2^30. */
static inline int32_t hif_mul_q15(int32_t value, int32_t factor)
{
#ifdef __ARM_ARCH_6M__ /* no 64-bit product: two 32-bit ones give the same integer */
    return (value >> 15) * factor + (((value & 0x7fff) * factor) >> 15);
#else
    return (int32_t)(((int64_t)value * factor) >> 15);
#endif
}

#ifdef __ARM_ARCH_6M__
int32_t hif_mul_q30(int32_t value, int32_t factor);
#else
static inline int32_t hif_mul_q30(int32_t value, int32_t factor)
{
    return (int32_t)(((int64_t)value * factor) >> 30);
}
#endif

static inline int32_t hif_rms_of_peak(int32_t peak)
{
    return hif_mul_q15(peak, 23170);
}

/* Rounded down. */
static inline uint32_t hif_square_root(uint32_t value)
{
    uint32_t root = 0;
    HIF_UNROLL(16)
    for (uint32_t bit = 1u << 15; bit > 0; bit >>= 1) {
        if ((root + bit) * (root + bit) <= value) {
            root += bit;
        }
    }
    return root;
}

static inline hif_phasor hif_sum(hif_phasor a, hif_phasor b)
{
    const hif_phasor sum = {a.re + b.re, a.im + b.im};
    return sum;
}

static inline hif_phasor hif_difference(hif_phasor a, hif_phasor b)
{
    const hif_phasor difference = {a.re - b.re, a.im - b.im};
    return difference;
}

static inline hif_phasor hif_rotate_q15(hif_phasor z, hif_phasor unit)
{
    const hif_phasor turned = {hif_mul_q15(z.re, unit.re) - hif_mul_q15(z.im, unit.im),
                               hif_mul_q15(z.re, unit.im) + hif_mul_q15(z.im, unit.re)};
    return turned;
}

/* |z| within 3%, for parts under 2^30. */
static inline int32_t hif_size(hif_phasor z)
{
    const int32_t re = hif_abs(z.re), im = hif_abs(z.im);
    const int32_t larger = hif_max(re, im);
    return hif_max(larger, larger - (larger >> 3) + (hif_min(re, im) >> 1));
}

/* The index of the largest of three. */
static inline int hif_largest(const int32_t values[3])
{
    const int first = values[1] > values[0];
    return values[2] > values[first] ? 2 : first;
}

/* Size within 1e-5 plus one unit, and angle within 1e-5 rad, for parts under 2^29. */
hif_polar hif_to_polar(hif_phasor z);

/* The unit phasor at `angle`: Q30, within 1e-7; and Q15. */
hif_phasor hif_unit_q30(uint32_t angle);
hif_phasor hif_unit_q15(uint32_t angle);

/* Within 3 steps of Q12. Anything under 1 counts as 1. */
int32_t hif_log2(int32_t value);
int32_t hif_log2_wide(uint64_t value);

/* numerator / denominator in Q15, held to +-2, within 1e-4 plus one unit. The denominator is at least 0. */
int32_t hif_ratio_q15(int32_t numerator, int32_t denominator);

#endif
