/* Hands the DMA's finished blocks to the application, and counts those that it missed. */
#include "drivers.h"

static const uint16_t *volatile full_block;
static volatile uint32_t overruns;
static uint32_t sampling_hz; /* 0 when stopped */
static uint8_t sampled_inputs;

void adc_block_filled(const uint16_t *block)
{
    if (full_block) {
        overruns++;
    }
    full_block = block;
}

bool adc_block_waiting(void)
{
    return full_block != NULL;
}

bool board_adc_start(uint32_t rate_hz, uint8_t inputs)
{
    board_adc_stop();
    if (rate_hz == 0 || inputs == 0 || inputs > ADC_INPUTS || !adc_start(board.clock_hz, rate_hz, inputs)) {
        return false;
    }
    sampling_hz = rate_hz;
    sampled_inputs = inputs;
    return true;
}

void board_adc_stop(void)
{
    adc_stop();
    sampling_hz = 0;
    full_block = NULL;
}

const uint16_t *board_adc_take(void)
{
    if (sampling_hz && adc_lost_sample()) {
        board_adc_start(sampling_hz, sampled_inputs);
        overruns++;
    }
    interrupts_mask();
    const uint16_t *block = full_block;
    full_block = NULL;
    interrupts_unmask();
    return block;
}

uint32_t board_adc_overruns(void)
{
    return overruns;
}
