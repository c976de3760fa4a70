#include "hif_scalogram.h"

#include "hif_pixels.h"

#define WINDOW_BLOCKS 6 /* silence follows, to bring the slow bands out of the bank */
#define WINDOW_FRAMES (WINDOW_BLOCKS * HIF_BANK_BLOCK)
#define BINS_AFTER_ONSET 8
#define RESTING_BINS (HIF_RATE_HZ / 2 / HIF_ONSET_FRAMES) /* half a second, in which a fault is cleared */
#define FIRST_BAND (HIF_BANK_BANDS - HIF_PIXEL_ROWS)      /* leaving out d1 and d2 is the denoising */
#define ZERO_SEQUENCE 3
/* From a block's energy to the mean square in counts: 64 frames, the bank's fraction, and halved samples. */
#define TO_MEAN_SQUARE (-(6 + HIF_BANK_FRACTION_BITS - 2) * HIF_OCTAVE)

void hif_extractor_init(hif_extractor *scalogram, const hif_settings *settings)
{
    hif_onset_init(&scalogram->onset, settings->period);
}

/* Half of one signal's change from the last cycle before the window, for one block of it. */
static void fill_block(hif_extractor *scalogram, int signal, int block)
{
    const hif_history *history = &scalogram->history;
    const int first = signal / 4 * 3, phase = signal % 4;
    const int32_t period = scalogram->before.period;
    int16_t *samples = hif_bank_input(&scalogram->bank);
    for (int32_t i = 0, frame = block * HIF_BANK_BLOCK, delay = period; i < HIF_BANK_BLOCK; i++, frame++) {
        const uint32_t place = history->end - (uint32_t)(WINDOW_FRAMES - frame);
        while (delay >> 16 <= frame) {
            delay += period;
        }
        int32_t change = 0;
        if (frame < WINDOW_FRAMES && phase == ZERO_SEQUENCE) {
            for (int channel = first; channel < first + 3; channel++) {
                change += hif_history_change(history, channel, place, delay);
            }
            change /= 3;
        } else if (frame < WINDOW_FRAMES) {
            change = hif_history_change(history, first + phase, place, delay);
        }
        samples[i] = (int16_t)(change / 2);
    }
}

static void draw_signal(hif_extractor *scalogram, const hif_settings *settings, int signal,
                        hif_feature *features)
{
    const bool voltage = signal / 4 == HIF_VOLTAGE_GROUP;
    const int32_t to_unit =
        voltage ? -hif_log2(scalogram->before.voltage_square) : 2 * (settings->amp_log2 + HIF_COUNT_LOG2);
    hif_bank_init(&scalogram->bank);
    /* The first block only fills the filters. */
    for (int column = -1; column < HIF_PIXEL_COLUMNS; column++) {
        uint64_t energy[HIF_BANK_BANDS];
        fill_block(scalogram, signal, column + 1);
        hif_bank_push(&scalogram->bank);
        hif_bank_take(&scalogram->bank, energy);
        for (int row = 0; column >= 0 && row < HIF_PIXEL_ROWS; row++) {
            const int slot = hif_pixel_slots[(row * HIF_PIXEL_COLUMNS + column) * 4 * HIF_GROUPS + signal];
            const int32_t pixel = (hif_log2_wide(energy[FIRST_BAND + row]) + TO_MEAN_SQUARE + to_unit) >> 8;
            if (slot >= 0) {
                features[slot] =
                    (hif_feature)hif_max(pixel, voltage ? HIF_DARKEST_VOLTAGE : HIF_DARKEST_CURRENT);
            }
        }
    }
}

static hif_step_kind end_bin(hif_extractor *scalogram)
{
    const bool changed = hif_onset_update(&scalogram->onset, &scalogram->history);
    if (scalogram->until_image > 0) {
        return --scalogram->until_image > 0 ? HIF_STEP_NONE : HIF_STEP_ACTIVE;
    }
    scalogram->before = hif_onset_supply(&scalogram->onset);
    if (scalogram->onset.bins <= HIF_ONSET_ARMING_BINS) {
        return scalogram->onset.bins < HIF_ONSET_ARMING_BINS ? HIF_STEP_NONE : HIF_STEP_QUIET;
    }
    if (scalogram->resting > 0) {
        scalogram->resting--;
    } else if (changed) {
        scalogram->until_image = BINS_AFTER_ONSET;
        scalogram->resting = RESTING_BINS;
    }
    return HIF_STEP_NONE;
}

size_t hif_extract(hif_extractor *scalogram, const hif_settings *settings, const int16_t *frames,
                   size_t count, hif_feature *features, hif_step_kind *step)
{
    for (size_t used = 1; used <= count; used++, frames += HIF_CHANNELS) {
        hif_history_add(&scalogram->history, frames);
        if (scalogram->history.end % HIF_ONSET_FRAMES == 0 && (*step = end_bin(scalogram)) != HIF_STEP_NONE) {
            for (int signal = 0; signal < 4 * HIF_GROUPS; signal++) {
                draw_signal(scalogram, settings, signal, features);
            }
            return used;
        }
    }
    return count;
}
