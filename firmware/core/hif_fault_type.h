/* Names the type and phases of a low-impedance fault from the current that it adds to the load. */
#ifndef HIF_FAULT_TYPE_H
#define HIF_FAULT_TYPE_H

#include "hif_event.h"
#include "hif_meter.h"

typedef struct {
    int32_t halves; /* since the fault was noticed; 0 without one */
    int32_t least;  /* the change that was needed */
    uint8_t kind;   /* HIF_KIND_*, valid when `phases` is not 0 */
    uint8_t phases;
    uint8_t seen;                   /* halves in `past`, up to 4 */
    hif_phasor past[4][HIF_PHASES]; /* fundamentals, newest first; they stand still during a fault */
} hif_fault_type;

/* Call every half cycle. With `cold_load`, a rise on all three phases is load. */
void hif_fault_type_update(hif_fault_type *element, const hif_meter *meter, const hif_sampler *sampler,
                           const hif_settings *settings, bool cold_load, hif_decision *decision);

#endif
