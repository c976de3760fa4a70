#include "hif_recurrence.h"

#define CENTRE (HIF_POINTS / 2)
#define STATE_LIMIT (1 << 14) /* so that two squared differences add up to under 2^31 */

static const int16_t taps[HIF_POINTS] = HIF_RICKER_TAPS;

static int32_t weigh(const int32_t *points, const int16_t *weights, int count)
{
    int32_t sum = 0;
    for (int i = 0; i < count; i++) {
        sum += points[i] * weights[i];
    }
    return sum;
}

int32_t hif_ricker(const int32_t points[HIF_POINTS], int at)
{
    return at < CENTRE ? weigh(points, taps + (CENTRE - at), CENTRE + at)
                       : weigh(points + (at - CENTRE), taps, HIF_POINTS + CENTRE - at);
}

/* What the neighbouring cycles would add to hif_ricker, were they like this one. */
static int32_t wrapped_tail(const int32_t points[HIF_POINTS], int at)
{
    return at < CENTRE ? weigh(points + (CENTRE + at), taps, CENTRE - at)
                       : weigh(points, taps + (HIF_POINTS + CENTRE - at), at - CENTRE);
}

void hif_recurrence_matrix(const int32_t points[HIF_POINTS], hif_matrix *matrix)
{
    int32_t series[HIF_STATES + HIF_STATE_DELAY], peak = 0;
    for (int state = 0; state < HIF_STATES; state++) {
        const int at = HIF_RICKER_SHIFT + state * (HIF_POINTS / HIF_STATES);
        series[state] = hif_ricker(points, at) + wrapped_tail(points, at);
        peak = hif_max(peak, hif_abs(series[state]));
    }
    matrix->shift = matrix->largest = 0;
    while (peak >> matrix->shift >= STATE_LIMIT - 1) {
        matrix->shift++;
    }
    for (int state = 0; state < HIF_STATES + HIF_STATE_DELAY; state++) {
        series[state] = state < HIF_STATES ? series[state] >> matrix->shift : series[state - HIF_STATES];
    }
    for (int row = 0; row < HIF_STATES; row++) {
        matrix->entries[row][row] = 0;
        for (int column = 0; column < row; column++) {
            const int32_t now = series[row] - series[column];
            const int32_t later = series[row + HIF_STATE_DELAY] - series[column + HIF_STATE_DELAY];
            const uint16_t distance = (uint16_t)hif_square_root((uint32_t)(now * now + later * later));
            matrix->entries[row][column] = matrix->entries[column][row] = distance;
            matrix->largest = hif_max(matrix->largest, distance);
        }
    }
}
