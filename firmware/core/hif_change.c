#include "hif_change.h"

#include "hif_usual.h"

#define BASELINE_CYCLES 32
#define MEAN_CYCLES 16
#define EPISODE_CYCLES 64
#define CALM_CYCLES 4
#define AGE_LIMIT 1000

static bool exceeds(int32_t level, int32_t usual, int32_t times)
{
    return usual < INT32_MAX / 8 && level > usual * times;
}

static void blend(hif_spectrum *value, const hif_spectrum *target, int32_t gain_q15,
                  int32_t fundamental_gain_q15)
{
    for (int h = 0; h < HIF_HARMONICS; h++) {
        const int32_t gain = h == 1 ? fundamental_gain_q15 : gain_q15;
        value->harmonic[h].re = hif_toward(value->harmonic[h].re, target->harmonic[h].re, gain);
        value->harmonic[h].im = hif_toward(value->harmonic[h].im, target->harmonic[h].im, gain);
    }
}

static void compare(hif_signal *signal, const hif_spectrum *aligned, int32_t gain_q30, hif_spectrum *delta)
{
    for (int h = 0; h < HIF_HARMONICS; h++) {
        delta->harmonic[h] = hif_difference(aligned->harmonic[h], signal->baseline.harmonic[h]);
    }
    delta->harmonic[1].re -= hif_mul_q30(signal->baseline.harmonic[1].re, gain_q30);
    delta->harmonic[1].im -= hif_mul_q30(signal->baseline.harmonic[1].im, gain_q30);
    signal->now.change = hif_size(delta->harmonic[1]);
    signal->now.distortion = hif_spectrum_distortion(delta);
}

/* The size of a harmonic's second difference over the last three cycles. */
static int32_t bend(const hif_signal *signal, const hif_spectrum *aligned, int h)
{
    const hif_phasor last = signal->aligned[0].harmonic[h];
    return hif_size(hif_sum(hif_difference(aligned->harmonic[h], last),
                            hif_difference(signal->aligned[1].harmonic[h], last)));
}

static void measure(hif_change *change, const hif_meter *meter, int32_t gain_q30, hif_cycle *now)
{
    int32_t moved[HIF_SIGNALS];
    for (int s = 0; s < HIF_SIGNALS; s++) {
        hif_signal *signal = &change->signal[s];
        compare(signal, &now->aligned[s], gain_q30, &now->delta[s]);
        signal->now.step = hif_size(hif_difference(now->delta[s].harmonic[1], signal->own));
        const int32_t even = bend(signal, &now->aligned[s], 2) + bend(signal, &now->aligned[s], 4);
        signal->now.flicker = even + bend(signal, &now->aligned[s], 3) + bend(signal, &now->aligned[s], 5);
        signal->now.even = even + 2 * bend(signal, &now->aligned[s], 0);
        signal->now.stray = hif_size(hif_difference(now->delta[s].harmonic[3], signal->mean.harmonic[3]));
        moved[s] = hif_size(hif_difference(meter->spectrum[s].harmonic[1], signal->raw[1]));
    }
    const hif_levels *a = &change->signal[0].now, *b = &change->signal[1].now, *c = &change->signal[2].now;
    const int32_t third_q15 = HIF_ONE_Q15 / 3;
    now->pooled.change = hif_mul_q15(a->change + b->change + c->change, third_q15);
    now->pooled.distortion = hif_mul_q15(a->distortion + b->distortion + c->distortion, third_q15);
    now->pooled.step = hif_mul_q15(a->step + b->step + c->step, third_q15);
    now->pooled.flicker = hif_mul_q15(a->flicker + b->flicker + c->flicker, third_q15);
    now->pooled.even = hif_mul_q15(a->even + b->even + c->even, third_q15);
    now->pooled.stray = hif_mul_q15(a->stray + b->stray + c->stray, third_q15);
    now->unrest.step = hif_max3(a->step, b->step, c->step);
    now->unrest.balanced = hif_median(moved[0], moved[1], moved[2]);
}

/* Takes this cycle as the whole baseline. */
static void restart(hif_change *change, hif_cycle *now)
{
    for (int s = 0; s < HIF_SIGNALS; s++) {
        hif_signal *signal = &change->signal[s];
        signal->baseline = signal->aligned[0] = now->aligned[s];
        compare(signal, &now->aligned[s], 0, &now->delta[s]);
        signal->mean = now->delta[s];
    }
    change->learnt = change->fundamental_learnt = 0;
    change->age = 0;
}

/* Makes the episode part of the baseline, all but its last cycle, which may hold the first of an event. */
static void absorb(hif_change *change, hif_cycle *now)
{
    const int32_t cycles = hif_min(change->age - 1, MEAN_CYCLES);
    for (int s = 0; s < HIF_SIGNALS; s++) {
        hif_signal *signal = &change->signal[s];
        for (int h = 0; h < HIF_HARMONICS; h++) {
            signal->baseline.harmonic[h] = hif_sum(signal->baseline.harmonic[h], signal->mean.harmonic[h]);
        }
        blend(&signal->baseline, &signal->aligned[0], -HIF_ONE_Q15 / (cycles - 1), 0);
        signal->baseline.harmonic[1] = signal->aligned[1].harmonic[1];
        for (int h = 2; h < HIF_HARMONICS; h++) {
            signal->baseline.harmonic[h] = hif_bounded(signal->baseline.harmonic[h], s);
        }
        compare(signal, &now->aligned[s], 0, &now->delta[s]);
        signal->mean = now->delta[s];
    }
    change->learnt = cycles;
    change->fundamental_learnt = 0;
}

static bool stands_out(const hif_levels *now, const hif_levels *usual, int32_t change_times)
{
    return exceeds(now->change, usual->change, change_times) ||
           exceeds(now->distortion, usual->distortion >> 1, change_times);
}

static bool any_stands_out(const hif_change *change, int32_t change_times)
{
    bool found = stands_out(&change->signal[HIF_RESIDUAL].now, &change->usual_residual, change_times);
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        found |= stands_out(&change->signal[phase].now, &change->usual, change_times);
    }
    return found;
}

/* A second event inside an episode that had settled. What is smaller than the episode's own change may be
 * the same source varying, unless that change was a loss of load. A fault being cleared is no new event. */
static bool starts_anew(const hif_change *change, const hif_meter *meter, const hif_cycle *now)
{
    const hif_signal *lead = &change->signal[change->lead];
    const int32_t was = hif_size(lead->raw[1]), before = hif_size(lead->before);
    const bool clearing = was > 2 * before && meter->fundamental[change->lead].size < was - (was >> 4);
    if (change->age < HIF_SETTLED_AGE || change->held || clearing) {
        return false;
    }
    hif_unrest recent = {2 * change->usual.step, change->usual_balanced};
    for (int i = 1; i < HIF_UNREST_HISTORY; i++) {
        recent.step = hif_max(recent.step, change->unrest[i].step);
        recent.balanced = hif_max(recent.balanced, change->unrest[i].balanced);
    }
    const int32_t own = hif_size(lead->mean.harmonic[1]);
    const bool lost_load = before - was > own >> 1;
    bool found = exceeds(now->unrest.balanced, recent.balanced, 6) && now->unrest.balanced > own >> 1;
    found |= exceeds(now->unrest.step, recent.step, 6) && (lost_load || now->unrest.step > own);
    for (int s = 0; s < HIF_SIGNALS; s++) {
        const hif_signal *signal = &change->signal[s];
        const int32_t usual = s == HIF_RESIDUAL ? change->usual_residual.stray : change->usual.stray;
        const int32_t third = hif_size(signal->mean.harmonic[3]);
        found |= exceeds(signal->now.stray, hif_max(usual, signal->stray), 5) &&
                 change->age > HIF_SETTLED_AGE && (lost_load || signal->now.stray > 2 * third) &&
                 signal->now.stray > signal->now.step >> 4;
    }
    return found;
}

static void begin_episode(hif_change *change)
{
    for (int s = 0; s < HIF_SIGNALS; s++) {
        hif_signal *signal = &change->signal[s];
        signal->before = signal->raw[1];
        signal->peak_change = 0;
    }
    change->age = 1;
    change->calm = 0;
}

static void watch(hif_change *change, hif_cycle *now, const hif_settings *settings)
{
    if (any_stands_out(change, 5) || exceeds(now->unrest.balanced, change->usual_balanced, 6)) {
        begin_episode(change);
    } else if (exceeds(change->usual.step + change->usual.flicker,
                       now->pooled.step + now->pooled.flicker + 12 * now->least, 3)) {
        /* Much quieter than before: what has been learnt was a start-up transient. */
        hif_levels *residual = &change->signal[HIF_RESIDUAL].now;
        now->pooled.change = now->pooled.step;
        now->pooled.distortion = now->pooled.flicker;
        residual->change = residual->step;
        residual->distortion = residual->flicker;
        hif_usual_learn(change, now, HIF_ONE_Q15, settings);
        restart(change, now);
    } else {
        const bool wandering =
            exceeds(change->usual.step, change->usual.flicker >> 1, 1) ||
            exceeds(change->usual.change, change->usual.step + (change->usual.step >> 1), 1);
        change->learnt = hif_min(change->learnt + 1, BASELINE_CYCLES);
        change->fundamental_learnt = hif_clamp(change->fundamental_learnt + (wandering ? -1 : 1),
                                               hif_min(change->learnt, 2), BASELINE_CYCLES);
        hif_usual_learn(change, now, HIF_ONE_Q15 / hif_min(change->learnt + 1, HIF_USUAL_CYCLES), settings);
        /* Two cycles behind, because the last one may hold the first of an event. */
        const int32_t gain_q15 = HIF_ONE_Q15 / hif_max(change->learnt - 1, 1);
        const int32_t fundamental_gain_q15 =
            HIF_ONE_Q15 / hif_min(change->fundamental_learnt, hif_max(change->learnt - 1, 1));
        for (int s = 0; s < HIF_SIGNALS; s++) {
            blend(&change->signal[s].baseline, &change->signal[s].aligned[1], gain_q15, fundamental_gain_q15);
        }
    }
}

static void continue_episode(hif_change *change, const hif_meter *meter, int32_t gain_q30, hif_cycle *now,
                             const hif_settings *settings)
{
    if (starts_anew(change, meter, now)) {
        absorb(change, now);
        begin_episode(change);
        return;
    }
    if (change->age >= HIF_SETTLED_AGE - 1) {
        hif_usual_learn_noise(change, now, settings);
    }
    const bool changed = any_stands_out(change, 3) || hif_abs(gain_q30) > 1 << 26;
    change->calm = changed || change->held ? 0 : change->calm + 1;
    change->age = hif_min(change->age + 1, AGE_LIMIT);
    if (change->calm >= CALM_CYCLES) {
        change->age = 0;
    } else if (change->age > EPISODE_CYCLES && !change->held) {
        absorb(change, now);
        /* The new load may be noisier than the old. */
        hif_usual_learn(change, now, HIF_ONE_Q15 / 2, settings);
        change->age = 0;
    }
}

/* Averages start again at the episode's first whole cycle, and leave the onset out. */
static void remember(hif_change *change, const hif_meter *meter, const hif_cycle *now)
{
    const int32_t age = change->age;
    const int32_t mean_gain_q15 = HIF_ONE_Q15 / (age ? hif_clamp(age - 1, 1, MEAN_CYCLES) : MEAN_CYCLES);
    const int32_t random_gain_q15 = HIF_ONE_Q15 / (age ? hif_clamp(age - 3, 1, MEAN_CYCLES) : MEAN_CYCLES);
    for (int s = 0; s < HIF_SIGNALS; s++) {
        hif_signal *signal = &change->signal[s];
        const int32_t growth = signal->now.change - signal->change_before;
        blend(&signal->mean, &now->delta[s], mean_gain_q15, mean_gain_q15);
        /* Averaging logarithms keeps one spike or appliance from passing for lasting randomness. */
        signal->jitter_log2 =
            hif_toward(signal->jitter_log2, hif_log2(hif_abs(growth - signal->growth) + now->least / 8),
                       random_gain_q15);
        signal->flicker_log2 = hif_toward(signal->flicker_log2,
                                          hif_log2(signal->now.flicker + now->least / 16), random_gain_q15);
        signal->even_log2 =
            hif_toward(signal->even_log2, hif_log2(signal->now.even + now->least / 16), random_gain_q15);
        signal->stray = hif_toward(signal->stray, signal->now.stray, random_gain_q15);
        if (age == 1 || age == 2) {
            signal->onset = hif_difference(meter->spectrum[s].harmonic[1], signal->before);
            signal->onset_change = signal->now.change;
        }
        signal->peak_change = hif_max(signal->peak_change, signal->now.change);
        signal->growth = growth;
        signal->change_before = signal->now.change;
        signal->own = now->delta[s].harmonic[1];
        signal->aligned[1] = signal->aligned[0];
        signal->aligned[0] = now->aligned[s];
        signal->raw[1] = change->cycles < 2 ? meter->spectrum[s].harmonic[1] : signal->raw[0];
        signal->raw[0] = meter->spectrum[s].harmonic[1];
    }
    if (age > 0 && age <= HIF_SETTLED_AGE + 1) {
        change->settled_total =
            meter->fundamental[0].size + meter->fundamental[1].size + meter->fundamental[2].size;
    }
    if (age == 1 || age == 2) {
        change->onset_total = change->settled_total;
        change->onset_offset =
            hif_max3(hif_abs(now->delta[0].harmonic[0].re), hif_abs(now->delta[1].harmonic[0].re),
                     hif_abs(now->delta[2].harmonic[0].re));
    }
    for (int i = HIF_UNREST_HISTORY - 1; i >= 0; i--) {
        change->unrest[i] = i ? change->unrest[i - 1] : now->unrest;
    }
}

/* The more the load wanders, the less its fundamental counts beside the harmonics. */
static int find_lead(const hif_change *change)
{
    int32_t weight_q15 =
        hif_min(hif_ratio_q15(change->usual.distortion >> 3, change->usual.change), HIF_ONE_Q15);
    const hif_phasor *residual = change->signal[HIF_RESIDUAL].mean.harmonic;
    /* Where harmonics flow to earth, leave out load that changed beside them. */
    if (hif_size(residual[3]) > change->usual_residual.flicker >> 3) {
        int32_t largest = 0;
        for (int phase = 0; phase < HIF_PHASES; phase++) {
            largest = hif_max(largest, hif_size(change->signal[phase].mean.harmonic[1]));
        }
        const int32_t earthed_q15 = hif_min(hif_ratio_q15(hif_size(residual[1]), largest), HIF_ONE_Q15);
        weight_q15 = hif_mul_q15(hif_mul_q15(weight_q15, earthed_q15), earthed_q15);
    }
    int32_t scores[HIF_PHASES] = {0, 0, 0};
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        for (int h = 1; h <= 5; h++) {
            const hif_phasor own = change->signal[phase].mean.harmonic[h];
            const int32_t apart = hif_size(hif_difference(own, residual[h]));
            const int32_t score = hif_size(own) - apart + (apart >> 3);
            scores[phase] += h == 1 ? hif_mul_q15(score, weight_q15) : h == 3 ? score : score >> 1;
        }
    }
    return hif_largest(scores);
}

void hif_change_update(hif_change *change, const hif_meter *meter, const hif_settings *settings)
{
    hif_cycle now;
    now.least = settings->noise_floor + (meter->fundamental[0].size >> 15);
    const int32_t gain_q30 = hif_common_remove(change, meter, &now);
    measure(change, meter, gain_q30, &now);

    if (change->cycles < 2) {
        hif_usual_learn(change, &now, HIF_ONE_Q15, settings);
        restart(change, &now);
    } else if (change->age == 0) {
        watch(change, &now, settings);
    } else {
        continue_episode(change, meter, gain_q30, &now, settings);
    }
    remember(change, meter, &now);
    change->lead = find_lead(change);
    change->cycles = hif_min(change->cycles + 1, 2);
}
