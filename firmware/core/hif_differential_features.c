#include "hif_differential_features.h"

#define LOG2_Q12_COUNT (HIF_COUNT_LOG2 - 12 * HIF_OCTAVE)
#define LOG2_RMS_OF_PEAK (-HIF_OCTAVE / 2)
#define OUTLYING (HIF_POINTS / 5)
#define PAIRS (HIF_STATES * (HIF_STATES - 1) / 2)

static int32_t sixteenths(int32_t log2_q12)
{
    return (log2_q12 + 128) >> 8;
}

static int32_t log_ratio(int32_t numerator, int32_t denominator)
{
    return sixteenths(hif_log2(numerator) - hif_log2(denominator));
}

/* In 256ths. */
static int32_t share(int32_t part, int32_t whole)
{
    return (hif_ratio_q15(part, hif_max(whole, 1)) + 64) >> 7;
}

/* The differential in counts, oldest point first. */
static void unroll(const hif_extractor *line, int phase, int32_t points[HIF_POINTS])
{
    for (int i = 0, at = line->oldest; i < HIF_POINTS; i++, at = at == HIF_POINTS - 1 ? 0 : at + 1) {
        points[i] = line->points[phase][at] + line->points[HIF_PHASES + phase][at];
    }
}

/* The paper's matrix has one coefficient of each phase for its three states. */
static void put_phase_distances(const hif_extractor *line, int32_t amp_log2, hif_feature *features)
{
    int32_t points[HIF_POINTS], halves[HIF_PHASES]; /* halved, so that their differences fit */
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        unroll(line, phase, points);
        halves[phase] = hif_ricker(points, HIF_RICKER_SHIFT) >> 1;
    }
    const int32_t unit = amp_log2 + LOG2_Q12_COUNT + HIF_OCTAVE;
    HIF_PUT(features, DISTANCE_AB, sixteenths(hif_log2(hif_abs(halves[0] - halves[1])) + unit));
    HIF_PUT(features, DISTANCE_AC, sixteenths(hif_log2(hif_abs(halves[0] - halves[2])) + unit));
    HIF_PUT(features, DISTANCE_BC, sixteenths(hif_log2(hif_abs(halves[1] - halves[2])) + unit));
}

static void put_sizes(const hif_extractor *line, int phase, int32_t amp_log2, hif_feature *features)
{
    const int32_t *sizes = line->differential, unit = amp_log2 + LOG2_RMS_OF_PEAK;
    HIF_PUT(features, DIFFERENTIAL, sixteenths(hif_log2(sizes[phase]) + unit));
    HIF_PUT(features, RESTRAINT, sixteenths(hif_log2(line->restraint[phase]) + unit));
    HIF_PUT(features, OPERATE, share(sizes[phase], line->restraint[phase]));
    HIF_PUT(features, NEXT_PHASE, share(hif_median(sizes[0], sizes[1], sizes[2]), sizes[phase]));
}

/* A saturating CT is true for part of every cycle. In a fault outside the line, the ends then agree. */
static int32_t agreement(const int16_t *local, const int16_t *remote)
{
    int32_t agreed = 0, total = 0;
    for (int i = 0; i < HIF_POINTS; i++) {
        const int32_t both = hif_abs(local[i]) + hif_abs(remote[i]);
        total += both;
        agreed += 8 * hif_abs(local[i] + remote[i]) < both ? both : 0;
    }
    return share(agreed, total);
}

static void put_shape(const int32_t points[HIF_POINTS], int32_t peak, hif_feature *features)
{
    int32_t sum = 0, dwelling = 0, steepest = 0, travel = 0, bends = 0;
    for (int i = 0; i < HIF_POINTS; i++) {
        const int32_t step = i > 0 ? hif_abs(points[i] - points[i - 1]) : 0;
        sum += points[i];
        dwelling += 8 * hif_abs(points[i]) < peak;
        steepest = hif_max(steepest, step);
        travel += step;
        if (HIF_USES(ROUGHNESS) && i > 1) {
            bends += hif_log2(hif_abs(points[i] - 2 * points[i - 1] + points[i - 2]));
        }
    }
    HIF_PUT(features, DWELL, share(dwelling, HIF_POINTS));
    HIF_PUT(features, OFFSET, share(hif_abs(sum), HIF_POINTS * peak));
    HIF_PUT(features, STEEPEST, share(steepest, 2 * peak));
    HIF_PUT(features, TRAVEL, log_ratio(travel, peak));
    HIF_PUT(features, ROUGHNESS, sixteenths(bends / (HIF_POINTS - 2) - hif_log2(peak)));
}

/* log2 of counts squared. */
static int32_t log_variance(const int32_t points[HIF_POINTS])
{
    int32_t sum = 0;
    uint64_t squares = 0;
    for (int i = 0; i < HIF_POINTS; i++) {
        const uint32_t size = (uint32_t)hif_min(hif_abs(points[i]), UINT16_MAX);
        sum += points[i] < 0 ? -(int32_t)size : (int32_t)size;
        squares += size * size;
    }
    return hif_log2_wide(HIF_POINTS * squares - (uint64_t)((int64_t)sum * sum)) - 2 * hif_log2(HIF_POINTS);
}

/* The highest of the points times `sign`, once the top fifth are left out. */
static int32_t corridor_edge(const int32_t points[HIF_POINTS], int sign)
{
    int32_t highest[OUTLYING + 1];
    for (int i = 0; i < HIF_POINTS; i++) {
        const int32_t value = sign * points[i];
        int place = hif_min(i, OUTLYING);
        if (i > OUTLYING && value <= highest[OUTLYING]) {
            continue;
        }
        for (; place > 0 && highest[place - 1] < value; place--) {
            highest[place] = highest[place - 1];
        }
        highest[place] = value;
    }
    return highest[OUTLYING];
}

/* log2, in the unit of settings. */
static int32_t log_middle_change(const int32_t points[HIF_POINTS])
{
    const int32_t low = -corridor_edge(points, -1), high = corridor_edge(points, 1);
    int32_t sum = 0, count = 0;
    for (int i = 1; i < HIF_POINTS; i++) {
        if (hif_min(points[i - 1], points[i]) >= low && hif_max(points[i - 1], points[i]) <= high) {
            sum += hif_abs(points[i] - points[i - 1]);
            count++;
        }
    }
    return hif_log2(sum) - hif_log2(count) + HIF_COUNT_LOG2;
}

/* A diagonal of a sine's matrix is level. That of a train of pulses is not. */
static int32_t diagonal_extreme(const hif_matrix *matrix, int lag, int sign)
{
    int32_t extreme = INT32_MIN;
    for (int row = 0; row < HIF_STATES; row++) {
        extreme = hif_max(extreme, sign * matrix->entries[row][(row + lag) % HIF_STATES]);
    }
    return share(sign * extreme, matrix->largest);
}

static int32_t recurrence_rate(const hif_matrix *matrix)
{
    int32_t close = 0;
    for (int row = 0; row < HIF_STATES; row++) {
        for (int column = 0; column < row; column++) {
            close += 4 * matrix->entries[row][column] < matrix->largest;
        }
    }
    return share(close, PAIRS);
}

static void put_matrix(const int32_t points[HIF_POINTS], int32_t peak, int32_t amp_log2,
                       hif_feature *features)
{
    hif_matrix matrix;
    hif_recurrence_matrix(points, &matrix);
    const int32_t counts = (matrix.shift - 12) * HIF_OCTAVE;
    HIF_PUT(features, SPAN, sixteenths(hif_log2(matrix.largest) + counts - hif_log2(peak)));
    HIF_PUT(features, RECURRENCE_RATE, recurrence_rate(&matrix));
    HIF_PUT(features, NEAREST_1, diagonal_extreme(&matrix, 1, -1));
    HIF_PUT(features, FARTHEST_1, diagonal_extreme(&matrix, 1, 1));
    HIF_PUT(features, NEAREST_4, diagonal_extreme(&matrix, 4, -1));
    HIF_PUT(features, FARTHEST_4, diagonal_extreme(&matrix, 4, 1));
    HIF_PUT(features, NEAREST_8, diagonal_extreme(&matrix, 8, -1));
    HIF_PUT(features, FARTHEST_8, diagonal_extreme(&matrix, 8, 1));

    const int32_t unit = counts + HIF_COUNT_LOG2 + amp_log2;
    (void)unit; /* a model may read no entry itself */
#define PUT_ENTRY(slot, row, column) \
    features[slot] = (hif_feature)sixteenths(hif_log2(matrix.entries[row][column]) + unit)
    HIF_MATRIX_ENTRIES(PUT_ENTRY)
}

void hif_differential_features(const hif_extractor *line, const hif_settings *settings, hif_feature *features)
{
    if (HIF_USES(DISTANCE_AB) || HIF_USES(DISTANCE_AC) || HIF_USES(DISTANCE_BC)) {
        put_phase_distances(line, settings->amp_log2, features);
    }
    const int phase = hif_largest(line->differential);
    int32_t points[HIF_POINTS], peak = 0;
    unroll(line, phase, points);
    for (int i = 0; i < HIF_POINTS; i++) {
        peak = hif_max(peak, hif_abs(points[i]));
    }
    put_sizes(line, phase, settings->amp_log2, features);
    HIF_PUT(features, AGREEMENT, agreement(line->points[phase], line->points[HIF_PHASES + phase]));
    HIF_PUT(features, CREST, log_ratio(peak << 8, line->differential[phase]));
    HIF_PUT(features, VARIANCE, sixteenths(log_variance(points) + 2 * (HIF_COUNT_LOG2 + settings->amp_log2)));
    HIF_PUT(features, MIDDLE_CHANGE, sixteenths(log_middle_change(points) + settings->amp_log2));
    put_shape(points, peak, features);
    if (HIF_USES_MATRIX) {
        put_matrix(points, peak, settings->amp_log2, features);
    }
}
