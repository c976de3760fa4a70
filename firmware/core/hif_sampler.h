/* The only code that touches every sample. It feeds the wavelet banks, and averages each channel into
 * 32 bins for each line cycle, so that all later work is locked to the line frequency.
 *
 * Number format: a bin is the mean over its exact, fractional span of frames, in 1/256 count. It is under
 * 1.2 * 2^23, and its sum under 2^30, for any samples at up to 100 kHz. */
#ifndef HIF_SAMPLER_H
#define HIF_SAMPLER_H

#include "hif_bank.h"
#include "hif_model.h"
#include "hif_spectrum.h"

#define HIF_PHASES (HIF_CHANNELS < 3 ? 1 : 3)
#define HIF_HALF_BINS (HIF_BINS / 2)
#define HIF_KEPT_BINS (4 * HIF_BINS)
#define HIF_FULL_SCALE (1 << 23)
#define HIF_CLIPPED (HIF_FULL_SCALE / 16 * 15)

typedef struct {
    int32_t bin_length;  /* frames, Q16 */
    int32_t per_frame;   /* its reciprocal, Q30 */
    int32_t until_close; /* frames left in the open bin, Q16 */
    uint32_t closed;     /* bins so far; wraps */
    int32_t blocks;      /* pushed to each bank since the owner last cleared this */
    int32_t filled;      /* samples waiting in each bank */
    int32_t sum[HIF_CHANNELS];
    int32_t carried[HIF_CHANNELS]; /* the open bin's share of the frame that closed the last one */
    int16_t last_frame[HIF_CHANNELS];
    hif_bank bank[HIF_PHASES];
    int32_t bins[HIF_CHANNELS][HIF_KEPT_BINS];
} hif_sampler;

/* The state must be zeroed. `period` is the frames in a line cycle, Q16. */
void hif_sampler_init(hif_sampler *sampler, int32_t period);

/* Call only when a half cycle has just ended. */
void hif_sampler_set_period(hif_sampler *sampler, int32_t period);

/* Takes frames up to the end of a half cycle, which sets `*half_ended`, and returns how many. */
size_t hif_sampler_take(hif_sampler *sampler, const int16_t *frames, size_t count, bool *half_ended);

/* The 16 bins of the half cycle that ended `halves_ago` before the last one did; at most 7. */
static inline const int32_t *hif_sampler_half(const hif_sampler *sampler, int channel, int halves_ago)
{
    return &sampler->bins[channel][(sampler->closed - (uint32_t)(halves_ago + 1) * HIF_HALF_BINS) % HIF_KEPT_BINS];
}

#endif
