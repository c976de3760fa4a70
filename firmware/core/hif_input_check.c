#include "hif_input_check.h"

#define ALARM_CYCLES 20 /* longer than a broken conductor takes to reach the ground and conduct */
#define DOUBT_CYCLES 120

void hif_input_check_update(hif_input_check *element, const hif_meter *meter, const hif_settings *settings,
                            int32_t noise, hif_decision *decision)
{
    const hif_polar *fundamental = meter->fundamental;
    const int32_t heaviest = hif_max3(fundamental[0].size, fundamental[1].size, fundamental[2].size);
    element->silent = 0;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        /* With no current anywhere the feeder is merely off, unless the input sits far from zero. */
        const bool expected = heaviest > settings->least_load ||
                              hif_abs(meter->spectrum[phase].harmonic[0].re) > HIF_FULL_SCALE / 8;
        const bool silent =
            expected && fundamental[phase].size < hif_min(4 * noise, settings->least_load >> 2);
        element->silent |= (uint8_t)(silent << phase);
        element->silent_cycles[phase] =
            hif_clamp(element->silent_cycles[phase] + (silent ? 1 : -2), 0, ALARM_CYCLES);
        if (element->silent_cycles[phase] == 0) {
            element->alarmed &= (uint8_t) ~(1 << phase);
        }
        hif_raise(&element->alarmed, element->silent_cycles[phase] == ALARM_CYCLES, phase, decision,
                  HIF_ELEMENT_INPUT_CHECK, HIF_KIND_INPUT_FAULT, HIF_LEVEL_ALARM);
    }
    element->doubt_cycles =
        element->silent | element->alarmed ? DOUBT_CYCLES : hif_max(element->doubt_cycles - 1, 0);
}
