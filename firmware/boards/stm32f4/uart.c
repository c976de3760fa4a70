/* USART2, 8N1. It has no FIFO, so each byte interrupts. */
#include "serial.h"
#include "stm32f4.h"

#define RECEIVING (USART2_CR1_UE | USART2_CR1_TE | USART2_CR1_RE | USART2_CR1_RXNEIE)

void uart_start(uint32_t clock_hz)
{
    clock_enable(&RCC_APB1ENR, RCC_APB1ENR_USART2EN);
    USART2_BRR = (apb1_hz(clock_hz) + BOARD_BAUD / 2) / BOARD_BAUD;
    /* One sample a bit tolerates more baud error, and the divider is already 0.9% off. */
    USART2_CR3 = USART2_CR3_ONEBIT;
    interrupt_enable(UART_IRQ);
    USART2_CR1 = RECEIVING;
}

void uart_send(void)
{
    while (serial_has_output() && (USART2_SR & USART2_SR_TXE)) {
        USART2_DR = serial_next_output();
    }
    USART2_CR1 = RECEIVING | (serial_has_output() ? USART2_CR1_TXEIE : 0);
}

void uart_interrupt(void)
{
    /* An overrun interrupts even with no byte waiting. Reading the status, then the data, clears it. */
    for (uint32_t status; (status = USART2_SR) & (USART2_SR_RXNE | USART2_SR_ORE);) {
        uint8_t byte = (uint8_t)USART2_DR;
        if (status & USART2_SR_ORE) {
            serial.overruns++;
        }
        if (status & USART2_SR_RXNE) {
            serial_receive(byte);
        }
    }
    if (serial_has_output()) {
        uart_send();
    }
}
