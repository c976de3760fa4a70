/* The ADC's own divider paces it round the inputs, so they are evenly staggered within a frame.
 * DMA channel 0 fills a block, then channel 1 points it at the other block and restarts it. The core takes
 * no part, so a late interrupt cannot lose a sample or send the DMA past the buffer. */
#include "pico.h"

#define CONVERSION_CYCLES 96u
#define SAMPLE_CHANNEL 0u
#define RESTART_CHANNEL 1u

static uint16_t blocks[2][BOARD_ADC_FRAMES * ADC_INPUTS];

/* Channel 1 reads this as a ring, which must be aligned to its size. */
#define BLOCK_RING_LOG2_BYTES 3
static uint16_t *volatile block_ring[2] __attribute__((aligned(8))) = {blocks[1], blocks[0]};

static void dma_start(uint32_t block_samples)
{
    DMA_CH1_READ_ADDR = (uint32_t)block_ring;
    DMA_CH1_WRITE_ADDR = (uint32_t)&DMA_CH0_AL2_WRITE_ADDR_TRIG;
    DMA_CH1_TRANS_COUNT = 1;
    /* An alias of CTRL that does not start the channel. Chaining to itself means no chaining. */
    DMA_CH1_AL1_CTRL = DMA_CH1_CTRL_TRIG_EN | DMA_CH1_CTRL_TRIG_INCR_READ |
                       TO_FIELD(DMA_CH1_CTRL_TRIG_DATA_SIZE, DMA_CH1_CTRL_TRIG_DATA_SIZE_SIZE_WORD) |
                       TO_FIELD(DMA_CH1_CTRL_TRIG_RING_SIZE, BLOCK_RING_LOG2_BYTES) |
                       TO_FIELD(DMA_CH1_CTRL_TRIG_CHAIN_TO, RESTART_CHANNEL) |
                       TO_FIELD(DMA_CH1_CTRL_TRIG_TREQ_SEL, DMA_CH1_CTRL_TRIG_TREQ_SEL_PERMANENT);

    DMA_INTE0 = 1u << SAMPLE_CHANNEL;
    DMA_CH0_READ_ADDR = (uint32_t)&ADC_FIFO;
    DMA_CH0_WRITE_ADDR = (uint32_t)blocks[0];
    DMA_CH0_TRANS_COUNT = block_samples;
    DMA_CH0_CTRL_TRIG = DMA_CH0_CTRL_TRIG_EN | DMA_CH0_CTRL_TRIG_INCR_WRITE |
                        TO_FIELD(DMA_CH0_CTRL_TRIG_DATA_SIZE, DMA_CH0_CTRL_TRIG_DATA_SIZE_SIZE_HALFWORD) |
                        TO_FIELD(DMA_CH0_CTRL_TRIG_CHAIN_TO, RESTART_CHANNEL) |
                        TO_FIELD(DMA_CH0_CTRL_TRIG_TREQ_SEL, DMA_CH0_CTRL_TRIG_TREQ_SEL_ADC);
    interrupt_enable(ADC_DMA_IRQ);
}

bool adc_start(uint32_t clock_hz, uint32_t rate_hz, uint8_t inputs)
{
    uint32_t conversions_hz = rate_hz * inputs;
    uint32_t cycles = ADC_CLOCK_HZ / conversions_hz;
    uint32_t fraction_256ths = (ADC_CLOCK_HZ % conversions_hz * 256 + conversions_hz / 2) / conversions_hz;
    bool in_range = cycles > CONVERSION_CYCLES && cycles <= ADC_DIV_INT / LOWEST_BIT(ADC_DIV_INT);
    if (clock_hz != SYSTEM_HZ || !in_range || !peripherals_restart(RESETS_RESET_ADC | RESETS_RESET_DMA)) {
        return false;
    }
    ADC_CS = ADC_CS_EN;
    if (!wait_for(&ADC_CS, ADC_CS_READY, ADC_CS_READY)) {
        return false;
    }
    ADC_DIV = TO_FIELD(ADC_DIV_INT, cycles - 1) + TO_FIELD(ADC_DIV_FRAC, fraction_256ths);
    ADC_FCS = ADC_FCS_EN | ADC_FCS_DREQ_EN | TO_FIELD(ADC_FCS_THRESH, 1);
    dma_start(BOARD_ADC_FRAMES * inputs);
    ADC_CS = ADC_CS_EN | ADC_CS_START_MANY | TO_FIELD(ADC_CS_RROBIN, (1u << inputs) - 1);
    return true;
}

/* Stopping the ADC first leaves the DMA with no transfer in flight when it is reset. */
void adc_stop(void)
{
    if (RESETS_RESET_DONE & RESETS_RESET_ADC) {
        ADC_CS = ADC_CS_EN;
        wait_cycles(2 * CONVERSION_CYCLES * (SYSTEM_HZ / ADC_CLOCK_HZ));
    }
    interrupt_disable(ADC_DMA_IRQ);
    RESETS_RESET |= RESETS_RESET_ADC | RESETS_RESET_DMA;
}

bool adc_lost_sample(void)
{
    return ADC_FCS & ADC_FCS_OVER;
}

void adc_interrupt(void)
{
    DMA_INTS0 = 1u << SAMPLE_CHANNEL;
    /* Channel 1 takes a few cycles, and entering this handler takes 15, so the next block has begun. */
    adc_block_filled(DMA_CH0_WRITE_ADDR >= (uint32_t)blocks[1] ? blocks[0] : blocks[1]);
}
