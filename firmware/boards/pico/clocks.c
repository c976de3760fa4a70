/* The 12 MHz crystal feeds two PLLs: 125 MHz for the core and UART, and 48 MHz for the ADC. */
#include "pico.h"

#define RING_OSCILLATOR_HZ 6500000u /* nominal */

/* 6 ms, in units of 256 cycles: slow crystals need more than the 1 ms that most do. */
#define CRYSTAL_DELAY (6 * CRYSTAL_HZ / 1000 / 256)

/* The two PLLs have the same registers. */
#define PLL(reg) pll[&(reg) - &PLL_SYS_CS]

static bool pll_start(volatile uint32_t *pll, uint32_t reset, uint32_t vco_hz, uint32_t first_divider,
                      uint32_t second_divider)
{
    if (!peripherals_restart(reset)) {
        return false;
    }
    PLL(PLL_SYS_CS) = TO_FIELD(PLL_SYS_CS_REFDIV, 1);
    PLL(PLL_SYS_FBDIV_INT) = vco_hz / CRYSTAL_HZ;
    PLL(PLL_SYS_PWR) &= ~(PLL_SYS_PWR_PD | PLL_SYS_PWR_VCOPD);
    if (!wait_for(&PLL(PLL_SYS_CS), PLL_SYS_CS_LOCK, PLL_SYS_CS_LOCK)) {
        return false;
    }
    PLL(PLL_SYS_PRIM) =
        TO_FIELD(PLL_SYS_PRIM_POSTDIV1, first_divider) | TO_FIELD(PLL_SYS_PRIM_POSTDIV2, second_divider);
    PLL(PLL_SYS_PWR) &= ~PLL_SYS_PWR_POSTDIVPD;
    return true;
}

static bool crystal_start(void)
{
    /* One write: the crystal keeps running through a watchdog reset, and must not see an invalid ENABLE. */
    XOSC_STARTUP = CRYSTAL_DELAY;
    XOSC_CTRL = TO_FIELD(XOSC_CTRL_FREQ_RANGE, XOSC_CTRL_FREQ_RANGE_1_15MHZ) |
                TO_FIELD(XOSC_CTRL_ENABLE, XOSC_CTRL_ENABLE_ENABLE);
    return wait_for(&XOSC_STATUS, XOSC_STATUS_STABLE, XOSC_STATUS_STABLE);
}

static bool reference_select(uint32_t source)
{
    SET_FIELD(CLOCKS_CLK_REF_CTRL, CLOCKS_CLK_REF_CTRL_SRC, source);
    return wait_for(&CLOCKS_CLK_REF_SELECTED, ~0u, 1u << source);
}

static bool system_select(uint32_t source)
{
    SET_FIELD(CLOCKS_CLK_SYS_CTRL, CLOCKS_CLK_SYS_CTRL_SRC, source);
    return wait_for(&CLOCKS_CLK_SYS_SELECTED, ~0u, 1u << source);
}

/* Returns the core clock that it reached. */
static uint32_t core_clock_start(void)
{
    /* A debugger or the USB boot loader may leave the core on a PLL; step off before touching one. */
    CLOCKS_CLK_SYS_RESUS_CTRL = 0;
    bool on_ring = system_select(CLOCKS_CLK_SYS_CTRL_SRC_CLK_REF) &&
                   reference_select(CLOCKS_CLK_REF_CTRL_SRC_ROSC_CLKSRC_PH);
    CLOCKS_CLK_REF_DIV = TO_FIELD(CLOCKS_CLK_REF_DIV_INT, 1);
    CLOCKS_CLK_SYS_DIV = TO_FIELD(CLOCKS_CLK_SYS_DIV_INT, 1);
    if (!on_ring || !crystal_start() || !reference_select(CLOCKS_CLK_REF_CTRL_SRC_XOSC_CLKSRC)) {
        return RING_OSCILLATOR_HZ;
    }
    if (!pll_start(&PLL_SYS_CS, RESETS_RESET_PLL_SYS, SYSTEM_HZ * 6 * 2, 6, 2)) {
        return CRYSTAL_HZ;
    }
    /* The auxiliary selector glitches, so it is set while the core is still on the reference. */
    SET_FIELD(CLOCKS_CLK_SYS_CTRL, CLOCKS_CLK_SYS_CTRL_AUXSRC, CLOCKS_CLK_SYS_CTRL_AUXSRC_CLKSRC_PLL_SYS);
    return system_select(CLOCKS_CLK_SYS_CTRL_SRC_CLKSRC_CLK_SYS_AUX) ? SYSTEM_HZ : CRYSTAL_HZ;
}

bool clocks_start(uint32_t *clock_hz)
{
    CLOCKS_CLK_PERI_CTRL &= ~CLOCKS_CLK_PERI_CTRL_ENABLE;
    CLOCKS_CLK_ADC_CTRL &= ~CLOCKS_CLK_ADC_CTRL_ENABLE;
    *clock_hz = core_clock_start();

    /* These two have no glitch-free selector: choose the source while stopped, then enable. */
    CLOCKS_CLK_PERI_CTRL = TO_FIELD(CLOCKS_CLK_PERI_CTRL_AUXSRC, CLOCKS_CLK_PERI_CTRL_AUXSRC_CLK_SYS);
    CLOCKS_CLK_PERI_CTRL |= CLOCKS_CLK_PERI_CTRL_ENABLE;
    if (*clock_hz != SYSTEM_HZ || !pll_start(&PLL_USB_CS, RESETS_RESET_PLL_USB, ADC_CLOCK_HZ * 5 * 5, 5, 5)) {
        return false;
    }
    CLOCKS_CLK_ADC_DIV = TO_FIELD(CLOCKS_CLK_ADC_DIV_INT, 1);
    CLOCKS_CLK_ADC_CTRL = TO_FIELD(CLOCKS_CLK_ADC_CTRL_AUXSRC, CLOCKS_CLK_ADC_CTRL_AUXSRC_CLKSRC_PLL_USB);
    CLOCKS_CLK_ADC_CTRL |= CLOCKS_CLK_ADC_CTRL_ENABLE;
    return true;
}
