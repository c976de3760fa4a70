#include "hif_math.h"

#define CORDIC_STEPS 8
#define CORDIC_GAIN_INVERSE_Q30 652039507
#define TURNS_PER_RADIAN_Q12 652
#define HALF_PI_Q30 1686629713
#define ONE_Q30 (1 << 30)

/* atan(2^-i) */
static const uint32_t cordic_angles[CORDIC_STEPS] = {
    536870912, 316933406, 167458907, 85004756, 42667331, 21354465, 10679838, 5340245,
};

/* cos(i / 32 turn), Q30 */
static const int32_t cosines[32] = {
    1073741824,  1053110176,  992008094,  892783698,  759250125,  596538995,  410903207,  209476638,
    0,           -209476638,  -410903207, -596538995, -759250125, -892783698, -992008094, -1053110176,
    -1073741824, -1053110176, -992008094, -892783698, -759250125, -596538995, -410903207, -209476638,
    0,           209476638,   410903207,  596538995,  759250125,  892783698,  992008094,  1053110176,
};

/* log2(1 + i / 32), Q12 */
static const int16_t logarithms[33] = {
    0,    182,  358,  530,  696,  858,  1016, 1169, 1319, 1465, 1607, 1746, 1882, 2015, 2145, 2272, 2396,
    2518, 2637, 2754, 2869, 2982, 3092, 3200, 3307, 3412, 3514, 3615, 3715, 3812, 3908, 4003, 4096,
};

/* The position of the highest set bit of a value above zero. */
HIF_INLINE int top_bit(uint32_t value)
{
#if defined(__GNUC__) && !defined(__ARM_ARCH_6M__)
    return 31 - __builtin_clz(value);
#else
    static const uint8_t of_nibble[16] = {0, 0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 3, 3, 3, 3};
    int bit = 0;
    HIF_UNROLL(3)
    for (int half = 16; half > 2; half >>= 1) {
        if (value >> half) {
            value >>= half;
            bit += half;
        }
    }
    return bit + of_nibble[value];
#endif
}

/* For a quotient under 2^bits and a denominator under 2^(32 - bits). A core that cannot divide does so
 * sooner this way than by its library: the quotient's bits move in as the remainder's move out. */
HIF_INLINE uint32_t divide(uint32_t numerator, uint32_t denominator, int bits)
{
#ifdef __ARM_ARCH_6M__
    const uint32_t top = denominator << (bits - 1), taken = 2 * top - 1;
    HIF_UNROLL(17)
    for (int bit = 0; bit < bits; bit++) {
        numerator = 2 * numerator - (numerator >= top ? taken : 0);
    }
    return numerator & ((UINT32_C(1) << bits) - 1);
#else
    (void)bits;
    return numerator / denominator;
#endif
}

#ifdef __ARM_ARCH_6M__
/* Four 16-bit products take half the time of the compilers' general 64-bit one. No partial sum overflows. */
int32_t hif_mul_q30(int32_t value, int32_t factor)
{
    const int32_t value_high = value >> 16, value_low = value & 0xffff;
    const int32_t factor_high = factor >> 16, factor_low = factor & 0xffff;
    const int32_t first =
        value_high * factor_low + (int32_t)((uint32_t)value_low * (uint32_t)factor_low >> 16);
    const int32_t second = value_low * factor_high + (first & 0x3fff);
    return (int32_t)((uint32_t)(value_high * factor_high) * 4u + (uint32_t)((first >> 14) + (second >> 14)));
}
#endif

hif_polar hif_to_polar(hif_phasor z)
{
    hif_polar polar = {0, z.re < 0 ? 0x80000000u : 0};
    if (z.re == 0 && z.im == 0) {
        return polar;
    }
    const int shift = 28 - top_bit((uint32_t)(hif_abs(z.re) | hif_abs(z.im)));
    int32_t x = hif_abs(z.re) * (1 << shift), y = (z.re < 0 ? -z.im : z.im) * (1 << shift);
    for (int i = 0; i < CORDIC_STEPS; i++) {
        const int32_t sign = ((y - 1) >> 31) | 1, dx = y >> i, dy = x >> i;
        x += sign * dx;
        y -= sign * dy;
        polar.angle += (uint32_t)sign * cordic_angles[i];
    }
    /* Under 1/128 rad is left, so one division does the work of a dozen more steps. */
    const int32_t rest_size_q20 = (int32_t)divide((uint32_t)hif_abs(y) * 64, (uint32_t)x >> 14, 15);
    const int32_t rest_q20 = y < 0 ? -rest_size_q20 : rest_size_q20;
    polar.angle += (uint32_t)(rest_q20 * TURNS_PER_RADIAN_Q12);
    x += (y >> 8) * rest_q20 >> 13;
    polar.size = hif_mul_q30(x, CORDIC_GAIN_INVERSE_Q30) >> shift;
    return polar;
}

hif_phasor hif_unit_q30(uint32_t angle)
{
    const uint32_t nearest = (angle + (1u << 26)) >> 27;
    const int32_t rest = hif_mul_q30((int32_t)(angle - (nearest << 27)), HALF_PI_Q30);
    const int32_t square = hif_mul_q30(rest, rest);
    const int32_t fourth = (square >> 12) * (square >> 12) >> 6;
    const int32_t cosine = ONE_Q30 - (square >> 1) + (fourth * 171 >> 12);
    const int32_t sine = hif_mul_q30(rest, ONE_Q30 - hif_mul_q30(square, ONE_Q30 / 6) + (fourth * 34 >> 12));
    const int32_t re = cosines[nearest], im = cosines[(nearest + 24) & 31];
    const hif_phasor unit = {hif_mul_q30(re, cosine) - hif_mul_q30(im, sine),
                             hif_mul_q30(re, sine) + hif_mul_q30(im, cosine)};
    return unit;
}

hif_phasor hif_unit_q15(uint32_t angle)
{
    const hif_phasor fine = hif_unit_q30(angle);
    const hif_phasor unit = {(fine.re + (1 << 14)) >> 15, (fine.im + (1 << 14)) >> 15};
    return unit;
}

int32_t hif_log2(int32_t value)
{
    if (value < 1) {
        return 0;
    }
    const int bit = top_bit((uint32_t)value);
    const uint32_t mantissa = (uint32_t)value << (31 - bit);
    const int16_t *entry = &logarithms[(mantissa >> 26) & 31];
    return bit * HIF_OCTAVE + entry[0] + ((entry[1] - entry[0]) * (int32_t)((mantissa >> 16) & 1023) >> 10);
}

int32_t hif_log2_wide(uint64_t value)
{
    int32_t dropped = 0;
    for (; value > INT32_MAX; value >>= 8) {
        dropped += 8 * HIF_OCTAVE;
    }
    return dropped + hif_log2((int32_t)value);
}

int32_t hif_ratio_q15(int32_t numerator, int32_t denominator)
{
    if (hif_abs(numerator) >> 1 >= denominator) {
        return numerator == 0 ? 0 : numerator < 0 ? -2 * HIF_ONE_Q15 : 2 * HIF_ONE_Q15;
    }
    const int shift = hif_max(0, top_bit((uint32_t)denominator) - 14);
    const uint32_t size =
        divide((uint32_t)(hif_abs(numerator) >> shift) << 15, (uint32_t)(denominator >> shift), 17);
    return numerator < 0 ? -(int32_t)size : (int32_t)size;
}
