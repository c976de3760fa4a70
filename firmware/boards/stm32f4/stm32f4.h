/* The wiring, on pins that a 64-pin STM32F405 has and an STM32F4DISCOVERY leaves free. */
#ifndef HIF_STM32F4_H
#define HIF_STM32F4_H

#include "drivers.h"

/* Port A. */
enum { PIN_TX = 2, PIN_RX = 3 };

/* Port B. */
enum { PIN_BLOCK = 7, PIN_RESET = 8, PIN_TRIP = 12, PIN_ALARM = 13, PIN_HEALTHY = 14 };

/* The ADC channels of ia, ib, ic, in, va, vb, vc: pins PA1, PB0, PB1, PC1, PC2, PC4, PC5. */
#define ADC_CHANNELS \
    { \
        1, 8, 9, 11, 12, 14, 15 \
    }

#define SYSTEM_HZ 168000000u
#define INTERNAL_HZ 16000000u

/* On the PLL, APB1 runs at a quarter of the core clock and its timers at half. Off it, nothing is divided. */
static inline uint32_t apb1_hz(uint32_t clock_hz)
{
    return clock_hz == SYSTEM_HZ ? SYSTEM_HZ / 4 : clock_hz;
}

/* A peripheral wakes two bus cycles after its clock is enabled (errata sheet ES0182); reading back waits. */
static inline void clock_enable(volatile uint32_t *enable_register, uint32_t peripherals)
{
    *enable_register |= peripherals;
    (void)*enable_register;
}

/* Returns the crystal's frequency in MHz, or 0 if it is none of the usual ones. Call on the internal clock.
 */
uint32_t crystal_measure_mhz(void);

#endif
