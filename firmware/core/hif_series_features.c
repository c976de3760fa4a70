/* Until they are stored, all values here are log2, Q12, of currents in counts or of ratios. */
#include "hif_series_features.h"

#define STORED(log) ((log) >> 8) /* sixteenths of an octave */
#define AMPS(log) STORED((log) + HIF_COUNT_LOG2 + settings->amp_log2)
#define SQUARE_AMPS(log) STORED(2 * ((log) + HIF_COUNT_LOG2 + settings->amp_log2))
#define OVER_NOISE(log) ((log)-series->trends.noise)
#define REST_STEPS 200
#define ZERO_SLEW (8 * 256) /* 8 counts a cycle */
#define SPIKE_OVER_NOISE 8

#define USES_FLICKER \
    (HIF_USES_EITHER(FLICKER_FAST) || HIF_USES_EITHER(FLICKER) || HIF_USES_EITHER(FLICKER_SLOW))
#define USES_CHANGE \
    (HIF_USES_EITHER(PERSISTENCE) || USES_FLICKER || HIF_USES_EITHER(RESTRIKE) || \
     HIF_USES_EITHER(CHANGE_PEAK))

/* The rms over `samples` of one of the bank's energies. It is at least the rounding noise in band d5. */
static int32_t rms_of_log(int32_t log_energy, int32_t samples, const hif_settings *settings)
{
    const int32_t square = log_energy - HIF_BANK_FRACTION_BITS * HIF_OCTAVE - hif_log2(samples);
    return hif_max(square >> 1, hif_log2(settings->noise_floor) - HIF_COUNT_LOG2);
}

static int32_t rms_of(uint64_t energy, int32_t samples, const hif_settings *settings)
{
    return rms_of_log(hif_log2_wide(energy), samples, settings);
}

static int32_t harmonic_ratio(const hif_meter *meter, int order, const hif_settings *settings)
{
    return hif_log2(hif_max(hif_to_polar(meter->spectrum[0].harmonic[order]).size, settings->noise_floor)) -
           hif_log2(hif_max(meter->fundamental[0].size, settings->noise_floor));
}

/* The start-up cycles set a trend outright, so that they leave nothing behind in it. */
static int32_t follow(int32_t *trend, int32_t value, const hif_extractor *series)
{
    *trend += (value - *trend) >> (series->cycles > HIF_SERIES_ARMING_CYCLES ? 2 : 0);
    return *trend;
}

#define PUT_BAND(NAME, band) \
    HIF_PUT(features, ENERGY_##NAME, SQUARE_AMPS(rms_of(totals->energy[band], samples, settings))); \
    HIF_PUT(features, EARLY_##NAME, SQUARE_AMPS(rms_of(totals->early_energy[band], early, settings)))
#define PUT_DETAIL(NAME, band) \
    PUT_BAND(NAME, band); \
    HIF_PUT(features, PEAK_##NAME, AMPS(rms_of(peaks[band], 1, settings)))
#define PUT_WITH_TREND(NAME, trend, log) \
    do { \
        if (HIF_USES_EITHER(NAME)) { \
            const int32_t now = (log); \
            HIF_PUT(features, NAME, STORED(now)); \
            HIF_PUT(features, NAME##_TREND, STORED(follow(&series->trends.trend, now, series))); \
        } \
    } while (0)
#define HISS(bands) \
    OVER_NOISE(rms_of_log(totals->hiss[bands] / hif_max(totals->flowing_blocks, 1), HIF_BANK_BLOCK, settings))

static void put_totals(hif_extractor *series, const hif_settings *settings, hif_feature *features)
{
    const hif_series_totals *totals = &series->blocks.totals;
    const int32_t samples = totals->blocks * HIF_BANK_BLOCK, early = totals->early_blocks * HIF_BANK_BLOCK;
    uint64_t peaks[HIF_BANK_BANDS - 1];
#if HIF_USES(PEAK_D1) || HIF_USES(PEAK_D2) || HIF_USES(PEAK_D3) || HIF_USES(PEAK_D4) || HIF_USES(PEAK_D5)
    hif_bank_take_peaks(&series->sampler.bank[0], peaks); /* the bank has this only if the model needs it */
#endif
    PUT_DETAIL(D1, 0);
    PUT_DETAIL(D2, 1);
    PUT_DETAIL(D3, 2);
    PUT_DETAIL(D4, 3);
    PUT_DETAIL(D5, 4);
    PUT_BAND(A5, 5);
    HIF_PUT(features, CHANGE_RATE, AMPS(hif_log2(totals->steepest * (HIF_RATE_HZ / 1000))));
    HIF_PUT(features, ZERO_REST, REST_STEPS * totals->resting_samples / hif_max(totals->early_samples, 1));
    HIF_PUT(features, THIRD, STORED(harmonic_ratio(&series->meter, 3, settings)));
    HIF_PUT(features, FIFTH, STORED(harmonic_ratio(&series->meter, 5, settings)));
    HIF_PUT(features, PEAK_TO_PEAK, AMPS(hif_log2(totals->highest - totals->lowest)));
    HIF_PUT(features, NOISE, AMPS(series->trends.noise));
    PUT_WITH_TREND(HISS_D1, hiss_d1, HISS(0));
    PUT_WITH_TREND(HISS_D2_D3, hiss_d2_d3, HISS(1));
    PUT_WITH_TREND(HISS_D4_D5, hiss_d4_d5, HISS(2));
}

/* How far `value` is from what it was a cycle ago. */
static int32_t step_from(int32_t *before, int32_t value)
{
    const int32_t step = hif_abs(value - *before);
    *before = value;
    return step;
}

static void put_size(hif_extractor *series, const hif_settings *settings, hif_feature *features)
{
    const hif_series_shape *shape = &series->shape;
    const int32_t rms_before = series->rms;
    series->rms = hif_series_rms(shape, shape->wave);
    HIF_PUT(features, VARIANCE, SQUARE_AMPS(series->rms));
    HIF_PUT(features, KURTOSIS, STORED(4 * hif_series_kurtosis(shape)));
    HIF_PUT(features, RMS_STEP, STORED(4 * hif_clamp(series->rms - rms_before, -HIF_OCTAVE, HIF_OCTAVE)));
    PUT_WITH_TREND(
        SPIKES, spikes,
        hif_log2(1 + hif_series_spikes(shape, &series->blocks, SPIKE_OVER_NOISE * series->noise_counts)));
    if (HIF_USES(REST) || HIF_USES_EITHER(REST_JITTER)) {
        const int32_t rest = hif_series_rest(shape);
        HIF_PUT(features, REST, STORED(hif_log2(rest) - hif_log2(16 * (shape->end - HIF_SERIES_LEAD))));
        PUT_WITH_TREND(REST_JITTER, rest_jitter,
                       hif_log2(2 + step_from(&series->rest, rest)) - 4 * HIF_OCTAVE);
    }
}

static void put_shoulders(hif_extractor *series, hif_feature *features)
{
    const hif_series_shape *shape = &series->shape;
    const int32_t height = hif_log2(shape->height + series->noise_counts);
    PUT_WITH_TREND(STILLNESS, stillness, hif_series_stillness(shape) - height);
    PUT_WITH_TREND(CROSSING_SLOPE, crossing_slope, hif_series_crossing_slope(shape) - height);
    PUT_WITH_TREND(SHOULDER, shoulder, hif_series_bend(shape, shape->wave, 4, shape->resting) - height);
    PUT_WITH_TREND(KINK, kink, OVER_NOISE(hif_series_bend(shape, shape->wave, 1, shape->resting)));
}

static void put_likeness(hif_extractor *series, hif_feature *features)
{
    hif_series_shape *shape = &series->shape;
    if (HIF_USES_EITHER(DISSIMILARITY) || HIF_USES_EITHER(SIZE_JITTER) || USES_CHANGE) {
        const int32_t growth_q14 = hif_series_compare_cycles(shape, &series->blocks);
        PUT_WITH_TREND(DISSIMILARITY, dissimilarity, hif_series_rms(shape, shape->change) - series->rms);
        PUT_WITH_TREND(SIZE_JITTER, size_jitter,
                       hif_log2(8 + step_from(&series->growth_q14, growth_q14)) - 14 * HIF_OCTAVE);
    }
}

static void put_persistence(hif_extractor *series, hif_feature *features)
{
    if (USES_CHANGE) {
        const int32_t persistence_q14 = hif_series_remove_drift(&series->shape, &series->blocks);
        PUT_WITH_TREND(PERSISTENCE, persistence, persistence_q14);
    }
}

static void put_change(hif_extractor *series, hif_feature *features)
{
    const hif_series_shape *shape = &series->shape;
    PUT_WITH_TREND(RESTRIKE, restrike, OVER_NOISE(hif_series_bend(shape, shape->change, 3, shape->resting)));
    PUT_WITH_TREND(CHANGE_PEAK, change_peak, OVER_NOISE(hif_series_bend(shape, shape->change, 3, INT16_MAX)));
    PUT_WITH_TREND(FLICKER_FAST, flicker_fast, OVER_NOISE(hif_series_flicker(shape, 1)));
    PUT_WITH_TREND(FLICKER, flicker, OVER_NOISE(hif_series_flicker(shape, 4)));
    PUT_WITH_TREND(FLICKER_SLOW, flicker_slow, OVER_NOISE(hif_series_flicker(shape, 12)));
}

static void put_halves(hif_extractor *series, hif_feature *features)
{
    hif_series_shape *shape = &series->shape;
    if (HIF_USES_EITHER(UNEVEN_STRIKE) || HIF_USES_EITHER(ASYMMETRY)) {
        hif_series_compare_halves(shape, &series->blocks);
        PUT_WITH_TREND(UNEVEN_STRIKE, uneven_strike,
                       OVER_NOISE(hif_series_bend(shape, shape->change, 3, shape->resting)));
        PUT_WITH_TREND(ASYMMETRY, asymmetry, OVER_NOISE(hif_series_flicker(shape, 8)));
    }
}

/* The rms noise of a sample. Band d1 holds half of its energy, and at its quietest about 70% of that.
 * The floor is the ADC's rounding, which a still current would not show. */
static void follow_noise(hif_extractor *series, const hif_settings *settings)
{
    const int32_t rounding = hif_log2(10 * settings->noise_floor) - HIF_COUNT_LOG2;
    const int32_t seen =
        rms_of(series->blocks.totals.quietest, HIF_BANK_BLOCK, settings) + 3 * HIF_OCTAVE / 4;
    const int32_t log =
        hif_clamp(follow(&series->trends.noise, hif_max(seen, rounding), series), 0, 16 * HIF_OCTAVE);
    series->noise_counts =
        ((HIF_OCTAVE + log % HIF_OCTAVE) << (log / HIF_OCTAVE)) / HIF_OCTAVE; /* within 6% */
}

static void load_shape(hif_extractor *series)
{
    /* The sensor's offset is a mean that stands still. The DC of an inrush, or of a misfire, does not. */
    const int32_t mean = series->meter.spectrum[0].harmonic[0].re, drift = mean - series->zero;
    const int32_t slew = ZERO_SLEW + hif_max(hif_abs(drift) / 4 - 8 * step_from(&series->mean, mean), 0);
    series->zero += series->cycles > HIF_SERIES_ARMING_CYCLES ? hif_clamp(drift / 4, -slew, slew) : drift;
    hif_series_shape_load(&series->shape, &series->blocks, series->meter.period, series->zero / 256,
                          series->noise_counts);
}

void hif_series_features_begin(hif_extractor *series, const hif_settings *settings, hif_feature *features)
{
    follow_noise(series, settings);
    load_shape(series);
    put_totals(series, settings, features);
    series->stage = 1;
}

bool hif_series_features_continue(hif_extractor *series, const hif_settings *settings, hif_feature *features)
{
    const int32_t stage = series->stage++;
    if (stage == 1) {
        put_size(series, settings, features);
    } else if (stage == 2) {
        put_shoulders(series, features);
    } else if (stage == 3) {
        put_likeness(series, features);
    } else if (stage == 4) {
        put_persistence(series, features);
    } else if (stage == 5) {
        put_change(series, features);
    } else {
        put_halves(series, features);
        series->stage = 0;
    }
    return series->stage == 0;
}
