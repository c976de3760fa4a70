"""Corners of the application that tests through the serial link cannot time or see."""

import json

import pytest

from hifrelay.codegen.compiler import run_tool
from hifrelay.hil.firmware import application_sources
from tests.hil.rig import compile_program, rule_model

# Prints the frames and the trigger of the held record, for each gap from a pickup to a trip.
RECORDER = r"""
#include <stdio.h>
#include "app_config.h"
#include "board.h"
#include "link.h"
#include "recorder.h"
#include "uptime.h"

uint64_t uptime_ms(void) { return 0; }
void link_refuse(uint32_t reason) { printf("refused %u\n", (unsigned)reason); }
void link_reply(uint8_t kind, const void *head, size_t head_bytes, const void *tail, size_t tail_bytes)
{
    const record_reply *reply = head;
    printf("[%u, %u]\n", (unsigned)reply->frames, (unsigned)reply->trigger_frame);
    (void)kind, (void)head_bytes, (void)tail, (void)tail_bytes;
}

static void add_blocks_then(int blocks, uint8_t level)
{
    static const int16_t frames[BOARD_ADC_FRAMES * APP_ADC_CHANNELS];
    const hif_decision decision = {.event_count = 1, .events = {{.level = level}}};
    while (blocks--) recorder_add(frames);
    recorder_trigger(&decision, BOARD_ADC_FRAMES / 2);
}

int main(void)
{
    for (int gap = 1; gap <= 24; gap++) {
        add_blocks_then(100, HIF_LEVEL_PICKUP);
        add_blocks_then(gap, HIF_LEVEL_TRIP);
        add_blocks_then(100, HIF_LEVEL_INFO);
        const record_request asked = {recorder_held_id(), 0};
        recorder_send(&asked);
        recorder_release(asked.id);
    }
    return 0;
}
"""

# Prints what a request for a test makes the application do.
TEST_MODE = r"""
#include <stdio.h>
#include <string.h>
#include "board.h"
#include "link.h"
#include "recorder.h"
#include "service.h"
#include "test_mode.h"
#include "uptime.h"

void service_suspend(void) { puts("suspend"); }
void service_resume(void) { puts("resume"); }
void link_refuse(uint32_t reason) { puts(reason == REFUSED_SETTINGS ? "refuse" : "?"); }
void link_reply(uint8_t kind, const void *head, size_t head_bytes, const void *tail, size_t tail_bytes)
{
    puts("reply");
    (void)kind, (void)head, (void)head_bytes, (void)tail, (void)tail_bytes;
}
void link_done(void) {}
void board_feed_watchdog(void) {}
void board_set_outputs(bool trip, bool alarm, bool healthy) { (void)trip, (void)alarm, (void)healthy; }
uint32_t board_cycles(void) { return 0; }
uint64_t uptime_ms(void) { return 0; }
unsigned service_held_outputs(void) { return 0; }
void *recorder_idle_memory(void) { return NULL; }

int main(void)
{
    static hif_relay relay;
    static begin_request begin;
    memcpy(begin.model_hash, hif_model_hash, sizeof begin.model_hash);
    test_mode_begin(&relay, &begin);
    begin.settings = hif_default_settings;
    test_mode_begin(&relay, &begin);
    return 0;
}
"""


@pytest.fixture
def output_of(tmp_path):
    def run(main, *prefixes):
        """The lines that `main` prints, linked with the C files whose names start so."""
        sources = application_sources(rule_model(), "pico")
        kept = {
            name: text for name, text in sources.items() if name.endswith(".h") or name.startswith(prefixes)
        }
        return run_tool([str(compile_program(kept | {"main.c": main}, tmp_path))], tmp_path).splitlines()

    return run


def test_the_trigger_lies_in_its_record_whenever_a_second_event_comes(output_of):
    records = [json.loads(line) for line in output_of(RECORDER, "recorder")]
    assert len(records) == 24
    assert all(trigger < frames for frames, trigger in records)


def test_a_test_with_bad_settings_does_not_interrupt_protection(output_of):
    lines = output_of(TEST_MODE, "test_mode", "playback", "sample_coding", "outputs", "hif_")
    assert lines == ["refuse", "suspend", "reply"]
