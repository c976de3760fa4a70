#include "hif_crest_step.h"

#define BLOCK_CYCLES 4
#define READING_LIMIT (1 << 24)
#define QUARTER_PI_Q15 25736
#define HALF_ROOT_Q15 23170
#define MEAN_CHANGE_LOG2 714 /* white noise changes by 2 / sqrt(pi) deviations on average */

/* w[h] exp(jh theta) for h = 1 to 7, Q15, with theta from 22.5 degrees after the load's crest to 56.25
 * before it. w is 0.9, 0.9, 0.75, 0.65, 0.4, 0.4, 0.2: a pulse about 50 degrees wide. The odd and even
 * readings then have equal noise. */
static const int16_t filter[HIF_CREST_PLACES][HIF_HARMONICS - 1][2] = {
    {{27246, 11286}, {20853, 20853}, {9405, 22705}, {0, 21299},
     {-5016, 12109}, {-9268, 9268}, {-6055, 2508}},
    {{28925, 5753}, {27246, 11286}, {20434, 13654}, {15061, 15061},
     {7282, 10898}, {5016, 12109}, {1279, 6428}},
    {{29491, 0}, {29491, 0}, {24576, 0}, {21299, 0},
     {13107, 0}, {13107, 0}, {6554, 0}},
    {{28925, -5753}, {27246, -11286}, {20434, -13654}, {15061, -15061},
     {7282, -10898}, {5016, -12109}, {1279, -6428}},
    {{27246, -11286}, {20853, -20853}, {9405, -22705}, {0, -21299},
     {-5016, -12109}, {-9268, -9268}, {-6055, -2508}},
    {{24521, -16384}, {11286, -27246}, {-4795, -24104}, {-15061, -15061},
     {-12855, -2557}, {-12109, 5016}, {-3641, 5449}},
    {{20853, -20853}, {0, -29491}, {-17378, -17378}, {-21299, 0},
     {-9268, 9268}, {0, 13107}, {4634, 4634}},
    {{16384, -24521}, {-11286, -27246}, {-24104, -4795}, {-15061, 15061},
     {2557, 12855}, {12109, 5016}, {5449, -3641}},
};

/* A phase's spectrum with its load's crest at time zero. Of the fundamental, only what sets it apart from
 * the other two phases is kept, so that balanced load and frequency error cancel. */
static void own_spectrum(const hif_meter *meter, int phase, hif_phasor own[HIF_HARMONICS])
{
    const hif_polar load = meter->fundamental[phase];
    const hif_polar next = meter->fundamental[phase == 2 ? 0 : phase + 1];
    const hif_polar last = meter->fundamental[phase == 0 ? 2 : phase - 1];
    const int32_t twist = (int32_t)(2 * load.angle - next.angle - last.angle);
    own[0] = meter->spectrum[phase].harmonic[0];
    own[1].re = load.size - ((next.size + last.size) >> 1);
    own[1].im = hif_mul_q15(hif_mul_q30(load.size, twist), QUARTER_PI_Q15);

    const hif_phasor once = hif_unit_q15(0u - load.angle);
    hif_phasor unit = once;
    for (int h = 2; h < HIF_HARMONICS; h++) {
        unit = hif_rotate_q15(unit, once);
        unit.re = hif_clamp(unit.re, -HIF_ONE_Q15, HIF_ONE_Q15);
        unit.im = hif_clamp(unit.im, -HIF_ONE_Q15, HIF_ONE_Q15);
        own[h] = hif_rotate_q15(meter->spectrum[phase].harmonic[h], unit);
    }
}

static hif_crest_reading read_crest(const hif_phasor own[HIF_HARMONICS], int place)
{
    int32_t part[2] = {own[0].re, 0};
    for (int h = 1; h < HIF_HARMONICS; h++) {
        const int16_t *weight = filter[place][h - 1];
        part[h & 1] += hif_mul_q15(own[h].re, weight[0]) - hif_mul_q15(own[h].im, weight[1]);
    }
    const hif_crest_reading reading = {hif_clamp(part[1], -READING_LIMIT, READING_LIMIT),
                                       hif_clamp(part[0], -READING_LIMIT, READING_LIMIT)};
    return reading;
}

static void add_cycle(hif_crest_step *step, const hif_meter *meter)
{
    const bool opens = step->cycles % BLOCK_CYCLES == 0;
    if (opens) {
        step->newest = (step->newest + 1) % HIF_CREST_BLOCKS;
        step->cycles = hif_min(step->cycles, (HIF_CREST_BLOCKS - 1) * BLOCK_CYCLES);
    }
    hif_crest_block *block = &step->block[step->newest];
    int32_t unrest = 0;
    for (int phase = 0, i = 0; phase < HIF_PHASES; phase++) {
        hif_phasor own[HIF_HARMONICS];
        own_spectrum(meter, phase, own);
        for (int place = 0; place < HIF_CREST_PLACES; place++, i++) {
            const hif_crest_reading now = read_crest(own, place);
            unrest += hif_abs(now.odd - step->last[i].odd) + hif_abs(now.even - step->last[i].even);
            block->sum[i].odd = now.odd + (opens ? 0 : block->sum[i].odd);
            block->sum[i].even = now.even + (opens ? 0 : block->sum[i].even);
            step->last[i] = now;
        }
    }
    block->unrest = (opens ? 0 : block->unrest) + (step->cycles ? unrest / (2 * HIF_CREST_READINGS) : 0);
    step->cycles++;
}

/* For each count of old blocks, the most by which a reading's sum over them falls short of its mean. */
static void find_shortfalls(const hif_crest_step *step, int blocks, int32_t shortfall[HIF_CREST_BLOCKS])
{
    for (int i = 0; i < HIF_CREST_READINGS; i++) {
        hif_crest_reading total = {0, 0}, gap = {0, 0};
        for (int b = 0; b < HIF_CREST_BLOCKS; b++) { /* blocks not yet used are zero */
            total.odd += step->block[b].sum[i].odd;
            total.even += step->block[b].sum[i].even;
        }
        const hif_crest_reading mean = {total.odd / step->cycles, total.even / step->cycles};
        for (int old = 1; old < blocks; old++) {
            const uint32_t b = (step->newest + (uint32_t)(old - blocks)) % HIF_CREST_BLOCKS;
            gap.odd += BLOCK_CYCLES * mean.odd - step->block[b].sum[i].odd;
            gap.even += BLOCK_CYCLES * mean.even - step->block[b].sum[i].even;
            const int32_t one_sided = hif_mul_q15(gap.odd + hif_abs(gap.even), HALF_ROOT_Q15);
            shortfall[old] = hif_max(shortfall[old], hif_max(gap.odd, one_sided));
        }
    }
}

void hif_crest_step_update(hif_crest_step *step, const hif_meter *meter, const hif_settings *settings)
{
    if (!meter->settled) {
        return;
    }
    add_cycle(step, meter);
    const int32_t cycles = step->cycles, blocks = (cycles + BLOCK_CYCLES - 1) / BLOCK_CYCLES;
    int32_t shortfall[HIF_CREST_BLOCKS] = {0}, unrest = 0;
    find_shortfalls(step, blocks, shortfall);
    for (int b = 0; b < HIF_CREST_BLOCKS; b++) {
        unrest += step->block[b].unrest;
    }
    const int32_t noise_log2 =
        hif_max(hif_log2(unrest) - hif_log2(cycles - 1), hif_log2(settings->noise_floor)) - MEAN_CHANGE_LOG2;

    step->over_noise_log2 = step->size_log2 = step->age = 0;
    for (int old = 1; old < blocks; old++) {
        const int32_t before = old * BLOCK_CYCLES, after = cycles - before;
        const int32_t weight_log2 = hif_log2(before * after) - hif_log2(cycles);
        const int32_t over_noise_log2 = hif_log2(shortfall[old]) - (weight_log2 >> 1) - noise_log2;
        if (over_noise_log2 > step->over_noise_log2) {
            step->over_noise_log2 = over_noise_log2;
            step->size_log2 = hif_log2(shortfall[old]) - weight_log2;
            step->age = after;
        }
    }
}
