#include "hif_sampler.h"

void hif_sampler_init(hif_sampler *sampler, int32_t period)
{
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        hif_bank_init(&sampler->bank[phase]);
    }
    hif_sampler_set_period(sampler, period);
}

void hif_sampler_set_period(hif_sampler *sampler, int32_t period)
{
    const int32_t bin_length = period / HIF_BINS;
    sampler->until_close += bin_length - sampler->bin_length;
    sampler->bin_length = bin_length;
    /* 2^46 / bin_length by long division: a 64-bit one would bring in 1.4 kB of library. */
    uint32_t quotient = 0, rest = UINT32_C(1) << 22;
    for (int byte = 0; byte < 3; byte++) {
        quotient = (quotient << 8) + (rest << 8) / (uint32_t)bin_length;
        rest = (rest << 8) % (uint32_t)bin_length;
    }
    sampler->per_frame = (int32_t)quotient;
}

/* A Cortex-M0+ has too few registers to keep every channel's sum, so it takes the channels in turn. */
#ifdef __ARM_ARCH_6M__
#define CHANNELS_AT_ONCE 1
#else
#define CHANNELS_AT_ONCE HIF_CHANNELS
#endif

/* Adds up `count` frames from channel `first` on, and copies the phases to their banks, from sample `at`. */
HIF_INLINE void gather(hif_bank *banks, int32_t at, const int16_t *frames, int count, int first, int32_t *sums)
{
    HIF_UNROLL(8)
    for (int i = 0; i < count; i++) {
        HIF_UNROLL(8)
        for (int channel = first; channel < first + CHANNELS_AT_ONCE; channel++) {
            const int16_t sample = frames[i * HIF_CHANNELS + channel];
            sums[channel - first] += sample;
            if (channel < HIF_PHASES) {
                (hif_bank_input(&banks[channel]) + at)[i] = sample;
            }
        }
    }
}

/* Runs are short, so straight code for 8, 4, 2 and 1 frames is much cheaper than a loop over each. */
static void accumulate(hif_sampler *sampler, const int16_t *frames, int32_t count)
{
    HIF_UNROLL(8)
    for (int first = 0; first < HIF_CHANNELS; first += CHANNELS_AT_ONCE) {
        int32_t sums[CHANNELS_AT_ONCE], at = sampler->filled;
        const int16_t *frame = frames;
        HIF_UNROLL(8)
        for (int i = 0; i < CHANNELS_AT_ONCE; i++) {
            sums[i] = sampler->sum[first + i];
        }
        HIF_UNROLL(1)
        for (int32_t eights = count >> 3; eights; eights--, at += 8, frame += 8 * HIF_CHANNELS) {
            gather(sampler->bank, at, frame, 8, first, sums);
        }
        if (count & 4) {
            gather(sampler->bank, at, frame, 4, first, sums);
            at += 4, frame += 4 * HIF_CHANNELS;
        }
        if (count & 2) {
            gather(sampler->bank, at, frame, 2, first, sums);
            at += 2, frame += 2 * HIF_CHANNELS;
        }
        if (count & 1) {
            gather(sampler->bank, at, frame, 1, first, sums);
        }
        HIF_UNROLL(8)
        for (int i = 0; i < CHANNELS_AT_ONCE; i++) {
            sampler->sum[first + i] = sums[i];
        }
    }
}

/* The bin ends inside `frame`. Splitting that frame along its slope, not flat, keeps a large load from
 * looking like noise as the split point drifts. */
static void close_bin(hif_sampler *sampler, const int16_t *frame, const int16_t *before)
{
    const int32_t beyond_q15 = -sampler->until_close >> 1;
    const int32_t slope_weight_q15 = beyond_q15 * (HIF_ONE_Q15 - beyond_q15) >> 16;
    const uint32_t slot = sampler->closed++ % HIF_KEPT_BINS;
    HIF_UNROLL(4)
    for (int channel = 0; channel < HIF_CHANNELS; channel++) {
        const int32_t beyond =
            (frame[channel] * beyond_q15 + (frame[channel] - before[channel]) * slope_weight_q15) >> 7;
        const int32_t total = sampler->sum[channel] * 256 + sampler->carried[channel] - beyond;
        sampler->bins[channel][slot] = hif_mul_q30(total, sampler->per_frame);
        sampler->carried[channel] = beyond;
        sampler->sum[channel] = 0;
    }
    sampler->until_close += sampler->bin_length;
}

size_t hif_sampler_take(hif_sampler *sampler, const int16_t *frames, size_t count, bool *half_ended)
{
    size_t used = 0;
    *half_ended = false;
    while (used < count && !*half_ended) {
        int32_t run = hif_min((sampler->until_close >> 16) + 1, HIF_BANK_BLOCK - sampler->filled);
        if ((size_t)run > count - used) {
            run = (int32_t)(count - used);
        }
        accumulate(sampler, frames + used * HIF_CHANNELS, run);
        used += (size_t)run;

        sampler->filled += run;
        if (sampler->filled == HIF_BANK_BLOCK) {
            for (int phase = 0; phase < HIF_PHASES; phase++) {
                hif_bank_push(&sampler->bank[phase]);
            }
            sampler->filled = 0;
            sampler->blocks++;
        }

        sampler->until_close -= run << 16;
        if (sampler->until_close < 0) {
            const int16_t *frame = frames + (used - 1) * HIF_CHANNELS;
            close_bin(sampler, frame, used > 1 ? frame - HIF_CHANNELS : sampler->last_frame);
            *half_ended = sampler->closed % HIF_HALF_BINS == 0;
        }
    }
    for (size_t channel = 0; used > 0 && channel < HIF_CHANNELS; channel++) {
        sampler->last_frame[channel] = frames[(used - 1) * HIF_CHANNELS + channel];
    }
    return used;
}
