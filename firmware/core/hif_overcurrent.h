/* Instantaneous and inverse-time phase overcurrent, with inrush restraint. */
#ifndef HIF_OVERCURRENT_H
#define HIF_OVERCURRENT_H

#include "hif_fault_type.h"
#include "hif_load.h"

typedef struct {
    bool reported;
    int32_t instant_frames;      /* above the instantaneous pickup */
    uint64_t travel[HIF_PHASES]; /* along the inverse-time curve */
} hif_overcurrent;

/* Call every half cycle. A trip is reported with the fault's type and phases, if those are known. */
void hif_overcurrent_update(hif_overcurrent *element, const hif_meter *meter, const hif_currents *currents,
                            const hif_load *load, const hif_settings *settings, const hif_fault_type *fault,
                            hif_latch *latch, hif_decision *decision);

#endif
