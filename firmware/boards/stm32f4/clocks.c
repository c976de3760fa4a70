/* 168 MHz from the PLL, fed by the crystal or, failing that, by the internal oscillator.
 * The regulator leaves reset in scale 1, which allows 168 MHz. */
#include "stm32f4.h"

#define VCO_MHZ 336u
#define USB_DIVIDER 7u
#define FLASH_WAIT_STATES 5u /* for 168 MHz at 2.7 to 3.6 V */
#define APB_DIVIDE_BY_2 4u
#define APB_DIVIDE_BY_4 5u
#define SWITCH_TO_PLL 2u

static uint32_t crystal_start_mhz(void)
{
    RCC_CR |= RCC_CR_HSEON;
    uint32_t mhz = wait_for(&RCC_CR, RCC_CR_HSERDY, RCC_CR_HSERDY) ? crystal_measure_mhz() : 0;
    /* If the crystal stops later, the clock security system raises an NMI, which drops the outputs. */
    RCC_CR = mhz ? RCC_CR | RCC_CR_CSSON : RCC_CR & ~RCC_CR_HSEON;
    return mhz;
}

static bool pll_start(uint32_t source, uint32_t source_mhz)
{
    /* The PLL takes 1 to 2 MHz, with less jitter at 2. PLLP = 0 halves the VCO. */
    uint32_t input_mhz = source_mhz % 2 ? 1 : 2;
    uint32_t fields =
        RCC_PLLCFGR_PLLSRC | RCC_PLLCFGR_PLLM | RCC_PLLCFGR_PLLN | RCC_PLLCFGR_PLLP | RCC_PLLCFGR_PLLQ;
    RCC_PLLCFGR = (RCC_PLLCFGR & ~fields) | source | TO_FIELD(RCC_PLLCFGR_PLLM, source_mhz / input_mhz) |
                  TO_FIELD(RCC_PLLCFGR_PLLN, VCO_MHZ / input_mhz) | TO_FIELD(RCC_PLLCFGR_PLLQ, USB_DIVIDER);
    RCC_CR |= RCC_CR_PLLON;
    return wait_for(&RCC_CR, RCC_CR_PLLRDY, RCC_CR_PLLRDY);
}

/* The flash and the buses must be slowed before the core speeds up. */
static bool switch_to_pll(void)
{
    uint32_t latency = TO_FIELD(FLASH_ACR_LATENCY, FLASH_WAIT_STATES);
    FLASH_ACR = latency | FLASH_ACR_PRFTEN | FLASH_ACR_ICEN | FLASH_ACR_DCEN;
    if (!wait_for(&FLASH_ACR, FLASH_ACR_LATENCY, latency)) {
        return false;
    }
    RCC_CFGR = TO_FIELD(RCC_CFGR_PPRE1, APB_DIVIDE_BY_4) | TO_FIELD(RCC_CFGR_PPRE2, APB_DIVIDE_BY_2);
    wait_cycles(16); /* new dividers take up to 16 cycles to apply */
    SET_FIELD(RCC_CFGR, RCC_CFGR_SW, SWITCH_TO_PLL);
    if (!wait_for(&RCC_CFGR, RCC_CFGR_SWS, TO_FIELD(RCC_CFGR_SWS, SWITCH_TO_PLL))) {
        RCC_CFGR = 0;
        return false;
    }
    return true;
}

bool clocks_start(uint32_t *clock_hz)
{
    /* Silicon starts on the internal oscillator and says so. QEMU has no clock controller, and a fixed core.
     */
    if (RCC_CR == 0) {
        *clock_hz = SYSTEM_HZ;
        return false;
    }
    uint32_t crystal_mhz = crystal_start_mhz();
    bool locked =
        crystal_mhz ? pll_start(RCC_PLLCFGR_PLLSRC, crystal_mhz) : pll_start(0, INTERNAL_HZ / 1000000);
    bool on_pll = locked && switch_to_pll();
    *clock_hz = on_pll ? SYSTEM_HZ : INTERNAL_HZ;
    return on_pll && crystal_mhz;
}
