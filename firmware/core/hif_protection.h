/* The supervisor of a feeder relay: runs each protection element, and sets the outputs. */
#ifndef HIF_PROTECTION_H
#define HIF_PROTECTION_H

#include "hif_arcing.h"
#include "hif_fault_type.h"
#include "hif_feeder.h"
#include "hif_input_check.h"
#include "hif_overcurrent.h"
#include "hif_pulses.h"
#include "hif_verdict.h"

typedef struct {
    hif_overcurrent overcurrent;
    hif_fault_type fault;
    hif_arcing arcing;
    hif_pulses pulses;
    hif_input_check inputs;
    bool announced; /* this episode's class has been reported */
} hif_supervisor;

void hif_supervise(hif_supervisor *protection, hif_extractor *feeder, const hif_settings *settings,
                   const hif_verdict *verdict, hif_latch *latch, hif_decision *decision);

#endif
