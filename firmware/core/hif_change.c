#include "hif_change.h"

#define BASELINE_CYCLES 32
#define USUAL_CYCLES 16
#define MEAN_CYCLES 8
#define EPISODE_CYCLES 32
#define CALM_CYCLES 4
#define SETTLED_AGE 4 /* the first cycle whose second difference no longer holds the onset */
#define AGE_LIMIT 1000

/* One cycle in the baseline's frame. */
typedef struct {
    hif_spectrum aligned[HIF_SIGNALS];
    hif_spectrum delta[HIF_SIGNALS];
    hif_levels pooled; /* the mean over the phases */
    hif_unrest unrest;
    int32_t least; /* the rounding noise of one phasor */
} cycle;

static bool exceeds(int32_t level, int32_t usual, int32_t times)
{
    return usual < INT32_MAX / 8 && level > usual * times;
}

static int32_t toward(int32_t value, int32_t target, int32_t gain_q15)
{
    /* Rounded to nearest: rounding down would leave a long average below its target. */
    return value + ((hif_mul_q15(2 * (target - value), gain_q15) + 1) >> 1);
}

static void blend(hif_spectrum *value, const hif_spectrum *target, int32_t gain_q15, int32_t fundamental_gain_q15)
{
    for (int h = 0; h < HIF_HARMONICS; h++) {
        const int32_t gain = h == 1 ? fundamental_gain_q15 : gain_q15;
        value->harmonic[h].re = toward(value->harmonic[h].re, target->harmonic[h].re, gain);
        value->harmonic[h].im = toward(value->harmonic[h].im, target->harmonic[h].im, gain);
    }
}

/* Updates the turn, and returns the common gain less one, Q30. The median leaves out a faulted phase. */
static int32_t follow_load(hif_change *change, const hif_meter *meter)
{
    int32_t turns[HIF_PHASES] = {0, 0, 0}, now[HIF_PHASES] = {1, 1, 1}, was[HIF_PHASES] = {1, 1, 1};
    int32_t gains_q15[HIF_PHASES] = {0, 0, 0};
    int loaded = 0;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        const hif_polar baseline = hif_to_polar(change->signal[phase].baseline.harmonic[1]);
        const hif_polar measured = meter->fundamental[phase];
        if (hif_min(baseline.size, measured.size) > change->usual.flicker) {
            turns[loaded] = (int32_t)(measured.angle - baseline.angle - change->turn);
            now[loaded] = measured.size;
            was[loaded] = baseline.size;
            /* Scaled up, so that small gains are told apart finely. */
            gains_q15[loaded++] = hif_ratio_q15(measured.size - baseline.size, baseline.size >> 6);
        }
    }
    change->turn += (uint32_t)(loaded == 1 ? turns[0] : hif_median(turns[0], turns[1], turns[2]));

    const int32_t middle_q15 = hif_median(gains_q15[0], gains_q15[1], gains_q15[2]);
    if (hif_abs(middle_q15) < 2 * HIF_ONE_Q15) {
        return middle_q15 * (1 << 9);
    }
    for (int i = 0; i < HIF_PHASES; i++) {
        gains_q15[i] = hif_ratio_q15(now[i] - was[i], was[i]);
    }
    return hif_min(hif_median(gains_q15[0], gains_q15[1], gains_q15[2]), HIF_ONE_Q15) * (1 << 15);
}

static void align(cycle *now, const hif_meter *meter, uint32_t turn)
{
    /* The fundamental is large beside a faint fault, so it needs the finer unit. */
    const hif_phasor fine = hif_unit_q30(0u - turn);
    for (int s = 0; s < HIF_SIGNALS; s++) {
        const hif_phasor z = meter->spectrum[s].harmonic[1];
        now->aligned[s].harmonic[0] = meter->spectrum[s].harmonic[0];
        now->aligned[s].harmonic[1].re = hif_mul_q30(z.re, fine.re) - hif_mul_q30(z.im, fine.im);
        now->aligned[s].harmonic[1].im = hif_mul_q30(z.re, fine.im) + hif_mul_q30(z.im, fine.re);
    }
    const hif_phasor once = {fine.re / (1 << 15), fine.im / (1 << 15)};
    hif_phasor unit = once;
    for (int h = 2; h < HIF_HARMONICS; h++) {
        unit = hif_rotate_q15(unit, once);
        unit.re = hif_clamp(unit.re, -HIF_ONE_Q15, HIF_ONE_Q15);
        unit.im = hif_clamp(unit.im, -HIF_ONE_Q15, HIF_ONE_Q15);
        for (int s = 0; s < HIF_SIGNALS; s++) {
            now->aligned[s].harmonic[h] = hif_rotate_q15(meter->spectrum[s].harmonic[h], unit);
        }
    }
}

/* The two sources of the residual differ by the sensors' errors, which must not look like a change. */
static void switch_residual(hif_change *change, const cycle *now)
{
    hif_signal *signal = change->signal;
    for (int h = 0; h < HIF_HARMONICS; h++) {
        hif_phasor baseline = now->aligned[HIF_RESIDUAL].harmonic[h];
        for (int phase = 0; phase < HIF_PHASES; phase++) {
            baseline = hif_sum(baseline, hif_difference(signal[phase].baseline.harmonic[h],
                                                        now->aligned[phase].harmonic[h]));
        }
        signal[HIF_RESIDUAL].baseline.harmonic[h].re = hif_clamp(baseline.re, -4 * HIF_FULL_SCALE, 4 * HIF_FULL_SCALE);
        signal[HIF_RESIDUAL].baseline.harmonic[h].im = hif_clamp(baseline.im, -4 * HIF_FULL_SCALE, 4 * HIF_FULL_SCALE);
    }
    change->usual_residual = change->usual;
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

static void measure(hif_change *change, const hif_meter *meter, int32_t gain_q30, cycle *now)
{
    int32_t moved[HIF_SIGNALS];
    for (int s = 0; s < HIF_SIGNALS; s++) {
        hif_signal *signal = &change->signal[s];
        compare(signal, &now->aligned[s], gain_q30, &now->delta[s]);
        signal->now.step = hif_size(hif_difference(now->delta[s].harmonic[1], signal->own));
        signal->now.flicker = 0;
        for (int h = 2; h <= 5; h++) {
            const hif_phasor last = signal->aligned[0].harmonic[h];
            signal->now.flicker += hif_size(hif_sum(hif_difference(now->aligned[s].harmonic[h], last),
                                                    hif_difference(signal->aligned[1].harmonic[h], last)));
        }
        moved[s] = hif_size(hif_difference(meter->spectrum[s].harmonic[1], signal->raw[1]));
    }
    const hif_levels *a = &change->signal[0].now, *b = &change->signal[1].now, *c = &change->signal[2].now;
    const int32_t third_q15 = HIF_ONE_Q15 / 3;
    now->pooled.change = hif_mul_q15(a->change + b->change + c->change, third_q15);
    now->pooled.distortion = hif_mul_q15(a->distortion + b->distortion + c->distortion, third_q15);
    now->pooled.step = hif_mul_q15(a->step + b->step + c->step, third_q15);
    now->pooled.flicker = hif_mul_q15(a->flicker + b->flicker + c->flicker, third_q15);
    now->unrest.step = hif_max(hif_max(a->step, b->step), c->step);
    now->unrest.flicker = hif_max(hif_max(a->flicker, b->flicker), c->flicker);
    now->unrest.balanced = hif_median(moved[0], moved[1], moved[2]);
}

/* Rises slowly, so that a fault that builds up still comes to stand out. */
static int32_t learn_level(int32_t usual, int32_t level, int32_t gain_q15, int32_t least)
{
    return hif_max(toward(usual, gain_q15 == HIF_ONE_Q15 ? level : hif_min(level, 2 * usual), gain_q15), least);
}

/* The least values are what white noise of `least` a phasor would give. */
static void learn_levels(hif_levels *usual, const hif_levels *now, int32_t gain_q15, int32_t least)
{
    usual->change = learn_level(usual->change, now->change, gain_q15, least);
    usual->distortion = learn_level(usual->distortion, now->distortion, gain_q15, 6 * least);
    usual->step = learn_level(usual->step, now->step, gain_q15, least + (least >> 1));
    usual->flicker = learn_level(usual->flicker, now->flicker, gain_q15, 10 * least);
}

static void learn_usual(hif_change *change, const cycle *now, int32_t gain_q15, const hif_settings *settings)
{
    const int32_t residual_least =
        change->residual_read ? hif_max(hif_mul_q15(now->least, settings->residual_gain >> 1), 2) : now->least;
    learn_levels(&change->usual, &now->pooled, gain_q15, now->least);
    learn_levels(&change->usual_residual, &change->signal[HIF_RESIDUAL].now, gain_q15, residual_least);
    change->usual_balanced = learn_level(change->usual_balanced, now->unrest.balanced, gain_q15, 2 * now->least);
}

/* Takes this cycle as the whole baseline. */
static void restart(hif_change *change, cycle *now)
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

/* A second event inside an episode that had settled. A fault being cleared is not one. */
static bool starts_anew(const hif_change *change, const hif_meter *meter, const cycle *now)
{
    hif_unrest recent = {2 * change->usual.step, change->usual.flicker, change->usual_balanced};
    for (int i = 1; i < HIF_UNREST_HISTORY; i++) {
        recent.step = hif_max(recent.step, change->unrest[i].step);
        recent.flicker = hif_max(recent.flicker, change->unrest[i].flicker);
        recent.balanced = hif_max(recent.balanced, change->unrest[i].balanced);
    }
    const hif_signal *lead = &change->signal[change->lead];
    const int32_t was = hif_size(lead->raw[1]);
    const bool clearing = was > 2 * hif_size(lead->before) && meter->fundamental[change->lead].size < was - (was >> 4);
    return change->age >= SETTLED_AGE && !change->held && !clearing &&
           (exceeds(now->unrest.step, recent.step, 6) || exceeds(now->unrest.flicker, recent.flicker, 4) ||
            exceeds(now->unrest.balanced, recent.balanced, 6));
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

static void watch(hif_change *change, cycle *now, const hif_settings *settings)
{
    if (any_stands_out(change, 5) || exceeds(now->unrest.balanced, change->usual_balanced, 6)) {
        begin_episode(change);
    } else if (exceeds(change->usual.step + change->usual.flicker, now->pooled.step + now->pooled.flicker + 12 * now->least, 3)) {
        /* Much quieter than before: what has been learnt was a start-up transient. */
        hif_levels *residual = &change->signal[HIF_RESIDUAL].now;
        now->pooled.change = now->pooled.step;
        now->pooled.distortion = now->pooled.flicker;
        residual->change = residual->step;
        residual->distortion = residual->flicker;
        learn_usual(change, now, HIF_ONE_Q15, settings);
        restart(change, now);
    } else {
        const bool wandering = exceeds(change->usual.step, change->usual.flicker >> 1, 1) ||
                               exceeds(change->usual.change, change->usual.step + (change->usual.step >> 1), 1);
        change->learnt = hif_min(change->learnt + 1, BASELINE_CYCLES);
        change->fundamental_learnt = hif_clamp(change->fundamental_learnt + (wandering ? -1 : 1),
                                               hif_min(change->learnt, 2), BASELINE_CYCLES);
        learn_usual(change, now, HIF_ONE_Q15 / hif_min(change->learnt + 1, USUAL_CYCLES), settings);
        /* Two cycles behind, because the last one may hold the first of an event. */
        const int32_t gain_q15 = HIF_ONE_Q15 / hif_max(change->learnt - 1, 1);
        const int32_t fundamental_gain_q15 = HIF_ONE_Q15 / hif_min(change->fundamental_learnt, hif_max(change->learnt - 1, 1));
        for (int s = 0; s < HIF_SIGNALS; s++) {
            blend(&change->signal[s].baseline, &change->signal[s].aligned[1], gain_q15, fundamental_gain_q15);
        }
    }
}

static void continue_episode(hif_change *change, const hif_meter *meter, int32_t gain_q30, cycle *now,
                             const hif_settings *settings)
{
    if (starts_anew(change, meter, now)) {
        for (int s = 0; s < HIF_SIGNALS; s++) {
            change->signal[s].baseline = change->signal[s].aligned[1];
            compare(&change->signal[s], &now->aligned[s], 0, &now->delta[s]);
        }
        change->learnt = change->fundamental_learnt = 0;
        begin_episode(change);
        return;
    }
    const bool changed = any_stands_out(change, 3) || hif_abs(gain_q30) > 1 << 26;
    change->calm = changed || change->held ? 0 : change->calm + 1;
    change->age = hif_min(change->age + 1, AGE_LIMIT);
    if (change->calm >= CALM_CYCLES) {
        change->age = 0;
    } else if (change->age > EPISODE_CYCLES && !change->held) {
        learn_usual(change, now, HIF_ONE_Q15 / 2, settings); /* the new load may be noisier than the old */
        restart(change, now);
    }
}

/* Averages start again at the episode's first whole cycle, and leave the onset out. */
static void remember(hif_change *change, const hif_meter *meter, const cycle *now)
{
    const int32_t age = change->age;
    const int32_t mean_gain_q15 = HIF_ONE_Q15 / (age ? hif_clamp(age - 1, 1, MEAN_CYCLES) : MEAN_CYCLES);
    const int32_t random_gain_q15 = HIF_ONE_Q15 / (age ? hif_clamp(age - 3, 1, MEAN_CYCLES) : MEAN_CYCLES);
    for (int s = 0; s < HIF_SIGNALS; s++) {
        hif_signal *signal = &change->signal[s];
        const int32_t growth = signal->now.change - signal->change_before;
        blend(&signal->mean, &now->delta[s], mean_gain_q15, mean_gain_q15);
        /* Averaging logarithms keeps one spike or appliance from passing for lasting randomness. */
        signal->jitter_log2 = toward(signal->jitter_log2, hif_log2(hif_abs(growth - signal->growth) + now->least), random_gain_q15);
        signal->flicker_log2 = toward(signal->flicker_log2, hif_log2(signal->now.flicker + now->least), random_gain_q15);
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
    if (age > 0 && age <= SETTLED_AGE + 1) {
        change->settled_total = meter->fundamental[0].size + meter->fundamental[1].size + meter->fundamental[2].size;
    }
    if (age == 1 || age == 2) {
        change->onset_total = change->settled_total;
        change->onset_offset = hif_max(hif_max(hif_abs(now->delta[0].harmonic[0].re), hif_abs(now->delta[1].harmonic[0].re)),
                                       hif_abs(now->delta[2].harmonic[0].re));
    }
    for (int i = HIF_UNREST_HISTORY - 1; i >= 0; i--) {
        change->unrest[i] = i ? change->unrest[i - 1] : now->unrest;
    }
}

/* The more the load wanders, the less its fundamental counts beside the harmonics. */
static int find_lead(const hif_change *change)
{
    const int32_t weight_q15 = hif_min(hif_ratio_q15(change->usual.distortion >> 3, change->usual.change), HIF_ONE_Q15);
    int32_t scores[HIF_PHASES];
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        const hif_spectrum *mean = &change->signal[phase].mean;
        scores[phase] = hif_mul_q15(hif_size(mean->harmonic[1]), weight_q15) + (hif_spectrum_distortion(mean) >> 1);
    }
    return hif_largest(scores);
}

void hif_change_update(hif_change *change, const hif_meter *meter, const hif_settings *settings)
{
    cycle now;
    now.least = settings->noise_floor + (meter->fundamental[0].size >> 15);
    const int32_t gain_q30 = follow_load(change, meter);
    align(&now, meter, change->turn);
    if (change->residual_read != meter->residual_read) {
        change->residual_read = meter->residual_read;
        switch_residual(change, &now);
    }
    measure(change, meter, gain_q30, &now);

    if (change->cycles < 2) {
        learn_usual(change, &now, HIF_ONE_Q15, settings);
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
