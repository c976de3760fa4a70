/* The rings between the UART's interrupt and the application. Each has one writer and one reader. */
#ifndef HIF_SERIAL_H
#define HIF_SERIAL_H

#include "board.h"

/* The counts run freely and wrap; the sizes are powers of two. */
typedef struct {
    volatile uint32_t received, read, written, sent, overruns;
    volatile uint8_t rx[BOARD_RX_BYTES], tx[BOARD_TX_BYTES];
} serial_rings;

extern serial_rings serial;

static inline void serial_receive(uint8_t byte)
{
    uint32_t received = serial.received;
    if (received - serial.read == BOARD_RX_BYTES) {
        serial.overruns++;
        return;
    }
    serial.rx[received % BOARD_RX_BYTES] = byte;
    serial.received = received + 1;
}

static inline bool serial_has_input(void)
{
    return serial.read != serial.received;
}
static inline bool serial_has_output(void)
{
    return serial.sent != serial.written;
}
static inline uint8_t serial_next_output(void)
{
    return serial.tx[serial.sent++ % BOARD_TX_BYTES];
}

#endif
