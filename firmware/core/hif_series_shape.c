#include "hif_series_shape.h"

#define FIRST HIF_SERIES_LEAD
#define ONE_Q14 (1 << 14)

static int16_t held(int32_t value)
{
    return (int16_t)hif_clamp(value, -INT16_MAX, INT16_MAX);
}

static uint32_t slot(const hif_series_shape *shape, int32_t n)
{
    return (shape->origin + (uint32_t)n) % HIF_SERIES_KEPT;
}

/* Sets `out` to the cycle as a ring held it `delay` points ago, Q14, less `zero`. */
static void recall(const hif_series_shape *shape, int16_t *out, const int16_t *ring, int32_t delay,
                   int32_t zero)
{
    const int32_t fraction = delay & (ONE_Q14 - 1);
    int32_t sooner = ring[slot(shape, -(delay >> 14) - 1)];
    for (int32_t n = 0; n < shape->end; n++) {
        const int32_t later = ring[slot(shape, n - (delay >> 14))];
        out[n] = held(later + ((sooner - later) * fraction >> 14) - zero);
        sooner = later;
    }
}

static bool within(const hif_series_shape *shape, int32_t n, int32_t reach)
{
    return hif_abs(shape->wave[n]) <= reach;
}

static int half_of(const hif_series_shape *shape, int32_t n)
{
    return 2 * n >= FIRST + shape->end;
}

void hif_series_shape_load(hif_series_shape *shape, const hif_series_blocks *blocks, int32_t period,
                           int32_t zero, int32_t noise)
{
    shape->period = period / (4 * HIF_SERIES_POINT);
    shape->end = FIRST + ((shape->period + ONE_Q14 / 2) >> 14);
    shape->origin = blocks->points_made - (uint32_t)shape->end;
    shape->zero = zero;
    int32_t highest = INT16_MIN, lowest = INT16_MAX;
    for (int32_t n = 0; n < shape->end; n++) {
        shape->wave[n] = held(blocks->points[slot(shape, n)] - zero);
        highest = hif_max(highest, shape->wave[n]);
        lowest = hif_min(lowest, shape->wave[n]);
    }
    shape->height = (highest - lowest) >> 1;
    shape->resting = shape->height / 10 + noise;
}

/* Sets `change` to `points` less the multiple of `pattern` that fits best, up to twice it. */
static int32_t remove_pattern(hif_series_shape *shape, const int16_t *points)
{
    const int16_t *pattern = shape->pattern;
    int64_t along = 0, size = 1;
    for (int32_t n = FIRST; n < shape->end; n++) {
        along += points[n] * pattern[n];
        size += pattern[n] * pattern[n];
    }
    const int64_t ratio = along * ONE_Q14 / size;
    const int32_t share = ratio > 2 * ONE_Q14    ? 2 * ONE_Q14
                          : ratio < -2 * ONE_Q14 ? -2 * ONE_Q14
                                                 : (int32_t)ratio;
    for (int32_t n = 0; n < shape->end; n++) {
        shape->change[n] = held(points[n] - ((pattern[n] * share + ONE_Q14 / 2) >> 14));
    }
    return share;
}

int32_t hif_series_compare_cycles(hif_series_shape *shape, const hif_series_blocks *blocks)
{
    recall(shape, shape->pattern, blocks->points, shape->period, shape->zero);
    return remove_pattern(shape, shape->wave);
}

int32_t hif_series_remove_drift(hif_series_shape *shape, const hif_series_blocks *blocks)
{
    for (int32_t n = 0; n < shape->end; n++) {
        const int32_t then = n - (shape->period >> 14);
        shape->pattern[n] =
            held(blocks->points[slot(shape, then + 1)] - blocks->points[slot(shape, then - 2)]);
    }
    remove_pattern(shape, shape->change);

    /* Cycles end on whole blocks, so the next one may reach a little past this one's change. */
    recall(shape, shape->pattern, shape->changes, shape->period, 0);
    for (int32_t n = 0; n < shape->end + 2 * HIF_SERIES_LEAD; n++) {
        shape->changes[slot(shape, n)] = n < shape->end ? shape->change[n] : 0;
    }
    return remove_pattern(shape, shape->change);
}

void hif_series_compare_halves(hif_series_shape *shape, const hif_series_blocks *blocks)
{
    recall(shape, shape->pattern, blocks->points, shape->period / 2, shape->zero);
    for (int32_t n = 0; n < shape->end; n++) {
        shape->change[n] = held(shape->wave[n] + shape->pattern[n]);
    }
}

static int32_t mean_of(const hif_series_shape *shape, const int16_t *points)
{
    int32_t sum = 0;
    for (int32_t n = FIRST; n < shape->end; n++) {
        sum += points[n];
    }
    return sum / (shape->end - FIRST);
}

static int32_t log_mean(const hif_series_shape *shape, uint64_t sum)
{
    return hif_max(hif_log2_wide(sum) - hif_log2(shape->end - FIRST), 0);
}

int32_t hif_series_rms(const hif_series_shape *shape, const int16_t *points)
{
    const int32_t mean = mean_of(shape, points);
    uint64_t squares = 0;
    for (int32_t n = FIRST; n < shape->end; n++) {
        const uint32_t size = (uint32_t)hif_abs(points[n] - mean);
        squares += size * size;
    }
    return log_mean(shape, squares) >> 1;
}

int32_t hif_series_kurtosis(const hif_series_shape *shape)
{
    /* No point is further from the mean than twice the height, so this brings every size under 2^8. */
    const int shift = hif_max(hif_log2(shape->height + 1) / HIF_OCTAVE - 6, 0);
    const int32_t mean = mean_of(shape, shape->wave);
    uint64_t squares = 0, fourths = 0;
    for (int32_t n = FIRST; n < shape->end; n++) {
        const uint32_t size = (uint32_t)hif_abs(shape->wave[n] - mean) >> shift;
        squares += size * size;
        fourths += size * size * size * size;
    }
    return hif_max(log_mean(shape, fourths) - 2 * log_mean(shape, squares), 0);
}

int32_t hif_series_bend(const hif_series_shape *shape, const int16_t *points, int stride, int32_t reach)
{
    int32_t largest[2] = {0, 0};
    for (int32_t n = FIRST; n < shape->end; n++) {
        if (within(shape, n - stride, reach) || within(shape, n - stride - 1, reach)) {
            const int32_t bend = hif_abs(points[n] - 2 * points[n - stride] + points[n - 2 * stride]);
            largest[half_of(shape, n)] = hif_max(largest[half_of(shape, n)], bend);
        }
    }
    return hif_log2(hif_min(largest[0], largest[1]));
}

int32_t hif_series_flicker(const hif_series_shape *shape, int stride)
{
    const int32_t flowing = shape->height / 3;
    int32_t logs = 0, count = 0, before = 0, oldest = 0;
    for (int32_t n = 0; n + stride <= shape->end; n += stride) {
        int32_t sum = 0;
        for (int k = 0; k < stride; k++) {
            sum += shape->change[n + k];
        }
        if (n >= 2 * stride && !within(shape, n, flowing) && !within(shape, n - stride, flowing)) {
            /* A mean of logarithms hears noise that lasts, and hardly notices a dimmer's one edge. */
            logs += hif_log2(hif_abs(sum - 2 * before + oldest) + stride);
            count++;
        }
        oldest = before;
        before = sum;
    }
    return count ? logs / count - hif_log2(stride) : 0;
}

int32_t hif_series_stillness(const hif_series_shape *shape)
{
    int32_t least[2] = {shape->height, shape->height};
    for (int32_t n = FIRST; n < shape->end; n++) {
        if (within(shape, n - 2, shape->resting)) {
            const int16_t *at = &shape->wave[n - 3];
            const int32_t swing = hif_max(hif_max(at[0], at[1]), hif_max(at[2], at[3])) -
                                  hif_min(hif_min(at[0], at[1]), hif_min(at[2], at[3]));
            least[half_of(shape, n)] = hif_min(least[half_of(shape, n)], swing);
        }
    }
    /* Noise decides how still the stillest stretch is, so all that are flat count alike. */
    return hif_log2(hif_max(least[0], least[1]) + (shape->height >> 8));
}

int32_t hif_series_crossing_slope(const hif_series_shape *shape)
{
    int32_t logs = 0, count = 0;
    for (int32_t n = FIRST; n < shape->end; n++) {
        if (within(shape, n - 2, shape->resting)) {
            logs += hif_log2(hif_abs(shape->wave[n] - shape->wave[n - 4]) + (shape->height >> 8));
            count++;
        }
    }
    return count ? logs / count : hif_log2(shape->height);
}

int32_t hif_series_rest(const hif_series_shape *shape)
{
    int32_t nearness = 0;
    for (int32_t n = FIRST; n < shape->end; n++) {
        nearness += hif_max(shape->resting - hif_abs(shape->wave[n]), 0);
    }
    return 16 * nearness / hif_max(shape->resting, 1);
}

int32_t hif_series_spikes(const hif_series_shape *shape, const hif_series_blocks *blocks, int32_t least)
{
    int32_t count = 0;
    for (int32_t n = FIRST; n < shape->end; n++) {
        count += blocks->jumps[slot(shape, n)] > least && blocks->jumps[slot(shape, n - 1)] <= least &&
                 within(shape, n - 1, shape->resting);
    }
    return count;
}
