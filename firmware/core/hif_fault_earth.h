/* Tells whether a fault between two phases also reaches earth.
 *
 * Without earth, the two added currents mirror each other. Clipping and CT saturation spoil the mirror
 * for most of a heavy fault, so only the bins that they cannot have touched are compared, and the moments
 * at which the currents rise. */
#ifndef HIF_FAULT_EARTH_H
#define HIF_FAULT_EARTH_H

#include "hif_sampler.h"

/* The fault is in the last `halves` half cycles, at most four, and was absent two cycles before each. */
bool hif_fault_is_earthed(const hif_sampler *sampler, const hif_settings *settings, int sound_phase,
                          int halves);

#endif
