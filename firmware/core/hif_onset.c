#include "hif_onset.h"

#define SHORTEST_PERIOD (HIF_RATE_HZ / 66 * 65536)
#define LONGEST_PERIOD (HIF_RATE_HZ / 44 * 65536)
#define FILLING_BINS 8 /* until the longest period lies behind a whole bin */
#define TUNING_BINS (FILLING_BINS + 4)
#define LEARNING_BINS (TUNING_BINS + HIF_ONSET_BINS)
#define MEMORY_BINS 32
#define LEVEL_LIMIT (1 << 26)
#define TIMES_USUAL 4
#define LEAST_CURRENT_LEVEL (3 * 32 * 32 / 16) /* a thousandth of full scale in each phase */
#define LEAST_VOLTAGE_SHIFT 16                 /* 0.9% of the voltage in each phase */
#define LEAST_SLOPE_SQUARES (1 << 16)          /* so that a dead line leaves the period alone */
#define PER_RADIAN_Q15 5215
#define MOST_RADIANS_Q15 (HIF_ONE_Q15 / 4)

/* A running mean, which is the plain mean until it has MEMORY_BINS values. */
static int32_t averaged(int32_t mean, int32_t value, int32_t count)
{
    return mean + (value - mean) / hif_min(count, MEMORY_BINS);
}

void hif_onset_init(hif_onset *onset, int32_t period)
{
    onset->supplies[0].period = hif_clamp(period, SHORTEST_PERIOD, LONGEST_PERIOD);
}

/* With a period that is too long, the change is the waveform's slope times the excess. A sine's slope is
 * its own value three quarters of a cycle earlier. */
static hif_supply followed(hif_supply supply, const hif_history *history, int32_t count)
{
    const uint32_t lag = (uint32_t)(3 * supply.period + (2 << 16)) >> 18;
    int32_t product = 0, squares = 0;
    for (int channel = HIF_VOLTAGE_CHANNEL; channel < HIF_VOLTAGE_CHANNEL + 3; channel++) {
        for (uint32_t place = history->end - HIF_ONSET_FRAMES; place != history->end; place++) {
            const int32_t slope = hif_history_at(history, channel, place - lag) / 8;
            product += (hif_history_change(history, channel, place, supply.period) * slope) >> 4;
            squares += (slope * slope) >> 1;
        }
    }
    const int32_t radians_q15 = hif_ratio_q15(product, hif_max(squares, LEAST_SLOPE_SQUARES));
    const int32_t turns_q15 =
        hif_mul_q15(hif_clamp(radians_q15, -MOST_RADIANS_Q15, MOST_RADIANS_Q15), PER_RADIAN_Q15);
    const int32_t period = supply.period - hif_mul_q15(supply.period, turns_q15);
    supply.period = averaged(supply.period, hif_clamp(period, SHORTEST_PERIOD, LONGEST_PERIOD), count);
    supply.voltage_square = averaged(supply.voltage_square, squares / (3 * HIF_ONSET_FRAMES) * 128, count);
    return supply;
}

static int32_t level_of(const hif_history *history, int group, int32_t period)
{
    int32_t level = 0;
    for (int channel = 3 * group; channel < 3 * group + 3; channel++) {
        int32_t sum = 0;
        for (uint32_t place = history->end - HIF_ONSET_FRAMES; place != history->end; place++) {
            sum += hif_history_change(history, channel, place, period);
        }
        const int32_t mean = sum / (4 * HIF_ONSET_FRAMES);
        level += mean * mean;
    }
    return hif_min(level, LEVEL_LIMIT);
}

static bool group_changed(hif_onset *onset, int group, int32_t level, int32_t least)
{
    int32_t *levels = onset->levels[group], total = level;
    const int32_t limit = TIMES_USUAL * onset->usual[group] + least;
    if (onset->bins > LEARNING_BINS) {
        /* Once armed, a disturbance counts for little, yet lasting noise is learnt in the end. */
        const int32_t oldest = levels[HIF_ONSET_BINS - 1];
        const int32_t learnt = onset->bins > HIF_ONSET_ARMING_BINS ? hif_min(oldest, limit) : oldest;
        onset->usual[group] = averaged(onset->usual[group], learnt, onset->bins - LEARNING_BINS);
    }
    for (int bin = HIF_ONSET_BINS - 1; bin > 0; bin--) {
        levels[bin] = levels[bin - 1];
        total += levels[bin];
    }
    levels[0] = level;
    return total > HIF_ONSET_BINS * limit;
}

bool hif_onset_update(hif_onset *onset, const hif_history *history)
{
    onset->bins = hif_min(onset->bins + 1, LEARNING_BINS + MEMORY_BINS);
    if (onset->bins <= FILLING_BINS) {
        return false;
    }
    const hif_supply supply = onset->supplies[0];
    bool changed = false;
    for (int group = 0; group < HIF_GROUPS; group++) {
        const int32_t least =
            group == HIF_VOLTAGE_GROUP ? supply.voltage_square >> LEAST_VOLTAGE_SHIFT : LEAST_CURRENT_LEVEL;
        changed |= group_changed(onset, group, level_of(history, group, supply.period), hif_max(least, 16));
    }
    for (int bin = HIF_ONSET_BINS - 1; bin > 0; bin--) {
        onset->supplies[bin] = onset->supplies[bin - 1];
    }
    onset->supplies[0] = followed(supply, history, onset->bins - FILLING_BINS);
    return changed;
}
