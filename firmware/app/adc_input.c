#include "adc_input.h"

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

void adc_convert(adc_bias *bias, const uint16_t *codes, unsigned code_stride, int16_t *samples,
                 unsigned sample_stride)
{
    int32_t zero = MID_CODE * COUNTS_PER_CODE + bias->stages[1] / BIAS_ONE, sum = 0;
    for (unsigned frame = 0; frame < BOARD_ADC_FRAMES; frame++) {
        int32_t code = codes[frame * code_stride] & TOP_CODE;
        int32_t sample = code * COUNTS_PER_CODE - zero;
        sum += code;
        if (code == 0 || sample < INT16_MIN)
            sample = INT16_MIN;
        else if (code == TOP_CODE || sample > INT16_MAX)
            sample = INT16_MAX;
        samples[frame * sample_stride] = (int16_t)sample;
    }
    /* |mean| <= 2^27, so no difference below overflows. */
    const int32_t frames = BOARD_ADC_FRAMES;
    int32_t mean = (sum - MID_CODE * frames) * (COUNTS_PER_CODE * BIAS_ONE / frames);
    bias->stages[0] += (mean - bias->stages[0]) / STAGE_BLOCKS;
    bias->stages[1] += (bias->stages[0] - bias->stages[1]) / STAGE_BLOCKS;
    bias->stages[1] = clamp(bias->stages[1], -MAX_BIAS_COUNTS * BIAS_ONE, MAX_BIAS_COUNTS * BIAS_ONE);
}
