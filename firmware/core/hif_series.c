#include "hif_series.h"

#include "hif_series_features.h"

#define QUARTER_TURN (1u << 30)
#define HALF_BIN (1u << 26)

void hif_extractor_init(hif_extractor *series, const hif_settings *settings)
{
    hif_meter_init(&series->meter, &series->sampler, settings);
    hif_series_blocks_clear(&series->blocks);
}

static void guide_next_cycle(hif_extractor *series)
{
    hif_series_guide *guide = &series->blocks.guide;
    guide->angle_step = (uint32_t)(((uint64_t)1 << 48) / (uint32_t)series->meter.period);
    /* The phasor is a cosine's, at the middle of bin 0. Samples waiting in the bank came before that. */
    guide->angle = series->meter.fundamental[0].angle + QUARTER_TURN - HALF_BIN -
                   (uint32_t)series->sampler.filled * guide->angle_step;
    guide->zero = series->shape.zero;
    guide->height = series->shape.height;
}

static void end_cycle(hif_extractor *series, const hif_settings *settings, hif_feature *features)
{
    series->cycles = hif_min(series->cycles + 1, HIF_SERIES_ARMING_CYCLES + 1);
    hif_series_features_begin(series, settings, features);
    guide_next_cycle(series);
    hif_series_blocks_clear(&series->blocks);
}

size_t hif_extract(hif_extractor *series, const hif_settings *settings, const int16_t *frames, size_t count,
                   hif_feature *features, hif_step_kind *step)
{
    hif_sampler *sampler = &series->sampler;
    size_t used = 0;
    while (used < count) {
        const size_t room = (size_t)(HIF_BANK_BLOCK - sampler->filled);
        bool half_ended;
        used +=
            hif_sampler_take(sampler, frames + used, count - used < room ? count - used : room, &half_ended);
        if (sampler->blocks > 0) {
            sampler->blocks = 0;
            hif_series_blocks_add(&series->blocks, &sampler->bank[0]);
            /* The last stage comes 384 frames at most after a cycle's end, so before the next half's. */
            if (series->stage > 0 && hif_series_features_continue(series, settings, features)) {
                /* No step is active: there is no baseline here, for an arc may be there from the start. */
                *step = series->cycles >= HIF_SERIES_ARMING_CYCLES ? HIF_STEP_QUIET : HIF_STEP_TICK;
                break;
            }
        }
        if (half_ended) {
            hif_meter_update(&series->meter, sampler, settings);
            if (series->meter.cycle_ended) {
                end_cycle(series, settings, features);
            }
        }
    }
    return used;
}
