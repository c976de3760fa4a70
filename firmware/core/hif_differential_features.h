/* The features that codegen/features/recurrence.py describes. */
#ifndef HIF_DIFFERENTIAL_FEATURES_H
#define HIF_DIFFERENTIAL_FEATURES_H

#include "hif_differential.h"

void hif_differential_features(const hif_extractor *line, const hif_settings *settings,
                               hif_feature *features);

#endif
