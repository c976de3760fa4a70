/* Pins float during reset, so each output needs an external pull-down. */
#include "stm32f4.h"

#define BIT(pin) (1u << (pin))
#define OUTPUTS (BIT(PIN_TRIP) | BIT(PIN_ALARM) | BIT(PIN_HEALTHY))

enum { MODE_INPUT, MODE_OUTPUT, MODE_ALTERNATE, MODE_ANALOG };
enum { PULL_NONE, PULL_UP, PULL_DOWN };
#define ALTERNATE_USART2 7u

/* Every port has the same registers, with two bits for each pin. */
static void pin_configure(volatile uint32_t *port, unsigned pin, uint32_t mode, uint32_t pull)
{
    uint32_t field = FIELD(2 * pin, 2);
    SET_FIELD(port[&GPIOA_PUPDR - &GPIOA_MODER], field, pull);
    SET_FIELD(*port, field, mode);
}

/* ADC channels 0 to 7 are PA0 to PA7, 8 and 9 are PB0 and PB1, and 10 to 15 are PC0 to PC5. */
static void analog_pin_configure(unsigned channel)
{
    if (channel < 8) {
        pin_configure(&GPIOA_MODER, channel, MODE_ANALOG, PULL_NONE);
    } else if (channel < 10) {
        pin_configure(&GPIOB_MODER, channel - 8, MODE_ANALOG, PULL_NONE);
    } else {
        pin_configure(&GPIOC_MODER, channel - 10, MODE_ANALOG, PULL_NONE);
    }
}

void pins_start(void)
{
    static const uint8_t channels[ADC_INPUTS] = ADC_CHANNELS;
    clock_enable(&RCC_AHB1ENR, RCC_AHB1ENR_GPIOAEN | RCC_AHB1ENR_GPIOBEN | RCC_AHB1ENR_GPIOCEN);
    board_set_outputs(false, false, false);
    pin_configure(&GPIOB_MODER, PIN_TRIP, MODE_OUTPUT, PULL_NONE);
    pin_configure(&GPIOB_MODER, PIN_ALARM, MODE_OUTPUT, PULL_NONE);
    pin_configure(&GPIOB_MODER, PIN_HEALTHY, MODE_OUTPUT, PULL_NONE);
    pin_configure(&GPIOB_MODER, PIN_BLOCK, MODE_INPUT, PULL_DOWN);
    pin_configure(&GPIOB_MODER, PIN_RESET, MODE_INPUT, PULL_DOWN);

    SET_FIELD(GPIOA_AFRL, GPIOA_AFRL_AFRL2, ALTERNATE_USART2);
    SET_FIELD(GPIOA_AFRL, GPIOA_AFRL_AFRL3, ALTERNATE_USART2);
    pin_configure(&GPIOA_MODER, PIN_TX, MODE_ALTERNATE, PULL_UP);
    pin_configure(&GPIOA_MODER, PIN_RX, MODE_ALTERNATE, PULL_UP);

    for (size_t input = 0; input < ADC_INPUTS; input++) {
        analog_pin_configure(channels[input]);
    }
}

void board_set_outputs(bool trip, bool alarm, bool healthy)
{
    uint32_t high =
        (trip ? BIT(PIN_TRIP) : 0) | (alarm ? BIT(PIN_ALARM) : 0) | (healthy ? BIT(PIN_HEALTHY) : 0);
    GPIOB_BSRR = TO_FIELD(GPIOB_BSRR_BS, high) | TO_FIELD(GPIOB_BSRR_BR, OUTPUTS & ~high);
}

uint8_t board_inputs(void)
{
    uint32_t levels = GPIOB_IDR;
    return (levels & BIT(PIN_BLOCK) ? BOARD_INPUT_BLOCK : 0) |
           (levels & BIT(PIN_RESET) ? BOARD_INPUT_RESET : 0);
}
