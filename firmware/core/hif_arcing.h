/* The HIF element. It adds up the classifier's votes as evidence against each phase, and tells a downed
 * conductor by a loss of load or a fault on that phase shortly before. */
#ifndef HIF_ARCING_H
#define HIF_ARCING_H

#include "hif_change.h"
#include "hif_event.h"

typedef struct {
    int32_t evidence;
    int32_t alarm_distortion; /* the change in harmonics that raised the alarm */
    int32_t alarm_frames;
    int32_t dropout_cycles; /* left before the pickup ends */
    int32_t load;           /* followed slowly */
    int32_t broken_cycles;  /* left in which an alarm means a downed conductor */
    bool voted;             /* in the last cycle */
} hif_arcing_phase;

typedef struct {
    hif_arcing_phase phase[HIF_PHASES];
    uint8_t picked_up, alarmed, downed; /* phase bits */
    bool load_known;
} hif_arcing;

/* What the other elements know, as phase bits. */
typedef struct {
    unsigned faulted;  /* a low-impedance fault: evidence waits for it to clear */
    unsigned dead;     /* a failed input: it gives no evidence */
    bool inputs_sound; /* no input has failed lately; without that there is no trip */
} hif_arcing_context;

/* Call every cycle, after the classifier. */
void hif_arcing_update(hif_arcing *element, const hif_meter *meter, const hif_change *change,
                       const hif_settings *settings, const hif_arcing_context *context, hif_latch *latch,
                       hif_decision *decision);

#endif
