/* SysTick wakes the core every millisecond and extends to a 32-bit cycle count. */
#include "drivers.h"

static uint32_t period_cycles;
static volatile uint32_t cycles_at_tick;

void tick_start(uint32_t clock_hz)
{
    period_cycles = clock_hz / 1000;
    PPB_SYST_RVR = period_cycles - 1;
    PPB_SYST_CVR = 0;
    PPB_SYST_CSR = PPB_SYST_CSR_CLKSOURCE | PPB_SYST_CSR_TICKINT | PPB_SYST_CSR_ENABLE;
}

void tick_interrupt(void)
{
    cycles_at_tick += period_cycles;
}

uint32_t board_cycles(void)
{
    static uint32_t latest;
    uint32_t base, now;
    do {
        base = cycles_at_tick;
        now = base + (period_cycles - 1 - PPB_SYST_CVR);
    } while (base != cycles_at_tick);
    /* The counter reloads just before its interrupt is taken; time must not step back meanwhile. */
    if (latest - now > period_cycles) {
        latest = now;
    }
    return latest;
}
