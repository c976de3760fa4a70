/* Each TIM2 update starts one scan of the inputs by ADC1, 1.3 us apart. DMA2 stream 0 writes them round
 * a circular buffer of two blocks, and interrupts at its middle and its end. */
#include "stm32f4.h"

#define ADC_HZ (SYSTEM_HZ / 2 / 4)
#define ADC_DIVIDE_BY_4 1u
#define SAMPLE_15_CYCLES 1u
#define CONVERSION_CYCLES (15u + 12u)
#define TRIGGER_TIM2_TRGO 6u
#define TRIGGER_RISING 1u
#define TIMER_HZ (SYSTEM_HZ / 2)
#define TRGO_ON_UPDATE 2u
#define DMA_HALFWORD 1u
#define DMA_PRIORITY_HIGHEST 3u

#define STREAM_FLAGS \
    (DMA2_LIFCR_CTCIF0 | DMA2_LIFCR_CHTIF0 | DMA2_LIFCR_CTEIF0 | DMA2_LIFCR_CDMEIF0 | DMA2_LIFCR_CFEIF0)

static uint16_t samples[2 * BOARD_ADC_FRAMES * ADC_INPUTS];
static uint32_t block_samples;

/* The fields left at 0 choose channel 0, which is ADC1, and the direction peripheral to memory. */
static bool dma_start(void)
{
    DMA2_LIFCR = STREAM_FLAGS;
    DMA2_S0PAR = (uint32_t)&ADC1_DR;
    DMA2_S0M0AR = (uint32_t)samples;
    DMA2_S0NDTR = 2 * block_samples;
    DMA2_S0CR = TO_FIELD(DMA2_S0CR_PL, DMA_PRIORITY_HIGHEST) | TO_FIELD(DMA2_S0CR_MSIZE, DMA_HALFWORD) |
                TO_FIELD(DMA2_S0CR_PSIZE, DMA_HALFWORD) | DMA2_S0CR_MINC | DMA2_S0CR_CIRC | DMA2_S0CR_HTIE |
                DMA2_S0CR_TCIE;
    DMA2_S0CR |= DMA2_S0CR_EN;
    interrupt_enable(ADC_DMA_IRQ);
    return DMA2_S0CR & DMA2_S0CR_EN;
}

static void scan_configure(uint8_t inputs)
{
    static const uint8_t channels[ADC_INPUTS] = ADC_CHANNELS;
    uint32_t sequence[2] = {0, 0}, sample_times[2] = {0, 0};
    for (unsigned input = 0; input < inputs; input++) {
        sequence[input / 6] |= (uint32_t)channels[input] << (5 * (input % 6));
        sample_times[channels[input] / 10] |= SAMPLE_15_CYCLES << (3 * (channels[input] % 10));
    }
    C_ADC_CCR = TO_FIELD(C_ADC_CCR_ADCPRE, ADC_DIVIDE_BY_4);
    ADC1_SMPR2 = sample_times[0];
    ADC1_SMPR1 = sample_times[1];
    ADC1_SQR3 = sequence[0];
    ADC1_SQR2 = sequence[1];
    ADC1_SQR1 = TO_FIELD(ADC1_SQR1_L, inputs - 1u);
    ADC1_CR1 = ADC1_CR1_SCAN;
    ADC1_SR = 0;
    ADC1_CR2 = ADC1_CR2_ADON;
    wait_cycles(3 * (SYSTEM_HZ / 1000000)); /* it takes 3 us to power up */
    ADC1_CR2 = ADC1_CR2_ADON | ADC1_CR2_DMA | ADC1_CR2_DDS | TO_FIELD(ADC1_CR2_EXTSEL, TRIGGER_TIM2_TRGO) |
               TO_FIELD(ADC1_CR2_EXTEN, TRIGGER_RISING);
}

bool adc_start(uint32_t clock_hz, uint32_t rate_hz, uint8_t inputs)
{
    if (clock_hz != SYSTEM_HZ || rate_hz > ADC_HZ / (CONVERSION_CYCLES * inputs + CONVERSION_CYCLES / 2)) {
        return false;
    }
    block_samples = BOARD_ADC_FRAMES * inputs;
    if (!dma_start()) {
        return false;
    }
    scan_configure(inputs);
    TIM2_ARR = (TIMER_HZ + rate_hz / 2) / rate_hz - 1;
    TIM2_CNT = 0;
    TIM2_CR2 = TO_FIELD(TIM2_CR2_MMS, TRGO_ON_UPDATE);
    TIM2_CR1 = TIM2_CR1_CEN;
    return true;
}

/* Runs before every start, so it is also what turns the clocks on. */
void adc_stop(void)
{
    clock_enable(&RCC_AHB1ENR, RCC_AHB1ENR_DMA2EN);
    clock_enable(&RCC_APB1ENR, RCC_APB1ENR_TIM2EN);
    clock_enable(&RCC_APB2ENR, RCC_APB2ENR_ADC1EN);
    interrupt_disable(ADC_DMA_IRQ);
    TIM2_CR1 = 0;
    ADC1_CR2 = 0;
    DMA2_S0CR &= ~DMA2_S0CR_EN;
    wait_for(&DMA2_S0CR, DMA2_S0CR_EN, 0);
}

bool adc_lost_sample(void)
{
    return ADC1_SR & ADC1_SR_OVR;
}

void adc_interrupt(void)
{
    DMA2_LIFCR = STREAM_FLAGS;
    /* This read also makes sure that the flags are clear before the handler returns. */
    adc_block_filled(DMA2_S0NDTR > block_samples ? samples + block_samples : samples);
}
