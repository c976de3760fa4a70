/* Nearest neighbours among points whose coordinates are bytes. */
#ifndef HIF_NEAREST_H
#define HIF_NEAREST_H

#include "hif_model.h"

/* One coordinate. A feature from `low` to `high` becomes ((feature - low) >> shift) * gain >> 16, under 256.
 * If `low` equals `high`, the feature is a category: that value becomes gain >> 16, and any other 0. */
typedef struct {
    int32_t low, high;
    uint32_t gain;
    uint16_t feature;
    uint8_t shift;
    uint8_t if_missing;
} hif_axis;

typedef struct {
    const uint8_t *points; /* `width` bytes each */
    uint16_t count, width;
    bool manhattan; /* else the distance is the squared Euclidean one */
} hif_points;

typedef struct {
    uint32_t distance;
    uint32_t row;
} hif_neighbour;

void hif_project(const hif_axis *axes, unsigned width, const hif_feature *features, uint8_t *point);

/* The `k` nearest, nearest first, for k from 1 to the count. Of equally near rows the earlier comes first. */
void hif_nearest(const hif_points *set, const uint8_t *point, unsigned k, hif_neighbour *found);

/* About 2^20 / (16 * distance); a neighbour at no distance outweighs all the others. */
uint32_t hif_closeness(const hif_points *set, uint32_t distance);

#endif
