/* The shape of the last line cycle, and how it differs from the cycle and the half cycle before.
 *
 * It works on points, each the mean of 8 samples. The current *rests* within a tenth of its height from
 * zero, which is where an arc goes out and strikes again, and *flows* beyond a third.
 *
 * Number format: points are counts, held to +-32767 so that any product fits 32 bits. Each measure is
 * log2, Q12, of counts or of a ratio; anything under one count counts as one. */
#ifndef HIF_SERIES_SHAPE_H
#define HIF_SERIES_SHAPE_H

#include "hif_series_blocks.h"

#define HIF_SERIES_LEAD 8 /* points kept from before the cycle, for differences to reach back to */
#define HIF_SERIES_SPAN (HIF_SERIES_LEAD + HIF_RATE_HZ / HIF_SERIES_POINT / 44 + 1)

typedef struct {
    int32_t end;                      /* the cycle is points HIF_SERIES_LEAD to this */
    int32_t period;                   /* points, Q14 */
    int32_t zero, height, resting;    /* the height is half of the swing */
    uint32_t origin;                  /* of the cycle in the blocks' points */
    int16_t pattern[HIF_SERIES_SPAN]; /* what it was last compared with */
    int16_t wave[HIF_SERIES_SPAN];    /* less `zero` */
    int16_t change[HIF_SERIES_SPAN];  /* what the last comparison left over */
    int16_t changes[HIF_SERIES_KEPT]; /* earlier cycles' changes, in step with the blocks' points */
} hif_series_shape;

/* `period` is frames, Q16. `zero` is the sensor's offset, and `noise` the rms noise of a sample. */
void hif_series_shape_load(hif_series_shape *shape, const hif_series_blocks *blocks, int32_t period,
                           int32_t zero, int32_t noise);

/* Each of these three sets `change`. The first takes away the best multiple of the cycle before, and
 * returns that multiple, Q14. The second goes on to take away what an error in frequency would leave, and
 * then the best multiple of the change a cycle ago, which it returns. That is near 1 for a load that is
 * warming up, and near -1/2 for a random one. It must be called every cycle, or never. */
int32_t hif_series_compare_cycles(hif_series_shape *shape, const hif_series_blocks *blocks);
int32_t hif_series_remove_drift(hif_series_shape *shape, const hif_series_blocks *blocks);
void hif_series_compare_halves(hif_series_shape *shape, const hif_series_blocks *blocks);

/* `points` is the shape's `wave` or `change`. Both are about the cycle's own mean. */
int32_t hif_series_rms(const hif_series_shape *shape, const int16_t *points);
int32_t hif_series_kurtosis(const hif_series_shape *shape);

/* The largest second difference over `stride` points, at most 4, where the wave is within `reach` of zero.
 * It is that of the calmer half cycle: an arc strikes in both, and a switch in one. */
int32_t hif_series_bend(const hif_series_shape *shape, const int16_t *points, int stride, int32_t reach);

/* The typical second difference of the means of `stride` points of `change`, while current flows. */
int32_t hif_series_flicker(const hif_series_shape *shape, int stride);

/* The least swing over four points at rest, in the half cycle where that is larger. */
int32_t hif_series_stillness(const hif_series_shape *shape);

/* The typical step over four points at rest. */
int32_t hif_series_crossing_slope(const hif_series_shape *shape);

/* The points spent at rest, Q4, each weighed by how near to zero it is. Not a logarithm. */
int32_t hif_series_rest(const hif_series_shape *shape);

/* Bursts at rest in which samples jump by more than `least`. Not a logarithm. */
int32_t hif_series_spikes(const hif_series_shape *shape, const hif_series_blocks *blocks, int32_t least);

#endif
