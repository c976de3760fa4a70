/* The seam between the shared code in this folder and each board's peripherals. */
#ifndef HIF_DRIVERS_H
#define HIF_DRIVERS_H

#include "board.h"
#include "registers.h"

#define WATCHDOG_TIMEOUT_MS 250u

/* Each board provides these. */
void pins_start(void);
bool watchdog_caused_reset(void);
void watchdog_start(void);
bool clocks_start(uint32_t *clock_hz); /* false if the core is not on its crystal and PLL */
void uart_start(uint32_t clock_hz);
void uart_send(void); /* moves bytes from the ring to the UART; call with interrupts masked */
void uart_interrupt(void);
bool adc_start(uint32_t clock_hz, uint32_t rate_hz, uint8_t inputs);
void adc_stop(void);
bool adc_lost_sample(void); /* the DMA missed one, so the channels are out of step */
void adc_interrupt(void);

/* The shared code provides these. */
extern board_info board;
void adc_block_filled(const uint16_t *block);
bool adc_block_waiting(void);

#endif
