/* The independent watchdog has its own oscillator: nominally 32 kHz, but anywhere from 17 to 47. */
#include "stm32f4.h"

#define KEY_START 0xccccu
#define KEY_UNLOCK 0x5555u
#define KEY_FEED 0xaaaau
#define DIVIDE_BY_32 3u /* one count a millisecond */

bool watchdog_caused_reset(void)
{
    bool caused = RCC_CSR & RCC_CSR_WDGRSTF;
    RCC_CSR |= RCC_CSR_RMVF;
    return caused;
}

void watchdog_start(void)
{
    IWDG_KR = KEY_START;
    IWDG_KR = KEY_UNLOCK;
    IWDG_PR = DIVIDE_BY_32;
    IWDG_RLR = WATCHDOG_TIMEOUT_MS - 1;
    wait_for(&IWDG_SR, IWDG_SR_PVU | IWDG_SR_RVU, 0);
    board_feed_watchdog();
}

void board_feed_watchdog(void)
{
    IWDG_KR = KEY_FEED;
}
