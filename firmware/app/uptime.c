#include "uptime.h"

#include "board.h"

static uint32_t cycles_per_ms, counted_cycles;
static uint64_t counted_ms;

void uptime_start(uint32_t clock_hz)
{
    cycles_per_ms = clock_hz / 1000u;
    counted_cycles = board_cycles();
}

uint64_t uptime_ms(void)
{
    for (uint32_t now = board_cycles(); now - counted_cycles >= cycles_per_ms; counted_ms++)
        counted_cycles += cycles_per_ms;
    return counted_ms;
}
