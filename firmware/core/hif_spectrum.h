/* The low harmonics of one line cycle.
 *
 * Number format: harmonic h is the peak phasor of that harmonic, in the unit of the bins, and harmonic 0
 * is the mean. With bins under 2^25 every sum stays under 2^30.
 * Stopping at the seventh makes a 1 kHz recording look much like a 30 kHz one. */
#ifndef HIF_SPECTRUM_H
#define HIF_SPECTRUM_H

#include "hif_math.h"

#define HIF_BINS 32
#define HIF_HARMONICS 8

typedef struct {
    hif_phasor harmonic[HIF_HARMONICS];
} hif_spectrum;

/* Fills the first `harmonics` entries from the two halves of a cycle. */
void hif_spectrum_measure(hif_spectrum *spectrum, const int32_t *first_half, const int32_t *second_half,
                          int harmonics);

/* Takes out what the fundamental leaked into the harmonics, if the bins spanned `span` frames and the true
 * period was `period`. Good for errors of a few percent. */
void hif_spectrum_unleak(hif_spectrum *spectrum, int32_t span, int32_t period);

/* The summed sizes of the second harmonic and those above it. */
int32_t hif_spectrum_distortion(const hif_spectrum *spectrum);

/* The largest magnitude that the waveform reaches at any bin. */
int32_t hif_spectrum_crest(const hif_spectrum *spectrum);

#endif
