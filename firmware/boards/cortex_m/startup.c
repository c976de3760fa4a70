/* From reset to main(), and what happens on a fault. */
#include "drivers.h"

/* From the linker script. */
extern uint32_t data_in_flash[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

int main(void);
void reset_handler(void);

board_info board = {.name = BOARD_NAME, .adc_inputs = ADC_INPUTS};

/* The watchdog ends this with a reset. */
static void fault_handler(void)
{
    board_set_outputs(false, false, false);
    for (;;) {
    }
}

enum { NMI = 2, HARD_FAULT = 3, SYSTICK = 15, FIRST_IRQ = 16 };

/* Only enabled interrupts have entries. The M4's other faults are off, so they arrive as hard faults. */
__attribute__((section(".vectors"), used)) static void (*const vectors[])(void) = {
    (void (*)(void))stack_top,
    reset_handler,
    [NMI] = fault_handler,
    [HARD_FAULT] = fault_handler,
    [SYSTICK] = tick_interrupt,
    [FIRST_IRQ + UART_IRQ] = uart_interrupt,
    [FIRST_IRQ + ADC_DMA_IRQ] = adc_interrupt,
};

void reset_handler(void)
{
    /* Volatile, so that these loops do not become calls: on the Pico, memcpy is among what they copy. */
    const volatile uint32_t *from = data_in_flash;
    for (volatile uint32_t *to = data_start; to < data_end; to++) {
        *to = *from++;
    }
    for (volatile uint32_t *to = bss_start; to < bss_end; to++) {
        *to = 0;
    }
    PPB_VTOR = (uint32_t)vectors;
    __asm__ volatile("dsb\n\tisb" ::: "memory");
    main();
    fault_handler();
}

const board_info *board_init(void)
{
    pins_start();
    board.watchdog_reset = watchdog_caused_reset();
    board.clock_ok = clocks_start(&board.clock_hz);
    watchdog_start();
    tick_start(board.clock_hz);
    uart_start(board.clock_hz);
    return &board;
}
