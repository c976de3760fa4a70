/* The Raspberry Pi Pico's wiring, and the RP2040 operations that several drivers use. */
#ifndef HIF_PICO_H
#define HIF_PICO_H

#include "drivers.h"

enum {
    PIN_TX = 0,
    PIN_RX = 1,
    PIN_TRIP = 2,
    PIN_ALARM = 3,
    PIN_HEALTHY = 4,
    PIN_BLOCK = 6,
    PIN_RESET = 7,
    PIN_REGULATOR_PWM = 23,
    PIN_LED = 25,
    PIN_ADC0 = 26
};

#define CRYSTAL_HZ 12000000u
#define SYSTEM_HZ 125000000u
#define ADC_CLOCK_HZ 48000000u

/* Resets the peripherals and waits for them. Their clocks must be running. */
static inline bool peripherals_restart(uint32_t peripherals)
{
    RESETS_RESET |= peripherals;
    RESETS_RESET &= ~peripherals;
    return wait_for(&RESETS_RESET_DONE, peripherals, peripherals);
}

#endif
