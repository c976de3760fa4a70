#include "hif_jump.h"

#define RISE_BINS 3
#define MEASURING_CYCLES 2
#define KEPT_CYCLES 32
#define FIRST_HALVES 6 /* the first cycle is measured before the frequency is known */
#define THIRD_Q15 10923
#define ROOT_THIRD_Q15 18919

/* Against the cycle before, which removes the load. */
static int32_t steepest_rise(const hif_sampler *sampler)
{
    hif_phasor steepest = {0, 0};
    int32_t largest = 0;
    for (uint32_t n = sampler->closed - HIF_BINS; n != sampler->closed; n++) {
        int32_t rise[HIF_PHASES];
        for (int phase = 0; phase < HIF_PHASES; phase++) {
            const int32_t *bins = sampler->bins[phase];
            rise[phase] = bins[n % HIF_KEPT_BINS] - bins[(n - RISE_BINS) % HIF_KEPT_BINS] -
                          bins[(n - HIF_BINS) % HIF_KEPT_BINS] +
                          bins[(n - HIF_BINS - RISE_BINS) % HIF_KEPT_BINS];
        }
        const hif_phasor vector = {hif_mul_q15(2 * rise[0] - rise[1] - rise[2], THIRD_Q15),
                                   hif_mul_q15(rise[1] - rise[2], ROOT_THIRD_Q15)};
        if (hif_size(vector) > largest) {
            largest = hif_size(vector);
            steepest = vector;
        }
    }
    return hif_to_polar(steepest).size;
}

void hif_jump_update(hif_jump *jump, const hif_meter *meter, const hif_sampler *sampler, bool kept)
{
    const int32_t rise = meter->halves < FIRST_HALVES ? 0 : steepest_rise(sampler);
    const bool lapsed = jump->rise == 0 || (jump->age >= KEPT_CYCLES && !kept);
    const int32_t margin = jump->age < MEASURING_CYCLES ? jump->rise : jump->rise >> 2;
    const bool begins = lapsed || rise > jump->rise + margin;
    jump->age = begins ? 1 : hif_min(jump->age + 1, KEPT_CYCLES);
    const bool measuring = jump->age <= MEASURING_CYCLES;
    if (measuring) {
        jump->rise = begins ? rise : hif_max(jump->rise, rise);
    }
    for (int s = 0; s < HIF_SIGNALS; s++) {
        const hif_phasor now = meter->spectrum[s].harmonic[1];
        if (begins) {
            jump->before[s] = jump->past[1][s];
        }
        if (measuring) {
            jump->size[s] = hif_to_polar(hif_difference(now, jump->before[s])).size;
        }
        jump->past[1][s] = meter->halves < FIRST_HALVES ? now : jump->past[0][s];
        jump->past[0][s] = now;
    }
}
