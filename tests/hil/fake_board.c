/* board.h on a POSIX host: the serial port is stdin and stdout, and pin changes go to stderr.
 *
 * FAKE_ADC      a file of uint16 frames: FAKE_INPUTS codes, then a word of flags. The ADC stalls at its end.
 * FAKE_SPEED    how much faster than the wall clock the board's clock runs.
 * The program ends when stdin does. */
#define _POSIX_C_SOURCE 200809L
#include "board.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define CLOCK_HZ 1000000u
#define FAKE_INPUTS 7u
#define FLAG_OVERRUN 4u /* the lower flags are the input pins */

static board_info info = {"pico", CLOCK_HZ, true, false, FAKE_INPUTS};
static FILE *adc;
static double speed, adc_due_s, block_s;
static unsigned long frames_taken;
static unsigned adc_inputs, flags, overruns, pins = 8;

static double now_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((double)now.tv_sec + (double)now.tv_nsec * 1e-9) * speed;
}

const board_info *board_init(void)
{
    speed = atof(getenv("FAKE_SPEED"));
    adc = fopen(getenv("FAKE_ADC"), "rb");
    fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
    fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
    board_set_outputs(false, false, false);
    return &info;
}

void board_set_outputs(bool trip, bool alarm, bool healthy)
{
    unsigned now = (unsigned)(trip | alarm << 1 | healthy << 2);
    if (now != pins)
        fprintf(stderr, "%lu %u\n", frames_taken, now);
    pins = now;
}

uint8_t board_inputs(void)
{
    return flags & (BOARD_INPUT_BLOCK | BOARD_INPUT_RESET);
}

void board_feed_watchdog(void) {}

uint32_t board_cycles(void)
{
    return (uint32_t)(uint64_t)(now_s() * CLOCK_HZ);
}

void board_idle(void)
{
    struct pollfd serial = {STDIN_FILENO, POLLIN, 0};
    poll(&serial, 1, adc_inputs && !feof(adc) && now_s() >= adc_due_s ? 0 : 1);
}

size_t board_serial_read(uint8_t *bytes, size_t capacity)
{
    ssize_t count = read(STDIN_FILENO, bytes, capacity);
    if (count == 0)
        exit(0);
    return count < 0 ? 0 : (size_t)count;
}

size_t board_serial_write(const uint8_t *bytes, size_t count)
{
    ssize_t written = write(STDOUT_FILENO, bytes, count);
    return written < 0 ? 0 : (size_t)written;
}

uint32_t board_serial_overruns(void)
{
    return 0;
}

bool board_adc_start(uint32_t rate_hz, uint8_t inputs)
{
    adc_inputs = inputs;
    block_s = (double)BOARD_ADC_FRAMES / rate_hz;
    adc_due_s = now_s();
    return true;
}

void board_adc_stop(void)
{
    adc_inputs = 0;
}

/* A late block is never dropped, so that a busy computer cannot change a result. */
const uint16_t *board_adc_take(void)
{
    static uint16_t stored[BOARD_ADC_FRAMES][FAKE_INPUTS + 1], codes[BOARD_ADC_FRAMES * FAKE_INPUTS];
    if (!adc_inputs || now_s() < adc_due_s || fread(stored, sizeof stored, 1, adc) != 1)
        return NULL;
    for (unsigned at = 0; at < BOARD_ADC_FRAMES * adc_inputs; at++)
        codes[at] = stored[at / adc_inputs][at % adc_inputs];
    flags = stored[0][FAKE_INPUTS];
    overruns += (flags & FLAG_OVERRUN) != 0;
    frames_taken += BOARD_ADC_FRAMES;
    adc_due_s += block_s;
    return codes;
}

uint32_t board_adc_overruns(void)
{
    return overruns;
}
