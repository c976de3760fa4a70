#include "adc_input.h"

#include "app_config.h"
#include "board.h"

#define TOP_CODE 4095
#define MID_CODE 2048
#define COUNTS_PER_CODE 16
#define BIAS_ONE 4096
#define STAGE_BLOCKS 256

/* A larger mean is a broken input, and must stay visible to the relay. */
#define MAX_BIAS_COUNTS 4096

static int32_t clamp(int32_t value, int32_t low, int32_t high)
{
    return value < low ? low : value > high ? high : value;
}

/* Codes between these are off the rails, and fit a sample whatever the bias. */
#define LOWEST_PLAIN_CODE (MAX_BIAS_COUNTS / COUNTS_PER_CODE)
#define HIGHEST_PLAIN_CODE (TOP_CODE - LOWEST_PLAIN_CODE)

__attribute__((noinline)) static int32_t near_rail(int32_t code, int32_t zero)
{
    if (code == 0 || code == TOP_CODE)
        return code ? INT16_MAX : INT16_MIN;
    return clamp(code * COUNTS_PER_CODE - zero, INT16_MIN, INT16_MAX);
}

void adc_convert(adc_bias *bias, const uint16_t *codes, int16_t *samples)
{
    int32_t zero = MID_CODE * COUNTS_PER_CODE + bias->stages[1] / BIAS_ONE, sum = 0;
#pragma GCC unroll 8
    for (unsigned frame = 0; frame < BOARD_ADC_FRAMES; frame++) {
        int32_t code = codes[frame * APP_ADC_INPUTS];
        bool plain = code >= LOWEST_PLAIN_CODE && code <= HIGHEST_PLAIN_CODE;
        sum += code;
        samples[frame * APP_ADC_CHANNELS] =
            (int16_t)(__builtin_expect(plain, true) ? code * COUNTS_PER_CODE - zero : near_rail(code, zero));
    }
    /* |mean| <= 2^27, so no difference below overflows. */
    const int32_t frames = BOARD_ADC_FRAMES;
    int32_t mean = (sum - MID_CODE * frames) * (COUNTS_PER_CODE * BIAS_ONE / frames);
    bias->stages[0] += (mean - bias->stages[0]) / STAGE_BLOCKS;
    bias->stages[1] += (bias->stages[0] - bias->stages[1]) / STAGE_BLOCKS;
    bias->stages[1] = clamp(bias->stages[1], -MAX_BIAS_COUNTS * BIAS_ONE, MAX_BIAS_COUNTS * BIAS_ONE);
}
