/* A stand-in for the application, which exercises a board's drivers alone.
 * It echoes serial bytes. Each input must carry a ramp that starts 500 codes above the one before:
 * healthy is high while every sample is in its place, trip while the ramp is in its upper half, and
 * alarm after a watchdog reset or with a poor clock. */
#include "board.h"

#define RAMP_FRAMES 512u

static bool in_order(const uint16_t *block, unsigned inputs, unsigned *expected)
{
    bool ordered = true;
    for (unsigned frame = 0; frame < BOARD_ADC_FRAMES; frame++) {
        for (unsigned input = 0; input < inputs; input++) {
            ordered &= *block++ == *expected + 500 * input;
        }
        *expected = (*expected + 1) % RAMP_FRAMES;
    }
    return ordered;
}

int main(void)
{
    const board_info *board = board_init();
    bool alarm = board->watchdog_reset || !board->clock_ok, ordered = true, first = true;
    unsigned expected = 0;
    uint8_t bytes[64];
    size_t held = 0, sent = 0;

    /* A restart must leave nothing behind from the sampling before it. */
    board_adc_start(1000, 1);
    board_adc_stop();
    board_adc_start(24000, board->adc_inputs);
    for (;;) {
        board_feed_watchdog();
        const uint16_t *block = board_adc_take();
        if (block) {
            expected = first ? block[0] : expected;
            first = false;
            ordered &= in_order(block, board->adc_inputs, &expected) && !board_adc_overruns();
            board_set_outputs(block[0] >= RAMP_FRAMES / 2, alarm, ordered);
        }
        if (sent == held) {
            held = board_serial_read(bytes, sizeof bytes);
            sent = 0;
        }
        sent += board_serial_write(bytes + sent, held - sent);
        board_idle();
    }
}
