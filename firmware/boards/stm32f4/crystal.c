/* Boards carry different crystals, and a PLL set for the wrong one would overclock the core. TIM11 can
 * capture the divided crystal, which measures it against the internal 16 MHz oscillator. */
#include "stm32f4.h"

#define CRYSTAL_DIVIDER 31u
#define CAPTURE_LOG2_EDGES 3u
#define CAPTURE_FROM_TI1 1u
#define TI1_FROM_CRYSTAL 2u
#define CAPTURES 8u

/* Returns the internal oscillator's cycles in CAPTURES capture periods, or 0 if the captures stop. */
static uint32_t count_cycles(void)
{
    uint32_t first = 0, last = 0;
    /* The first capture may close a short period, and is dropped. Reading one clears its flag. */
    for (unsigned capture = 0; capture <= CAPTURES + 1; capture++) {
        if (!wait_for(&TIM11_SR, TIM11_SR_CC1IF, TIM11_SR_CC1IF)) {
            return 0;
        }
        last = TIM11_CCR1;
        if (capture == 1) {
            first = last;
        }
    }
    return TIM11_SR & TIM11_SR_CC1OF ? 0 : (uint16_t)(last - first);
}

uint32_t crystal_measure_mhz(void)
{
    static const uint8_t usual_mhz[] = {8, 12, 16, 25};
    const uint32_t cycles_at_1_mhz =
        INTERNAL_HZ / 1000000 * CAPTURES * (CRYSTAL_DIVIDER << CAPTURE_LOG2_EDGES);

    SET_FIELD(RCC_CFGR, RCC_CFGR_RTCPRE, CRYSTAL_DIVIDER);
    clock_enable(&RCC_APB2ENR, RCC_APB2ENR_TIM11EN);
    TIM11_OR = TO_FIELD(TIM11_OR_RMP, TI1_FROM_CRYSTAL);
    TIM11_ARR = 0xffff;
    TIM11_CCMR1_INPUT = TO_FIELD(TIM11_CCMR1_INPUT_CC1S, CAPTURE_FROM_TI1) |
                        TO_FIELD(TIM11_CCMR1_INPUT_ICPCS, CAPTURE_LOG2_EDGES);
    TIM11_CR1 = TIM11_CR1_CEN;
    TIM11_CCER = TIM11_CCER_CC1E;
    uint32_t cycles = count_cycles();
    RCC_APB2ENR &= ~RCC_APB2ENR_TIM11EN;

    /* The internal oscillator is within 1% at 25 C and 4% from -10 to 85 C. */
    for (size_t i = 0; i < sizeof usual_mhz; i++) {
        uint32_t percent = 100 * cycles * usual_mhz[i] / cycles_at_1_mhz;
        if (percent >= 95 && percent < 105) {
            return usual_mhz[i];
        }
    }
    return 0;
}
