/* Every pad has its pull-down on from reset, so the outputs are low before this code runs. */
#include "pico.h"

#define BIT(pin) (1u << (pin))
#define OUTPUTS (BIT(PIN_TRIP) | BIT(PIN_ALARM) | BIT(PIN_HEALTHY) | BIT(PIN_LED))

#define PAD_DIGITAL \
    (PADS_BANK0_GPIO0_IE | PADS_BANK0_GPIO0_SCHMITT | \
     TO_FIELD(PADS_BANK0_GPIO0_DRIVE, PADS_BANK0_GPIO0_DRIVE_4MA))

static void pin_connect(unsigned pin, uint32_t function, uint32_t pad)
{
    (&PADS_BANK0_GPIO0)[pin] = pad;
    (&IO_BANK0_GPIO0_CTRL)[pin * (&IO_BANK0_GPIO1_CTRL - &IO_BANK0_GPIO0_CTRL)] = function;
}

void pins_start(void)
{
    static const uint8_t software_pins[] = {PIN_TRIP,  PIN_ALARM, PIN_HEALTHY,      PIN_LED,
                                            PIN_BLOCK, PIN_RESET, PIN_REGULATOR_PWM};
    peripherals_restart(RESETS_RESET_IO_BANK0 | RESETS_RESET_PADS_BANK0);
    /* Holding the regulator in PWM mode cuts the supply ripple that reaches the ADC. */
    SIO_GPIO_OUT = BIT(PIN_REGULATOR_PWM);
    SIO_GPIO_OE = OUTPUTS | BIT(PIN_REGULATOR_PWM);
    for (size_t i = 0; i < sizeof software_pins; i++) {
        pin_connect(software_pins[i], IO_BANK0_GPIO0_CTRL_FUNCSEL_SIO_0, PAD_DIGITAL | PADS_BANK0_GPIO0_PDE);
    }
    pin_connect(PIN_TX, IO_BANK0_GPIO0_CTRL_FUNCSEL_UART0_TX, PAD_DIGITAL | PADS_BANK0_GPIO0_PUE);
    pin_connect(PIN_RX, IO_BANK0_GPIO1_CTRL_FUNCSEL_UART0_RX, PAD_DIGITAL | PADS_BANK0_GPIO0_PUE);
    /* No pull and no digital input on the analog pins (erratum RP2040-E6). */
    for (unsigned input = 0; input < ADC_INPUTS; input++) {
        pin_connect(PIN_ADC0 + input, IO_BANK0_GPIO0_CTRL_FUNCSEL_NULL, PADS_BANK0_GPIO0_OD);
    }
}

void board_set_outputs(bool trip, bool alarm, bool healthy)
{
    SIO_GPIO_OUT = BIT(PIN_REGULATOR_PWM) | (trip ? BIT(PIN_TRIP) : 0) | (alarm ? BIT(PIN_ALARM) : 0) |
                   (healthy ? BIT(PIN_HEALTHY) | BIT(PIN_LED) : 0);
}

uint8_t board_inputs(void)
{
    uint32_t levels = SIO_GPIO_IN;
    return (levels & BIT(PIN_BLOCK) ? BOARD_INPUT_BLOCK : 0) |
           (levels & BIT(PIN_RESET) ? BOARD_INPUT_RESET : 0);
}
