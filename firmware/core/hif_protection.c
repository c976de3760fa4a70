#include "hif_protection.h"

#define ANNOUNCING_STEPS 6

/* Reports the class of an episode that no element speaks for, such as a capacitor being switched. */
static void announce(hif_supervisor *protection, const hif_extractor *feeder, const hif_settings *settings,
                     const hif_verdict *verdict, hif_decision *decision)
{
    const hif_change *change = &feeder->change;
    const bool explained = protection->fault.phases || feeder->load.cold;
    protection->announced = change->age > 1 && (protection->announced || explained);
    if (protection->announced || change->age < ANNOUNCING_STEPS ||
        verdict->lead_steps < ANNOUNCING_STEPS / 2 || verdict->leader == HIF_CLASS_QUIET ||
        verdict->leader == HIF_CLASS_HIF || verdict->leader == HIF_CLASS_INTERMITTENT) {
        return;
    }
    int32_t sizes[HIF_PHASES];
    unsigned phases = 0;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        sizes[phase] = hif_size(change->signal[phase].onset);
    }
    const int lead = hif_largest(sizes);
    if (sizes[lead] < hif_max(settings->least_load >> 1, hif_size(change->signal[lead].before) >> 4)) {
        return; /* household appliances would fill the log */
    }
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        phases |= (unsigned)(sizes[phase] > sizes[lead] >> 1) << phase;
    }
    protection->announced = hif_report(decision, HIF_ELEMENT_CLASSIFIER,
                                       HIF_KIND_FIRST_CLASS + verdict->leader, HIF_LEVEL_INFO, phases);
}

static void supervise_cycle(hif_supervisor *protection, hif_extractor *feeder, const hif_settings *settings,
                            const hif_verdict *verdict, hif_latch *latch, hif_decision *decision)
{
    const hif_meter *meter = &feeder->meter;
    const hif_input_check *inputs = &protection->inputs;
    hif_input_check_update(&protection->inputs, meter, settings, feeder->change.usual.flicker >> 3, decision);
    const hif_arcing_context context = {
        protection->fault.phases, (unsigned)(inputs->silent | inputs->alarmed), inputs->doubt_cycles == 0};
    hif_pulses_update(&protection->pulses, meter, &feeder->sampler, settings,
                      context.faulted ? 7 : context.dead, decision);
    hif_arcing_update(&protection->arcing, meter, &feeder->change, settings, &context, latch, decision);
    feeder->change.held = protection->arcing.picked_up;
    if (HIF_HAS_CLASSIFIER) {
        announce(protection, feeder, settings, verdict, decision);
    }

    decision->residual = (uint32_t)hif_rms_of_peak(hif_size(meter->spectrum[HIF_RESIDUAL].harmonic[1]));
    decision->third = (uint32_t)hif_rms_of_peak(hif_size(meter->spectrum[HIF_RESIDUAL].harmonic[3]));
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        decision->percent[phase] =
            (uint8_t)hif_max(100 * protection->arcing.phase[phase].evidence / settings->arc_alarm,
                             100 * protection->pulses.count[phase] / settings->pulse_count);
    }
}

void hif_supervise(hif_supervisor *protection, hif_extractor *feeder, const hif_settings *settings,
                   const hif_verdict *verdict, hif_latch *latch, hif_decision *decision)
{
    const hif_meter *meter = &feeder->meter;
    hif_fault_type *fault = &protection->fault;
    if (meter->halves > 1) {
        hif_fault_type_update(fault, meter, &feeder->sampler, settings, feeder->load.cold, decision);
        hif_overcurrent_update(&protection->overcurrent, meter, &feeder->currents, &feeder->load, settings,
                               fault, latch, decision);
    }
    if (meter->cycle_ended) {
        supervise_cycle(protection, feeder, settings, verdict, latch, decision);
    }

    const bool alarm = protection->arcing.alarmed || protection->pulses.alarmed;
    decision->outputs =
        (uint8_t)((alarm ? HIF_OUTPUT_ALARM : 0) | (protection->inputs.alarmed ? 0 : HIF_OUTPUT_HEALTHY));
    decision->period = (uint32_t)meter->period;
    for (int phase = 0; phase < HIF_PHASES; phase++) {
        decision->current[phase] = (uint32_t)hif_rms_of_peak(meter->fundamental[phase].size);
    }
}
