/* The feeder's features. The model file gives each one's meaning, unit and scale.
 *
 * Number format: a size or ratio is log2 in sixteenths of an octave, an angle is in 1/1024 turn, and a
 * signed ratio is in 1/512. None can leave the range of int16_t. */
#ifndef HIF_FEEDER_FEATURES_H
#define HIF_FEEDER_FEATURES_H

#include "hif_feeder.h"

void hif_feeder_features(const hif_extractor *feeder, const hif_settings *settings, hif_feature *features);

#endif
