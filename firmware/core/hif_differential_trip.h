/* The supervisor of a line differential relay: it weighs the votes for a fault inside the line, and runs
 * a dual-slope percentage-restraint element beside them. A setting says which of the two may trip. */
#ifndef HIF_DIFFERENTIAL_TRIP_H
#define HIF_DIFFERENTIAL_TRIP_H

#include "hif_differential.h"
#include "hif_event.h"
#include "hif_verdict.h"

typedef struct {
    int32_t evidence;              /* for a fault inside the line, in votes */
    int32_t outside_steps;         /* in a row that voted for a fault outside it, up to a limit */
    int32_t guarded_steps;         /* left of the caution that follows such a fault */
    int32_t arcing;                /* votes for an HIF less those for another internal fault, fading */
    int32_t operating[HIF_PHASES]; /* steps for which the restraint element has, up to a limit */
    bool confirmed;                /* a fault inside the line, ever */
    bool seen_outside;             /* a fault outside it, ever */
    uint8_t announced;             /* the class of the present alarm, plus one */
    bool picked_up;                /* the restraint element */
} hif_supervisor;

void hif_supervise(hif_supervisor *zone, hif_extractor *line, const hif_settings *settings,
                   const hif_verdict *verdict, hif_latch *latch, hif_decision *decision);

#endif
