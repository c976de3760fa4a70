#include "hif_earth_features.h"

#include "hif_feature_units.h"

/* A harmonic over the fundamental, Q15, with time zero at the fundamental's crest. */
static hif_phasor shape(const hif_spectrum *spectrum, hif_polar fundamental, int h)
{
    const hif_phasor turned =
        hif_rotate_q15(spectrum->harmonic[h], hif_unit_q15(0u - (uint32_t)h * fundamental.angle));
    const hif_phasor share = {hif_ratio_q15(turned.re, fundamental.size),
                              hif_ratio_q15(turned.im, fundamental.size)};
    return share;
}

/* Current to earth shows in its phase and in the residual. The residual is the better view if it is quieter,
 * or if most of the phase's change does not go to earth. */
static bool residual_is_clearer(const hif_change *change)
{
    const hif_phasor own = change->signal[change->lead].mean.harmonic[1];
    const hif_phasor earthed = change->signal[HIF_RESIDUAL].mean.harmonic[1];
    return change->usual_residual.flicker < change->usual.flicker ||
           hif_size(hif_difference(own, earthed)) > hif_size(earthed);
}

void hif_earth_features(const hif_change *change, const hif_settings *settings, hif_feature *features)
{
    const bool by_residual = residual_is_clearer(change);
    const hif_signal *lead = &change->signal[change->lead];
    const hif_signal *next = &change->signal[change->lead == 2 ? 0 : change->lead + 1];
    const hif_signal *last = &change->signal[change->lead == 0 ? 2 : change->lead - 1];
    const hif_signal *seen = by_residual ? &change->signal[HIF_RESIDUAL] : lead;
    const hif_levels *usual = by_residual ? &change->usual_residual : &change->usual;
    const hif_polar own = hif_to_polar(seen->mean.harmonic[1]);
    const hif_phasor second = shape(&seen->mean, own, 2), third = shape(&seen->mean, own, 3);
    const hif_phasor fifth = shape(&seen->mean, own, 5), seventh = shape(&seen->mean, own, 7);

    /* Logarithms from here on. */
    const int32_t size = hif_log2(own.size);
    const int32_t peak = hif_log2(hif_mul_q15(own.size, hif_clamp(third.re, 0, HIF_ONE_Q15)));
    const int32_t lopsided = hif_log2(hif_abs(
        seen->mean.harmonic[0].re + hif_mul_q15(own.size, hif_clamp(second.re, -HIF_ONE_Q15, HIF_ONE_Q15))));
    const int32_t noise = hif_log2(usual->flicker), even_noise = hif_log2(usual->even),
                  stray = hif_log2(seen->stray);
    const int32_t stray_over_noise = stray - hif_log2(usual->stray);

    PUT(EARTH_CHANGE, rms_amps(size, settings));
    PUT(EARTH_PEAKINESS, third.re >> 6);
    PUT(EARTH_SKEW, third.im >> 6);
    PUT(EARTH_FIFTH, fifth.re >> 6);
    PUT(EARTH_FIFTH_SKEW, fifth.im >> 6);
    PUT(EARTH_ZERO_SLOPE, (HIF_ONE_Q15 - 3 * third.re + 5 * fifth.re - 7 * seventh.re) >> 6);
    PUT(EARTH_ZERO_LEVEL, (third.im - fifth.im + seventh.im) >> 6);
    PUT(EARTH_PEAK_OVER_NOISE, sixteenths(peak - noise));
    PUT(EARTH_PEAK_OVER_STRAY, sixteenths(peak - stray));
    PUT(EARTH_PEAK_OVER_OTHERS,
        -over(hif_size(next->mean.harmonic[3]) + hif_size(last->mean.harmonic[3]), peak));
    PUT(EARTH_ASYMMETRY, sixteenths(lopsided - size));
    PUT(EARTH_ASYMMETRY_OVER_NOISE, sixteenths(lopsided - even_noise));
    PUT(EARTH_ASYMMETRY_OVER_FLICKER, sixteenths(lopsided - seen->even_log2));
    PUT_RANDOM(EARTH_FLICKER, seen->even_log2 - size);
    PUT_RANDOM(EARTH_FLICKER_OVER_NOISE, seen->even_log2 - even_noise);
    PUT_RANDOM(EARTH_FLICKER_SECOND, (next->even_log2 + last->even_log2) / 2 - lead->even_log2);
    PUT_RANDOM(EARTH_STRAY_OVER_NOISE, stray_over_noise);
    PUT_RANDOM(EARTH_STRAY_OVER_FLICKER, stray - seen->even_log2);
    PUT_RANDOM(EARTH_JITTER_OVER_FLICKER, seen->jitter_log2 - seen->flicker_log2);

    /* A decision table has room for few columns, so these two sum up the rest. */
    PUT(EARTH_CLARITY, sixteenths(peak - hif_max(hif_max(noise - 3 * HIF_OCTAVE, stray - HIF_OCTAVE),
                                                 size - 5 * HIF_OCTAVE)));
    PUT_RANDOM(EARTH_UNREST,
               hif_max(stray_over_noise, hif_max(seen->even_log2, lopsided + HIF_OCTAVE) - even_noise));
}
