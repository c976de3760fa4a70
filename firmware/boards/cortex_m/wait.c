#include "cortex_m.h"

/* About 0.1 s on the slow oscillators that the chips start from. A crystal needs a few milliseconds. */
#define WAIT_POLLS 200000u

bool wait_for(volatile uint32_t *reg, uint32_t mask, uint32_t wanted)
{
    for (uint32_t poll = 0; poll < WAIT_POLLS; poll++) {
        if ((*reg & mask) == wanted) {
            return true;
        }
    }
    return false;
}

void wait_cycles(uint32_t at_least)
{
    for (uint32_t turn = 0; turn < at_least; turn++) {
        __asm__ volatile("nop");
    }
}
