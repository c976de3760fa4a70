#include "hif_network.h"

#define LOGIT_LIMIT (1 << 29) /* so that the difference of two fits */

static int32_t scaled(int64_t value, const hif_scaling *by, int32_t low, int32_t high)
{
    const int64_t result = (((value * by->multiplier) >> (by->shift - 1)) + 1) >> 1;
    return result < low ? low : result > high ? high : (int32_t)result;
}

/* 2^(-steps / 256) in Q15, for steps >= 0. A cubic gives the fraction, within 2e-4. */
static uint32_t halved(int32_t steps)
{
    const int32_t part = steps & 255;
    const int32_t power = 32768 - ((part * (22662 - ((part * (7586 - ((part * 1309) >> 8))) >> 8))) >> 8);
    return steps < 16 * 256 ? (uint32_t)power >> (steps >> 8) : 0;
}

static int8_t sigmoid(int32_t logit)
{
    const uint32_t odds = halved(logit < 0 ? -logit : logit), total = 32768 + odds;
    const int32_t smaller = (int32_t)((255 * odds + total / 2) / total);
    return (int8_t)(logit < 0 ? smaller - 128 : 127 - smaller);
}

void hif_network_input(const hif_feature *features, const hif_scaling *scalings, int channels, int8_t *out)
{
    for (int i = 0, channel = 0; i < HIF_FEATURES; i++) {
        const hif_scaling *by = &scalings[channel];
        const int32_t value = features[i];
        out[i] = (int8_t)(value == INT32_MIN ? 0 : scaled((int64_t)value - by->offset, by, -127, 127));
        channel = channel + 1 < channels ? channel + 1 : 0;
    }
}

static void gather(const hif_layer *layer, const int8_t *in, int top, int left, int8_t *window)
{
    const hif_shape shape = layer->input;
    const int8_t padding = (int8_t)layer->padding_value;
    for (int y = top; y < top + layer->kernel_height; y++) {
        for (int x = left; x < left + layer->kernel_width; x++) {
            const bool inside = y >= 0 && y < shape.height && x >= 0 && x < shape.width;
            const int first = (y * shape.width + x) * shape.channels;
            for (int channel = 0; channel < shape.channels; channel++) {
                *window++ = inside ? in[first + channel] : padding;
            }
        }
    }
}

static int32_t dot(const int8_t *a, const int8_t *b, int count)
{
    int32_t sum = 0;
    for (const int8_t *end = a + (count & ~7); a != end; a += 8, b += 8) {
        sum += a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
        sum += a[4] * b[4] + a[5] * b[5] + a[6] * b[6] + a[7] * b[7];
    }
    for (int i = 0; i < (count & 7); i++) {
        sum += a[i] * b[i];
    }
    return sum;
}

void hif_network_convolve(const hif_layer *layer, const int8_t *in, int8_t *window, void *out)
{
    const int fan_in = layer->kernel_height * layer->kernel_width * layer->input.channels;
    const int last_top = layer->input.height + layer->padding_height - layer->kernel_height;
    const int last_left = layer->input.width + layer->padding_width - layer->kernel_width;
    int at = 0;
    for (int top = -layer->padding_height; top <= last_top; top++) {
        for (int left = -layer->padding_width; left <= last_left; left++) {
            gather(layer, in, top, left, window);
            for (int unit = 0; unit < layer->units; unit++, at++) {
                const hif_scaling *by = &layer->scalings[unit];
                const int32_t sum = by->offset + dot(window, layer->weights + unit * fan_in, fan_in);
                if (layer->activation == HIF_RELU) {
                    ((int8_t *)out)[at] = (int8_t)((sum > 0 ? scaled(sum, by, 0, 255) : 0) - 128);
                } else if (layer->activation == HIF_SIGMOID) {
                    ((int8_t *)out)[at] = sigmoid(scaled(sum, by, -LOGIT_LIMIT, LOGIT_LIMIT));
                } else {
                    ((int32_t *)out)[at] = scaled(sum, by, -LOGIT_LIMIT, LOGIT_LIMIT);
                }
            }
        }
    }
}

void hif_network_pool(const hif_shape *input, int tile_height, int tile_width, const int8_t *in, int8_t *out)
{
    const hif_shape shape = *input;
    for (int top = 0; top + tile_height <= shape.height; top += tile_height) {
        for (int left = 0; left + tile_width <= shape.width; left += tile_width) {
            for (int channel = 0; channel < shape.channels; channel++) {
                int8_t largest = INT8_MIN;
                for (int y = top; y < top + tile_height; y++) {
                    for (int x = left; x < left + tile_width; x++) {
                        const int8_t value = in[(y * shape.width + x) * shape.channels + channel];
                        largest = value > largest ? value : largest;
                    }
                }
                *out++ = largest;
            }
        }
    }
}

uint16_t hif_network_vote(const int32_t logits[HIF_CLASSES], uint16_t votes[HIF_CLASSES])
{
    int32_t highest = logits[0];
    for (int i = 0; i < HIF_CLASSES; i++) {
        highest = logits[i] > highest ? logits[i] : highest;
    }
    uint32_t total = 0;
    for (int i = 0; i < HIF_CLASSES; i++) {
        votes[i] = (uint16_t)halved(highest - logits[i]);
        total += votes[i];
    }
    uint16_t winner = 0;
    for (uint16_t i = 0; i < HIF_CLASSES; i++) {
        votes[i] = (uint16_t)((votes[i] * (uint32_t)HIF_VOTE_ONE + total / 2) / total);
        winner = votes[i] > votes[winner] ? i : winner;
    }
    return winner;
}
