#include "service.h"

#include "adc_input.h"
#include "app_config.h"
#include "event_log.h"
#include "outputs.h"
#include "recorder.h"
#include "uptime.h"

#define STALL_MS 100u
#define OVERRUN_SHOWN_MS 1000u

static const uint8_t input_of_channel[APP_ADC_CHANNELS] = APP_INPUT_OF_CHANNEL;

static hif_relay *relay;
static service_state state;
static bool protecting;
static unsigned held_outputs;
static uint64_t block_ms, overrun_until_ms;
static uint32_t overruns_seen;
static uint8_t pins_before, pins_settled;
static adc_bias biases[APP_ADC_CHANNELS];
static int16_t frames[BOARD_ADC_FRAMES * APP_ADC_CHANNELS]; /* unwired channels stay zero */

const service_state *service_report(void)
{
    return &state;
}

unsigned service_held_outputs(void)
{
    return held_outputs;
}

static void set_fault(uint32_t fault, bool present)
{
    state.faults = present ? state.faults | fault : state.faults & ~fault;
}

static void drive_outputs(void)
{
    unsigned outputs = state.latest.outputs | held_outputs;
    outputs_set(state.faults ? outputs & ~(unsigned)HIF_OUTPUT_HEALTHY : outputs);
}

void service_start(hif_relay *shared_relay, const board_info *board, bool self_test_passed)
{
    relay = shared_relay;
    set_fault(FAULT_SELF_TEST, !self_test_passed);
    set_fault(FAULT_CLOCK, !board->clock_ok);
    set_fault(FAULT_INPUTS, APP_ADC_INPUTS == 0);
    service_resume();
}

void service_suspend(void)
{
    board_adc_stop();
    recorder_restart();
    held_outputs |= state.latest.outputs & HIF_OUTPUT_TRIP;
    state.latest.outputs = 0;
}

void service_resume(void)
{
    hif_init(relay, &hif_default_settings);
    bool fit = !(state.faults & (FAULT_SELF_TEST | FAULT_INPUTS));
    protecting = fit && board_adc_start(HIF_RATE_HZ, APP_ADC_INPUTS);
    set_fault(FAULT_ADC_STALLED, fit && !protecting);
    block_ms = uptime_ms();
    overruns_seen = board_adc_overruns();
    drive_outputs();
}

/* A pin counts once it reads the same on two blocks running. Reset acts on its rising edge alone, so that a
 * stuck button cannot hold protection off. */
static void read_input_pins(void)
{
    uint8_t pins = board_inputs();
    if (pins == pins_before) {
        if (pins & ~pins_settled & BOARD_INPUT_RESET) {
            hif_reset(relay);
            held_outputs = 0;
        }
        pins_settled = pins;
    }
    pins_before = pins;
    hif_block(relay, pins_settled & BOARD_INPUT_BLOCK);
}

static void protect(const uint16_t *codes)
{
    for (unsigned channel = 0; channel < APP_ADC_CHANNELS; channel++)
        if (APP_WIRED_CHANNELS >> channel & 1u)
            adc_convert(&biases[channel], codes + input_of_channel[channel], frames + channel);
    recorder_add(frames);
    read_input_pins();
    for (size_t used = 0; used < BOARD_ADC_FRAMES;) {
        const hif_decision *decision;
        used += hif_step(relay, frames + used * APP_ADC_CHANNELS, BOARD_ADC_FRAMES - used, &decision);
        if (!decision)
            continue;
        state.latest = *decision;
        drive_outputs();
        if (decision->event_count) {
            event_log_add(decision);
            recorder_trigger(decision, BOARD_ADC_FRAMES - used);
        }
    }
}

void service_poll(void)
{
    uint64_t now_ms = uptime_ms();
    if (!protecting)
        return;
    const uint16_t *codes = board_adc_take();
    if (codes) {
        uint32_t started = board_cycles();
        protect(codes);
        uint32_t cycles = board_cycles() - started;
        if (cycles > state.worst_block_cycles)
            state.worst_block_cycles = cycles;
        block_ms = now_ms;
    }

    uint32_t faults_before = state.faults, overruns = board_adc_overruns();
    if (overruns != overruns_seen) {
        overruns_seen = overruns;
        overrun_until_ms = now_ms + OVERRUN_SHOWN_MS;
    }
    set_fault(FAULT_ADC_OVERRUN, now_ms < overrun_until_ms);
    set_fault(FAULT_ADC_STALLED, now_ms - block_ms > STALL_MS);
    if (state.faults != faults_before)
        drive_outputs();
}
