/* Ricker wavelet coefficients of one cycle of current, and their recurrence matrix.
 *
 * Number format: points are within +-2^16 counts. The taps' sizes add up to under 2^15, so a coefficient,
 * in counts Q12, cannot overflow. */
#ifndef HIF_RECURRENCE_H
#define HIF_RECURRENCE_H

#include "hif_math.h"
#include "hif_recurrence_tables.h"

/* A state is a coefficient and the one a quarter cycle later, so a sine's states lie on a circle. */
#define HIF_STATE_DELAY (HIF_STATES / 4)

typedef struct {
    int32_t shift; /* an entry, shifted left by this, is in counts Q12 */
    int32_t largest;
    uint16_t entries[HIF_STATES][HIF_STATES];
} hif_matrix;

/* The coefficient centred just before point `at`, with zeros beyond the cycle's ends, as tsfresh has it. */
int32_t hif_ricker(const int32_t points[HIF_POINTS], int at);

/* The Euclidean distance between every two states. The cycle is taken to repeat, so that its ends leave no
 * mark. Coefficients are cut to their top 15 bits, which leaves an entry within 3 of its true value. */
void hif_recurrence_matrix(const int32_t points[HIF_POINTS], hif_matrix *matrix);

#endif
