/* The shape and restlessness of new current to earth, which is what sets an arc apart from a load. */
#ifndef HIF_EARTH_FEATURES_H
#define HIF_EARTH_FEATURES_H

#include "hif_change.h"

void hif_earth_features(const hif_change *change, const hif_settings *settings, hif_feature *features);

#endif
