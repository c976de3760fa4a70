#include "hif_load.h"

#define RISING_HALVES 128
#define FALLING_HALVES 32768 /* about five minutes */
#define PROVEN_HALVES 500    /* a current that has lasted this long was no fault */
#define COLD_HALVES 100      /* long enough for transformer inrush to die down */
#define COLD_LOAD_RATIO 3

static int32_t pickup_level(int32_t setting, int32_t load_ratio_q8, int32_t level)
{
    return setting ? hif_max(setting, hif_mul_q15(level, load_ratio_q8 * 8) * 16) : INT32_MAX;
}

/* A pickup that was set in amps is a limit on cold load too. */
static int32_t cold_ceiling(const hif_load *load, const hif_settings *settings)
{
    const int32_t ceiling = settings->inverse_load_ratio
                                ? COLD_LOAD_RATIO * hif_max(settings->inverse_pickup, load->level)
                                : settings->inverse_pickup;
    return load->fault ? hif_min(ceiling, load->fault >> 1) : ceiling;
}

/* The relay may have started on a fault, so at first it forgets a current about as fast as it came. */
static void follow(hif_load *load, int32_t heaviest)
{
    const int32_t halves = RISING_HALVES + (heaviest < load->level ? load->live_halves : 0);
    load->level += (heaviest - load->level) / halves;
}

void hif_load_update(hif_load *load, const hif_currents *currents, const hif_settings *settings)
{
    const int32_t *size = currents->size;
    const int32_t heaviest = hif_max3(size[0], size[1], size[2]);
    /* On a wide range, noise alone is more than the least load. */
    const bool dead = heaviest < hif_max(settings->least_load >> 2, HIF_FULL_SCALE >> 10);
    load->steady = !dead && hif_abs(heaviest - load->heaviest_before) < heaviest >> 3;
    load->heaviest_before = heaviest;

    load->cold = load->cold_halves > 0 && heaviest < load->ceiling && !currents->clipped;
    if (load->live_halves == 0 && load->cold_halves == 0) {
        /* The relay has just started. One phase far above the others is a fault that was on already. */
        load->level = hif_min(heaviest, 2 * hif_median(size[0], size[1], size[2]));
    } else if (load->cold && load->steady) {
        load->level = hif_max(load->level, hif_min3(size[0], size[1], size[2]));
    }
    load->instant_pickup = pickup_level(settings->instant_pickup, settings->instant_load_ratio, load->level);
    load->inverse_pickup = pickup_level(settings->inverse_pickup, settings->inverse_load_ratio, load->level);

    if (heaviest > hif_min(load->instant_pickup, load->inverse_pickup)) {
        load->fault = hif_max(load->fault, heaviest);
    } else if (!dead || load->live_halves < PROVEN_HALVES) {
        follow(load, heaviest);
        load->fault = load->steady ? 0 : load->fault;
    }
    if (dead) {
        load->ceiling = cold_ceiling(load, settings);
        load->cold_halves = COLD_HALVES;
    } else {
        load->cold_halves = hif_max(load->cold_halves - 1, 0);
        load->live_halves = hif_min(load->live_halves + 1, FALLING_HALVES);
    }
}
