#include "hif_overcurrent.h"

#define TRIP_TRAVEL ((uint64_t)1 << 36)
#define CURVE_STEP (HIF_OCTAVE / HIF_CURVE_STEPS_PER_OCTAVE)

static uint64_t curve_travel(const hif_settings *settings, int32_t current, int32_t pickup, int32_t frames)
{
    const int32_t octaves =
        hif_clamp(hif_log2(current) - hif_log2(pickup), 0, (HIF_CURVE_POINTS - 1) * CURVE_STEP - 1);
    const int32_t *point = &settings->curve[octaves / CURVE_STEP];
    const int32_t per_octave =
        point[0] + hif_mul_q30(point[1] - point[0], octaves % CURVE_STEP * ((1 << 30) / CURVE_STEP));
    return (uint64_t)per_octave * (uint32_t)(octaves * frames) / HIF_OCTAVE;
}

void hif_overcurrent_update(hif_overcurrent *element, const hif_meter *meter, const hif_currents *currents,
                            const hif_load *load, const hif_settings *settings, const hif_fault_type *fault,
                            hif_latch *latch, hif_decision *decision)
{
    const int32_t frames = (meter->period + (1 << 16)) >> 17;
    unsigned instant = 0, inverse = 0, timed_out = 0;
    bool inrush = false;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        const int32_t current = currents->size[phase];
        instant |= (unsigned)(current >= load->instant_pickup) << phase;
        if (current > load->inverse_pickup) {
            const uint64_t travel = curve_travel(settings, current, load->inverse_pickup, frames);
            element->travel[phase] += element->travel[phase] < TRIP_TRAVEL ? travel : 0;
            inverse |= 1u << phase;
            /* One step ahead makes up for the time that the window takes to fill. */
            timed_out |= (unsigned)(element->travel[phase] + travel >= TRIP_TRAVEL) << phase;
        } else if (current < load->inverse_pickup - (load->inverse_pickup >> 4)) {
            element->travel[phase] = 0;
        }
        if ((instant | inverse) >> phase & 1 && settings->inrush_ratio) {
            inrush |= hif_size(meter->spectrum[phase].harmonic[2]) >
                      hif_mul_q15(meter->fundamental[phase].size, settings->inrush_ratio * 128);
        }
    }

    element->instant_frames =
        instant ? hif_min(element->instant_frames, settings->instant_delay) + frames : 0;
    if (!(instant | inverse)) {
        element->reported &= element->travel[0] || element->travel[1] || element->travel[2];
        return;
    }
    /* Cold load cannot be told from a fault until it is steady. */
    const bool undecided = load->cold && !load->steady && !instant;
    if (undecided || (inrush && !currents->heavily_clipped)) {
        return;
    }
    if (!element->reported) {
        element->reported =
            hif_report(decision, inverse ? HIF_ELEMENT_INVERSE_TIME : HIF_ELEMENT_INSTANTANEOUS,
                       HIF_KIND_OVERCURRENT, HIF_LEVEL_PICKUP, instant | inverse);
    }
    const int kind = fault->phases ? fault->kind : HIF_KIND_OVERCURRENT;
    if (element->instant_frames > settings->instant_delay) {
        hif_trip(latch, decision, HIF_ELEMENT_INSTANTANEOUS, kind,
                 fault->phases ? fault->phases : instant | inverse);
    } else if (timed_out) {
        hif_trip(latch, decision, HIF_ELEMENT_INVERSE_TIME, kind, fault->phases ? fault->phases : inverse);
    }
}
