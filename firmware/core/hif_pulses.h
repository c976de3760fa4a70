/* Intermittent arcing: current pulses much shorter than a cycle, counted for each phase. */
#ifndef HIF_PULSES_H
#define HIF_PULSES_H

#include "hif_event.h"
#include "hif_meter.h"

typedef struct {
    int32_t usual; /* the highest stray bin of an ordinary cycle */
    int32_t count[HIF_PHASES];
    int32_t frames_left[HIF_PHASES]; /* until the count clears */
    uint8_t picked_up, alarmed;      /* phase bits */
    bool just_counted;
} hif_pulses;

/* Call every cycle. Phases in `ignored` count no pulse. */
void hif_pulses_update(hif_pulses *element, const hif_meter *meter, const hif_sampler *sampler,
                       const hif_settings *settings, unsigned ignored, hif_decision *decision);

#endif
