/* Turns the board's 12-bit codes into the relay's frames, less each input's bias. */
#ifndef HIF_ADC_INPUT_H
#define HIF_ADC_INPUT_H

#include <stdint.h>

/* The bias starts at mid-scale and follows the mean through two low-pass stages of 256 blocks each
 * (1.4 s at 24 kHz). One stage would pass 0.2% of the load current as a staircase; two pass under 0.001%.
 * All zeros is the state at start-up. */
typedef struct {
    int32_t stages[2]; /* in 1/4096 of a sample count */
} adc_bias;

/* Converts BOARD_ADC_FRAMES codes, APP_ADC_INPUTS apart, to samples APP_ADC_CHANNELS apart.
 * A code at either rail becomes full scale whatever the bias, so that the relay still sees clipping. */
void adc_convert(adc_bias *bias, const uint16_t *codes, int16_t *samples);

#endif
