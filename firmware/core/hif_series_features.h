/* The features that codegen/features/series_arc.py describes. */
#ifndef HIF_SERIES_FEATURES_H
#define HIF_SERIES_FEATURES_H

#include "hif_series.h"

/* Call when a cycle has ended, before its totals are cleared. */
void hif_series_features(hif_extractor *series, const hif_settings *settings, hif_feature *features);

#endif
