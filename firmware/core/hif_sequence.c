#include "hif_sequence.h"

#define PUT(name, log2_q12) HIF_PUT(features, name, (log2_q12) >> 8)
#define FORGETTING_SHIFT 10 /* the healthy voltage decays over about a thousand cycles */

typedef struct {
    int32_t high, middle, low, positive, negative, zero;
} sizes;

/* Measures three channels, and empties their bins. */
static sizes measure(int32_t (*bins)[HIF_BINS])
{
    static const hif_phasor third_turn[2] = {{-16384, 28378}, {-16384, -28378}};
    hif_phasor phase[3];
    int32_t size[3], turning[2];
    for (int i = 0; i < 3; i++) {
        hif_spectrum spectrum;
        hif_spectrum_measure(&spectrum, bins[i], bins[i] + HIF_BINS / 2, 2);
        phase[i] = spectrum.harmonic[1];
        size[i] = hif_to_polar(phase[i]).size;
        for (int bin = 0; bin < HIF_BINS; bin++) {
            bins[i][bin] = 0;
        }
    }
    for (int way = 0; way < 2; way++) {
        const hif_phasor b = hif_rotate_q15(phase[1], third_turn[way]);
        const hif_phasor c = hif_rotate_q15(phase[2], third_turn[1 - way]);
        turning[way] = hif_to_polar(hif_sum(phase[0], hif_sum(b, c))).size / 3;
    }
    /* The larger counts as positive, so that the order of the phases does not matter. */
    const sizes found = {
        .high = size[hif_largest(size)],
        .middle = hif_median(size[0], size[1], size[2]),
        .low = hif_min3(size[0], size[1], size[2]),
        .positive = hif_max(turning[0], turning[1]),
        .negative = hif_min(turning[0], turning[1]),
        .zero = hif_to_polar(hif_sum(phase[0], hif_sum(phase[1], phase[2]))).size / 3,
    };
    return found;
}

static void put_features(hif_extractor *sequence, const hif_settings *settings, hif_feature *features)
{
    /* A bin holds period / 2^21 frames, a count is 2^8 current units, and rms is half an octave under peak.
     */
    const int32_t to_amps = settings->amp_log2 - hif_log2(settings->period) + 57 * HIF_OCTAVE / 2;
    const sizes current = measure(sequence->bins);
    const int32_t high = hif_log2(current.high);
    PUT(CURRENT_HIGH, high + to_amps);
    PUT(CURRENT_MIDDLE, hif_log2(current.middle) - high);
    PUT(CURRENT_LOW, hif_log2(current.low) - high);
    PUT(CURRENT_POSITIVE, hif_log2(current.positive) + to_amps);
    PUT(CURRENT_NEGATIVE, hif_log2(current.negative) - high);
    PUT(CURRENT_ZERO, hif_log2(current.zero) - high);
#if HIF_VOLTAGE_CHANNEL >= 0
    const sizes voltage = measure(sequence->bins + HIF_VOLTAGE_CHANNEL);
    sequence->healthy_voltage -= sequence->healthy_voltage >> FORGETTING_SHIFT;
    sequence->healthy_voltage = hif_max(sequence->healthy_voltage, voltage.positive);
    const int32_t healthy = hif_log2(sequence->healthy_voltage);
    PUT(VOLTAGE_HIGH, hif_log2(voltage.high) - healthy);
    PUT(VOLTAGE_MIDDLE, hif_log2(voltage.middle) - healthy);
    PUT(VOLTAGE_LOW, hif_log2(voltage.low) - healthy);
    PUT(VOLTAGE_POSITIVE, hif_log2(voltage.positive) - healthy);
    PUT(VOLTAGE_NEGATIVE, hif_log2(voltage.negative) - healthy);
    PUT(VOLTAGE_ZERO, hif_log2(voltage.zero) - healthy);
#endif
}

size_t hif_extract(hif_extractor *sequence, const hif_settings *settings, const int16_t *frames, size_t count,
                   hif_feature *features, hif_step_kind *step)
{
    const int32_t bin_length = settings->period / HIF_BINS;
    for (size_t used = 1; used <= count; used++) {
        for (int channel = 0; channel < HIF_CHANNELS; channel++) {
            sequence->bins[channel][sequence->bin] += *frames++;
        }
        sequence->elapsed += 1 << 16;
        if (sequence->elapsed < bin_length) {
            continue;
        }
        sequence->elapsed -= bin_length;
        if (++sequence->bin == HIF_BINS) {
            sequence->bin = 0;
            put_features(sequence, settings, features);
            *step = HIF_STEP_ACTIVE;
            return used;
        }
    }
    return count;
}
