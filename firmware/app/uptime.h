/* Milliseconds since start-up, from the board's wrapping cycle counter. */
#ifndef HIF_UPTIME_H
#define HIF_UPTIME_H

#include <stdint.h>

void uptime_start(uint32_t clock_hz);

/* Must be called at least once for each wrap of board_cycles. */
uint64_t uptime_ms(void);

#endif
