#include "sample_coding.h"

#define SECOND_ORDER 0x80u

static unsigned width_bits(uint8_t header)
{
    unsigned code = header & 15u;
    return code == 15u ? 16u : code;
}

const uint8_t *samples_decode(sample_predictor *predictors, size_t channels, const uint8_t *coded,
                              const uint8_t *end, int16_t *frames, size_t count)
{
    size_t available = (size_t)(end - coded), frame_bits = 0;
    if (available < channels)
        return NULL;
    for (size_t channel = 0; channel < channels; channel++)
        frame_bits += width_bits(coded[channel]);
    if (available - channels < (frame_bits * count + 7u) / 8u)
        return NULL;

    const uint8_t *next = coded + channels;
    uint32_t bits = 0;
    unsigned held = 0;
    for (size_t channel = 0; channel < channels; channel++) {
        unsigned width = width_bits(coded[channel]), shift = coded[channel] >> 4 & 7u;
        uint32_t mask = (1u << width) - 1u, bias = (1u << width) >> 1;
        uint32_t kept_slope = coded[channel] & SECOND_ORDER ? 0xFFFFu : 0u;
        uint32_t value = predictors[channel].value, slope = predictors[channel].slope;
        for (size_t at = channel; at < count * channels; at += channels) {
            for (; held < width; held += 8u)
                bits |= (uint32_t)*next++ << held;
            slope = (slope & kept_slope) + (((bits & mask) - bias) << shift);
            bits >>= width;
            held -= width;
            value += slope;
            frames[at] = (int16_t)value;
        }
        predictors[channel].value = (uint16_t)value;
        predictors[channel].slope = (uint16_t)slope;
    }
    return next;
}
