#include "hif_feeder_features.h"

#include "hif_earth_features.h"
#include "hif_feature_units.h"

#define AGE_LIMIT 16 /* a held episode then looks like the longest that training saw */

static int32_t even_harmonics(const hif_spectrum *spectrum)
{
    return hif_size(spectrum->harmonic[2]) + hif_size(spectrum->harmonic[4]) +
           hif_size(spectrum->harmonic[6]);
}

/* Current that flows only near the voltage crest has a third harmonic that peaks with its fundamental. */
static int32_t peakiness(const hif_spectrum *spectrum, hif_polar fundamental)
{
    const hif_phasor third = hif_rotate_q15(spectrum->harmonic[3], hif_unit_q15(0u - 3 * fundamental.angle));
    return hif_ratio_q15(third.re, fundamental.size) >> 6;
}

/* A phase that is switched at its zero crossing shows no edge, so take whichever shows most. */
static int32_t onset_burst(const hif_bands *bands, int detail)
{
    return hif_max3(bands->band[0][detail].onset, bands->band[1][detail].onset, bands->band[2][detail].onset);
}

/* One band's share of an edge depends on where it falls between samples; three bands even that out. */
static int32_t onset_edge(const hif_bands *bands)
{
    return (onset_burst(bands, 1) + onset_burst(bands, 2) + onset_burst(bands, 3)) / 3;
}

static void onset_features(const hif_extractor *feeder, const hif_settings *settings, hif_feature *features)
{
    const hif_change *change = &feeder->change;
    const hif_signal *signal = change->signal;
    const int32_t sizes[HIF_PHASES] = {hif_size(signal[0].onset), hif_size(signal[1].onset),
                                       hif_size(signal[2].onset)};
    const int phase = hif_largest(sizes);
    const int32_t largest = hif_log2(sizes[phase]);
    /* Outside an episode there is no onset, and the last one must not linger. */
#define PUT_ONSET(name, value) PUT(name, change->age ? (value) : sixteenths(UNKNOWN))
    PUT(AGE, hif_min(change->age, AGE_LIMIT));
    PUT_ONSET(ONSET_CHANGE, rms_amps(largest, settings));
    PUT_ONSET(ONSET_OVER_LOAD, -over(hif_size(signal[phase].before), largest));
    PUT_ONSET(ONSET_SECOND, over(hif_median(sizes[0], sizes[1], sizes[2]), largest));
    PUT_ONSET(ONSET_THIRD, over(hif_min3(sizes[0], sizes[1], sizes[2]), largest));
    PUT_ONSET(ONSET_GROUND, over(hif_size(signal[HIF_RESIDUAL].onset), largest));
    PUT_ONSET(ONSET_ANGLE,
              angle(hif_to_polar(signal[phase].onset).angle - hif_to_polar(signal[phase].before).angle));
    PUT_ONSET(ONSET_OFFSET, over(change->onset_offset, largest));
    PUT_ONSET(ONSET_D1, sixteenths(onset_burst(&feeder->bands, 0) - largest));
    PUT_ONSET(ONSET_D2, sixteenths(onset_burst(&feeder->bands, 1) - largest));
    PUT_ONSET(ONSET_D3, sixteenths(onset_burst(&feeder->bands, 2) - largest));
    PUT_ONSET(ONSET_D4, sixteenths(onset_burst(&feeder->bands, 3) - largest));
    PUT_ONSET(ONSET_D5, sixteenths(onset_burst(&feeder->bands, 4) - largest));
    PUT_ONSET(ONSET_EDGE, sixteenths(onset_edge(&feeder->bands) + settings->amp_log2));
    PUT(ONSET_SAG, change->age
                       ? hif_ratio_q15(change->onset_total - change->settled_total, change->onset_total) >> 3
                       : 0);
#undef PUT_ONSET
}

static void change_features(const hif_change *change, const hif_settings *settings, hif_feature *features)
{
    const hif_signal *lead = &change->signal[change->lead];
    const hif_signal *next = &change->signal[change->lead == 2 ? 0 : change->lead + 1];
    const hif_signal *last = &change->signal[change->lead == 0 ? 2 : change->lead - 1];
    const hif_signal *residual = &change->signal[HIF_RESIDUAL];
    const hif_phasor *harmonic = lead->mean.harmonic;
    const hif_polar own = hif_to_polar(harmonic[1]), ground = hif_to_polar(residual->mean.harmonic[1]);
    /* Ratios to a change that is lost in the noise stay near one. */
    const int32_t size = hif_log2(own.size + (change->usual.flicker >> 6));
    const int32_t noise = hif_log2(change->usual.flicker),
                  residual_noise = hif_log2(change->usual_residual.flicker);

    PUT(CHANGE, rms_amps(size, settings));
    PUT(CHANGE_OVER_WANDER, -over(change->usual.change, size));
    PUT(CHANGE_SECOND,
        over(hif_max(hif_size(next->mean.harmonic[1]), hif_size(last->mean.harmonic[1])), size));
    PUT(CHANGE_GROUND, over(ground.size, size));
    PUT(CHANGE_ANGLE, angle(own.angle - hif_to_polar(lead->baseline.harmonic[1]).angle));
    PUT(GROWTH, change->age ? ratio(lead->now.change, lead->onset_change) : 0);
    PUT(OVER_PEAK, change->age ? ratio(lead->now.change, lead->peak_change) : 0);

    PUT(OFFSET, over(hif_abs(harmonic[0].re), size));
    PUT(EVEN, over(even_harmonics(&lead->mean), size));
    PUT(THIRD, over(hif_size(harmonic[3]), size));
    PUT(FIFTH, over(hif_size(harmonic[5]), size));
    PUT(SEVENTH, over(hif_size(harmonic[7]), size));
    PUT(PEAKINESS, peakiness(&lead->mean, own));
    PUT(THIRD_ANGLE, angle(hif_to_polar(harmonic[3]).angle - 3 * own.angle));
    PUT(FIFTH_ANGLE, angle(hif_to_polar(harmonic[5]).angle - 5 * own.angle));
    PUT(EVEN_OVER_NOISE, over(even_harmonics(&lead->mean), noise));
    PUT(THIRD_OVER_NOISE, over(hif_size(harmonic[3]), noise));
    PUT(DISTORTION_SECOND,
        ratio(hif_max(hif_spectrum_distortion(&next->mean), hif_spectrum_distortion(&last->mean)),
              hif_spectrum_distortion(&lead->mean)));
    PUT(CREST_OVER_NOISE, over(hif_spectrum_crest(&lead->mean), noise));

    PUT_RANDOM(JITTER, lead->jitter_log2 - size);
    PUT_RANDOM(JITTER_OVER_WANDER, lead->jitter_log2 - hif_log2(change->usual.step));
    PUT_RANDOM(FLICKER, lead->flicker_log2 - size);
    PUT_RANDOM(FLICKER_OVER_NOISE, lead->flicker_log2 - noise);
    PUT_RANDOM(FLICKER_SECOND, hif_max(next->flicker_log2, last->flicker_log2) - lead->flicker_log2);
    PUT_RANDOM(RESIDUAL_FLICKER, residual->flicker_log2 - residual_noise);

    PUT(RESIDUAL_PEAKINESS, peakiness(&residual->mean, ground));
    PUT(RESIDUAL_EVEN, ratio(even_harmonics(&residual->mean), ground.size));
    PUT(RESIDUAL_OVER_NOISE, over(hif_spectrum_distortion(&residual->mean), residual_noise));
}

static void band_features(const hif_extractor *feeder, const hif_settings *settings, hif_feature *features)
{
    const hif_band *band = feeder->bands.band[feeder->change.lead];
    PUT(RISE_D1, sixteenths(band[0].recent - band[0].usual));
    PUT(RISE_D2, sixteenths(band[1].recent - band[1].usual));
    PUT(RISE_D3, sixteenths(band[2].recent - band[2].usual));
    PUT(RISE_D4, sixteenths(band[3].recent - band[3].usual));
    PUT(RISE_D5, sixteenths(band[4].recent - band[4].usual));
    PUT(ENERGY_A, sixteenths(2 * (feeder->bands.total[0] + settings->amp_log2)));
    PUT(ENERGY_B, sixteenths(2 * (feeder->bands.total[1] + settings->amp_log2)));
    PUT(ENERGY_C, sixteenths(2 * (feeder->bands.total[2] + settings->amp_log2)));
}

static void spell_features(const hif_spell *spell, hif_feature *features)
{
    const int32_t one = 15 * HIF_OCTAVE;
    PUT(SPELL_AGE, spell->age);
    PUT(SPELL_STRONG, spell->phase.strong);
    PUT(SPELL_SINCE_STRONG, spell->phase.since_strong);
    PUT(SPELL_PEAK, ratio(spell->phase.peak, spell->load_before));
    PUT(SPELL_GROUND, ratio(spell->residual.peak, spell->phase.peak));
    PUT(SPELL_LOAD, ratio(spell->load_now, spell->load_before));
    PUT(SPELL_RESIDUAL, ratio(spell->residual.now, spell->load_before));
    PUT(SPELL_RESIDUAL_LEFT, ratio(spell->residual.now, spell->residual.peak));
    PUT(VOLTAGE_DIP, spell->voltage_dip >> 6);
    PUT(VOLTAGE_LOW, spell->voltage_low >> 6);
    PUT(VOLTAGE_HIGH, spell->voltage_high >> 6);
    PUT(VOLTAGE_SHIFT, over(spell->shift.now, one));
    PUT(VOLTAGE_SHIFT_PEAK, over(spell->shift.peak, one));
    PUT(VOLTAGE_SHIFT_LEFT, ratio(spell->shift.now, spell->shift.peak));
    PUT(VOLTAGE_NEUTRAL, over(spell->voltage_neutral, one));
    PUT(VOLTAGE_SHIFT_CYCLES, spell->shift.strong);
}

void hif_feeder_features(const hif_extractor *feeder, const hif_settings *settings, hif_feature *features)
{
    onset_features(feeder, settings, features);
    change_features(&feeder->change, settings, features);
    hif_earth_features(&feeder->change, settings, features);
    band_features(feeder, settings, features);
    spell_features(&feeder->spell, features);
#if HIF_USES_STRIKES
    const hif_tally *tally = &feeder->strikes.tally;
    const int32_t residual = hif_size(feeder->meter.spectrum[HIF_RESIDUAL].harmonic[1]);
    PUT(STRIKE_COUNT, tally->count);
    PUT(STRIKE_SPAN, tally->span);
    PUT(STRIKE_SINCE, tally->count ? tally->since : HIF_STRIKE_LIMIT);
    PUT(STRIKE_GROUND, ratio(tally->residual_corner, tally->phase_corner));
    PUT(STRIKE_OVER_LOAD, ratio(hif_max(tally->residual_corner, tally->phase_corner), tally->most_load));
    PUT(LOAD_RISE, ratio(feeder->strikes.load, tally->least_load));
    PUT(RESIDUAL_OVER_LOAD, ratio(residual, feeder->strikes.load));
#endif
#if HIF_USES_JUMP
    const int32_t *sizes = feeder->jump.size, jump = hif_log2(sizes[hif_largest(sizes)]);
    PUT(JUMP, rms_amps(jump, settings));
    PUT(JUMP_RISE, (hif_log2(feeder->jump.rise) - jump) >> 6);
    PUT(JUMP_SECOND, over(hif_median(sizes[0], sizes[1], sizes[2]), jump));
    PUT(JUMP_THIRD, over(hif_min3(sizes[0], sizes[1], sizes[2]), jump));
    PUT(JUMP_GROUND, over(sizes[HIF_RESIDUAL], jump));
#endif
#if HIF_USES_CREST_STEP
    PUT(CREST_STEP_OVER_NOISE, feeder->crest_step.over_noise_log2 >> 6);
    PUT(CREST_STEP, rms_amps(feeder->crest_step.size_log2, settings));
    PUT(CREST_STEP_AGE, feeder->crest_step.age);
#endif
}
