#include "pico.h"

/* The counter drops by two each microsecond (erratum RP2040-E1). */
#define WATCHDOG_COUNT (WATCHDOG_TIMEOUT_MS * 1000 * 2)

/* The boot ROM also uses the watchdog, to restart after a UF2 copy. It rewrites this scratch register
 * when it does, which tells that restart from a hang. */
#define RUNNING_MARK 0x68696672u

/* Resetting the RESETS block puts every peripheral back in reset, which releases the output pins. */
#define ALL_BUT_OSCILLATORS (2 * PSM_WDSEL_PROC1 - 1 - PSM_WDSEL_ROSC - PSM_WDSEL_XOSC)

bool watchdog_caused_reset(void)
{
    return (WATCHDOG_REASON & WATCHDOG_REASON_TIMER) && WATCHDOG_SCRATCH4 == RUNNING_MARK;
}

void watchdog_start(void)
{
    WATCHDOG_CTRL = 0;
    WATCHDOG_TICK = WATCHDOG_TICK_ENABLE | TO_FIELD(WATCHDOG_TICK_CYCLES, CRYSTAL_HZ / 1000000);
    WATCHDOG_SCRATCH4 = RUNNING_MARK;
    PSM_WDSEL = ALL_BUT_OSCILLATORS;
    board_feed_watchdog();
    WATCHDOG_CTRL =
        WATCHDOG_CTRL_ENABLE | WATCHDOG_CTRL_PAUSE_DBG0 | WATCHDOG_CTRL_PAUSE_DBG1 | WATCHDOG_CTRL_PAUSE_JTAG;
}

void board_feed_watchdog(void)
{
    WATCHDOG_LOAD = WATCHDOG_COUNT;
}
