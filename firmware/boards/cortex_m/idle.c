#include "drivers.h"
#include "serial.h"

void board_idle(void)
{
    /* WFI wakes for a masked interrupt too, so one that comes after the test is not slept through. */
    interrupts_mask();
    if (!serial_has_input() && !adc_block_waiting()) {
        __asm__ volatile("wfi");
    }
    interrupts_unmask();
}
