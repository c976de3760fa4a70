#include "hif_spell.h"

#define GAP_CYCLES 16
#define COUNT_LIMIT 64

static void follow(hif_course *course, int32_t level, bool begins)
{
    if (begins || level >> 1 > course->peak) {
        course->peak = course->strong = 0;
    }
    course->now = level;
    course->peak = hif_max(course->peak, level);
    const bool strong = level > course->peak >> 1;
    course->strong = hif_min(course->strong + strong, COUNT_LIMIT);
    course->since_strong = strong ? 0 : hif_min(course->since_strong + 1, COUNT_LIMIT);
}

#if HIF_VOLTAGE_CHANNEL >= 0
/* Each phase is compared with its own past, so unequal dividers do not look like a neutral shift. */
static void follow_voltages(hif_spell *spell, const hif_sampler *sampler, bool begins)
{
    hif_phasor ratio[HIF_PHASES], common = {0, 0}, shift = {0, 0}, neutral = {0, 0};
    int32_t total = 0;
    const bool fresh = begins || spell->age == 0;
    spell->voltage_low = INT32_MAX;
    spell->voltage_high = 0;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        hif_spectrum spectrum;
        hif_meter_channel(sampler, HIF_VOLTAGE_CHANNEL + phase, 2, &spectrum);
        const hif_polar now = hif_to_polar(spectrum.harmonic[1]);
        neutral = hif_sum(neutral, spectrum.harmonic[1]);
        total += now.size;
        if (fresh) {
            const hif_polar past = spell->voltage_past[1][phase];
            spell->voltage_origin[phase] = past.size ? past : now;
        }
        spell->voltage_past[1][phase] = spell->voltage_past[0][phase];
        spell->voltage_past[0][phase] = now;

        const hif_phasor size = {hif_ratio_q15(now.size, spell->voltage_origin[phase].size), 0};
        spell->voltage_low = hif_min(spell->voltage_low, size.re);
        spell->voltage_high = hif_max(spell->voltage_high, size.re);
        ratio[phase] = hif_rotate_q15(size, hif_unit_q15(now.angle - spell->voltage_origin[phase].angle));
        common.re += ratio[phase].re / HIF_PHASES;
        common.im += ratio[phase].im / HIF_PHASES;
    }
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        const hif_phasor direction = hif_unit_q15(spell->voltage_origin[phase].angle);
        shift = hif_sum(shift, hif_rotate_q15(hif_difference(ratio[phase], common), direction));
    }
    spell->voltage_neutral = hif_ratio_q15(hif_size(neutral), total);
    follow(&spell->shift, hif_size(shift) / HIF_PHASES, fresh);
    spell->voltage_dip = fresh ? spell->voltage_low : hif_min(spell->voltage_dip, spell->voltage_low);
}
#endif

void hif_spell_update(hif_spell *spell, const hif_sampler *sampler, const hif_change *change)
{
    spell->quiet = change->age ? 0 : hif_min(spell->quiet + 1, GAP_CYCLES);
    const bool begins = change->age == 1 && spell->age == 0;
    const bool continues = spell->age && spell->quiet < GAP_CYCLES;
    spell->age = begins || continues ? hif_min(spell->age + 1, COUNT_LIMIT) : 0;
    const bool fresh = begins || spell->age == 0;

    int32_t levels[HIF_SIGNALS];
    spell->load_before = spell->load_now = 0;
    for (int s = 0; s < HIF_SIGNALS; s++) {
        const hif_signal *signal = &change->signal[s];
        if (fresh) {
            spell->origin[s] = signal->baseline.harmonic[1];
        }
        const hif_phasor moved = hif_difference(signal->aligned[0].harmonic[1], spell->origin[s]);
        levels[s] = hif_size(moved) + signal->now.distortion;
        if (s < HIF_PHASES) {
            spell->load_before = hif_max(spell->load_before, hif_size(spell->origin[s]));
            spell->load_now = hif_max(spell->load_now, hif_size(signal->raw[0]));
        }
    }
    const int32_t level = levels[hif_largest(levels)];
    if (spell->age && level >> 2 > spell->phase.peak) {
        spell->age = 1; /* what came before was trivial beside this */
    }
    follow(&spell->phase, level, fresh);
    follow(&spell->residual, levels[HIF_RESIDUAL], fresh);
#if HIF_VOLTAGE_CHANNEL >= 0
    follow_voltages(spell, sampler, begins);
#else
    (void)sampler;
#endif
}
