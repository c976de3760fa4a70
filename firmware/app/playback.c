#include "playback.h"

#include "app_config.h"
#include "board.h"
#include "sample_coding.h"

static sample_predictor predictors[HIF_CHANNELS];
static int16_t block[APP_BLOCK_FRAMES * HIF_CHANNELS];
static size_t block_frames, block_used;
static const uint8_t *next, *end;
static uint32_t undecoded_frames;

void playback_restart(void)
{
    for (size_t channel = 0; channel < HIF_CHANNELS; channel++)
        predictors[channel].value = predictors[channel].slope = 0;
}

void playback_load(const uint8_t *coded, size_t bytes, uint32_t frames)
{
    next = coded;
    end = coded + bytes;
    undecoded_frames = frames;
    block_frames = block_used = 0;
}

static bool decode_block(void)
{
    size_t frames = undecoded_frames < APP_BLOCK_FRAMES ? undecoded_frames : APP_BLOCK_FRAMES;
    const uint8_t *after = frames ? samples_decode(predictors, HIF_CHANNELS, next, end, block, frames) : NULL;
    if (!after)
        return false;
    next = after;
    undecoded_frames -= (uint32_t)frames;
    block_frames = frames;
    block_used = 0;
    return true;
}

const hif_decision *playback_next(hif_relay *relay, uint32_t *cycles)
{
    const hif_decision *decision = NULL;
    while (!decision && (block_used < block_frames || decode_block())) {
        const int16_t *frames = block + block_used * HIF_CHANNELS;
        uint32_t started = board_cycles();
        block_used += hif_step(relay, frames, block_frames - block_used, &decision);
        *cycles += board_cycles() - started;
    }
    return decision;
}

bool playback_complete(void)
{
    return undecoded_frames == 0 && next == end;
}
