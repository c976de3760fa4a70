/* The relay in service: from the ADC and the input pins to the output pins, the log and the recorder. */
#ifndef HIF_SERVICE_H
#define HIF_SERVICE_H

#include "board.h"
#include "hif_relay.h"

typedef struct {
    hif_decision latest;
    uint32_t faults;
    uint32_t worst_block_cycles;
} service_state;

/* A device that failed its self-test, or lacks inputs that its model needs, never protects. */
void service_start(hif_relay *relay, const board_info *board, bool self_test_passed);

/* Handles the waiting ADC block, if there is one. */
void service_poll(void);

/* A test borrows the relay's state between these calls. */
void service_suspend(void);
void service_resume(void);

/* A trip that was on when a test began stays on until the reset input clears it. */
unsigned service_held_outputs(void);

const service_state *service_report(void);

#endif
