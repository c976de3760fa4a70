/* The features that codegen/features/series_arc.py describes. */
#ifndef HIF_SERIES_FEATURES_H
#define HIF_SERIES_FEATURES_H

#include "hif_series.h"

/* Call when a cycle has ended, before its totals are cleared. */
void hif_series_features_begin(hif_extractor *series, const hif_settings *settings, hif_feature *features);

/* Then call this after each block until it returns true. Done at once, the work would outlast the ADC's
 * buffer on a Cortex-M0+. */
bool hif_series_features_continue(hif_extractor *series, const hif_settings *settings, hif_feature *features);

#endif
