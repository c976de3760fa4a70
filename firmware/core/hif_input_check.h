/* Finds a current input that is dead or stuck. */
#ifndef HIF_INPUT_CHECK_H
#define HIF_INPUT_CHECK_H

#include "hif_event.h"
#include "hif_meter.h"

typedef struct {
    int32_t silent_cycles[HIF_PHASES];
    int32_t doubt_cycles;    /* left before the inputs are trusted with an HIF trip again */
    uint8_t silent, alarmed; /* phase bits */
} hif_input_check;

/* Call every cycle. `noise` is the usual size of one phasor's noise. */
void hif_input_check_update(hif_input_check *element, const hif_meter *meter, const hif_settings *settings,
                            int32_t noise, hif_decision *decision);

#endif
