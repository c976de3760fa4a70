#include "hif_nearest.h"

#include "hif_math.h"

void hif_project(const hif_axis *axes, unsigned width, const hif_feature *features, uint8_t *point)
{
    for (const hif_axis *axis = axes; axis < axes + width; axis++) {
        int32_t value = features[axis->feature];
        if (value == INT32_MIN) {
            *point++ = axis->if_missing;
        } else if (axis->low == axis->high) {
            *point++ = value == axis->low ? (uint8_t)(axis->gain >> 16) : 0;
        } else {
            value = value < axis->low ? axis->low : value > axis->high ? axis->high : value;
            *point++ =
                (uint8_t)(((((uint32_t)value - (uint32_t)axis->low) >> axis->shift) * axis->gain) >> 16);
        }
    }
}

void hif_nearest(const hif_points *set, const uint8_t *point, unsigned k, hif_neighbour *found)
{
    for (unsigned place = 0; place < k; place++) {
        found[place].distance = UINT32_MAX;
    }
    const unsigned width = set->width;
    const uint8_t *other = set->points;
    uint32_t farthest = UINT32_MAX;
    for (unsigned row = 0; row < set->count; row++, other += width) {
        /* Most rows are out of the running after a few coordinates. */
        uint32_t distance = 0;
        if (set->manhattan) {
            for (unsigned i = 0; i < width && distance < farthest; i++) {
                const int apart = point[i] - other[i];
                distance += (uint32_t)(apart < 0 ? -apart : apart);
            }
        } else {
            for (unsigned i = 0; i < width && distance < farthest; i++) {
                const int apart = point[i] - other[i];
                distance += (uint32_t)(apart * apart);
            }
        }
        if (distance < farthest) {
            unsigned place = k - 1;
            for (; place > 0 && found[place - 1].distance > distance; place--) {
                found[place] = found[place - 1];
            }
            found[place].distance = distance;
            found[place].row = row;
            farthest = found[k - 1].distance;
        }
    }
}

uint32_t hif_closeness(const hif_points *set, uint32_t distance)
{
    const uint32_t sixteenths = set->manhattan ? distance << 4 : hif_square_root(distance << 8);
    return distance ? (1u << 20) / sixteenths : 1u << 26;
}
