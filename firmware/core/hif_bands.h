/* Follows the wavelet band energies of each phase through an episode.
 * Levels are log2 of the band's rms in 1/256 count, Q12. */
#ifndef HIF_BANDS_H
#define HIF_BANDS_H

#include "hif_change.h"

#define HIF_DETAILS (HIF_BANK_BANDS - 1)

typedef struct {
    int32_t last;   /* in the last cycle */
    int32_t usual;  /* outside episodes */
    int32_t onset;  /* the highest as the episode began */
    int32_t recent; /* averaged over the episode, after its onset */
} hif_band;

typedef struct {
    hif_band band[HIF_PHASES][HIF_DETAILS];
    int32_t total[HIF_PHASES]; /* all bands together, averaged over about four cycles */
} hif_bands;

/* Call after hif_change_update. The state starts zeroed. */
void hif_bands_update(hif_bands *bands, hif_sampler *sampler, const hif_change *change,
                      const hif_settings *settings);

#endif
