/* UART0, 8N1. Its 32-byte FIFOs interrupt at half full, or when the line goes quiet. */
#include "pico.h"
#include "serial.h"

#define RECEIVE_INTERRUPTS (UART0_UARTIMSC_RXIM | UART0_UARTIMSC_RTIM)

void uart_start(uint32_t clock_hz)
{
    uint32_t divisor_64ths = (4 * clock_hz + BOARD_BAUD / 2) / BOARD_BAUD;
    if (divisor_64ths < 64 || !peripherals_restart(RESETS_RESET_UART0)) {
        return; /* without the PLL the baud rate is out of reach */
    }
    UART0_UARTIBRD = divisor_64ths / 64;
    UART0_UARTFBRD = divisor_64ths % 64;
    /* This write also latches the divisor. */
    UART0_UARTLCR_H = TO_FIELD(UART0_UARTLCR_H_WLEN, 8 - 5) | UART0_UARTLCR_H_FEN;
    UART0_UARTCR = UART0_UARTCR_UARTEN | UART0_UARTCR_TXE | UART0_UARTCR_RXE;
    UART0_UARTIMSC = RECEIVE_INTERRUPTS;
    interrupt_enable(UART_IRQ);
}

/* The transmit interrupt fires only as the FIFO drains past half, so it is asked for only once it is full. */
void uart_send(void)
{
    while (serial_has_output() && !(UART0_UARTFR & UART0_UARTFR_TXFF)) {
        UART0_UARTDR = serial_next_output();
    }
    UART0_UARTIMSC = RECEIVE_INTERRUPTS | (serial_has_output() ? UART0_UARTIMSC_TXIM : 0);
}

void uart_interrupt(void)
{
    while (!(UART0_UARTFR & UART0_UARTFR_RXFE)) {
        uint32_t data = UART0_UARTDR;
        if (data & UART0_UARTDR_OE) {
            serial.overruns++;
        }
        serial_receive((uint8_t)data);
    }
    uart_send();
}
