/* What the application needs from a board. Each folder under boards/ implements it.
 * The board's reset code sets up memory and calls main(), which app/ defines. */
#ifndef HIF_BOARD_H
#define HIF_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define BOARD_BAUD 921600u

/* Input pins, as bits. */
#define BOARD_INPUT_BLOCK 1u
#define BOARD_INPUT_RESET 2u

typedef struct {
    const char *name;
    uint32_t clock_hz;   /* the core clock that was reached, which is lower if the PLL never locked */
    bool clock_ok;       /* false if a bounded start-up wait timed out */
    bool watchdog_reset; /* the watchdog caused the last reset */
    uint8_t adc_inputs;  /* the first this many of ia, ib, ic, in, va, vb, vc are wired */
} board_info;

/* Drives the outputs low, then starts the clocks, the serial port and the watchdog. */
const board_info *board_init(void);

void board_set_outputs(bool trip, bool alarm, bool healthy);
uint8_t board_inputs(void);
void board_feed_watchdog(void);

/* Core clock cycles since start-up; wraps at 2^32. */
uint32_t board_cycles(void);

/* Sleeps until an interrupt: a serial byte, an ADC block, or a tick at most 1 ms away.
 * Returns at once if bytes or a block are waiting. */
void board_idle(void);

/* Serial bytes pass through interrupt-driven rings, so neither call waits. Each returns the bytes moved. */
#define BOARD_RX_BYTES 4096u
#define BOARD_TX_BYTES 1024u
size_t board_serial_read(uint8_t *bytes, size_t capacity);
size_t board_serial_write(const uint8_t *bytes, size_t count);
uint32_t board_serial_overruns(void);

/* Hardware-paced sampling of the first `inputs` inputs into a double buffer. Returns false if the
 * board cannot sample that many at that rate. */
#define BOARD_ADC_FRAMES 128u
bool board_adc_start(uint32_t rate_hz, uint8_t inputs);
void board_adc_stop(void);

/* The next full block, or NULL: BOARD_ADC_FRAMES frames of `inputs` unsigned 12-bit codes.
 * It stays valid for one block's time. */
const uint16_t *board_adc_take(void);
uint32_t board_adc_overruns(void);

#endif
