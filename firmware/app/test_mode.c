#include "test_mode.h"

#include "app_config.h"
#include "board.h"
#include "link.h"
#include "outputs.h"
#include "playback.h"
#include "recorder.h"
#include "service.h"
#include "uptime.h"

/* Recent decisions, kept in case the line loses them. */
#define HISTORY_DECISIONS (1u + 3072u / sizeof(hif_decision))
typedef struct __attribute__((may_alias)) {
    uint32_t cycles;
    hif_decision decision;
} kept_decision;
typedef char history_fits[HISTORY_DECISIONS * sizeof(kept_decision) <= RECORDER_IDLE_BYTES ? 1 : -1];

static kept_decision *kept(uint32_t number)
{
    return (kept_decision *)recorder_idle_memory() + number % HISTORY_DECISIONS;
}

static struct {
    bool active;
    bool drives_outputs;
    uint32_t run;
    uint32_t cycles;
    uint64_t heard_ms;
    progress_reply progress;
} test;

bool test_mode_active(void)
{
    return test.active;
}

void test_mode_end(void)
{
    if (test.active)
        service_resume();
    test.active = false;
}

void test_mode_poll(void)
{
    if (uptime_ms() - test.heard_ms > APP_TEST_TIMEOUT_MS)
        test_mode_end();
}

/* Only requests of the current run keep test mode alive. */
static bool admit(uint32_t run)
{
    if (!test.active || run != test.run) {
        link_refuse(REFUSED_NOT_TESTING);
        return false;
    }
    test.heard_ms = uptime_ms();
    return true;
}

static void send_progress(void)
{
    link_reply(REPLY_PROGRESS, &test.progress, sizeof test.progress, NULL, 0);
}

static void send_decision(uint32_t number)
{
    const kept_decision *slot = kept(number);
    decision_reply head = {test.run, number, slot->cycles};
    link_reply(REPLY_DECISION, &head, sizeof head, &slot->decision, sizeof(hif_decision));
}

static bool is_our_model(const uint8_t *hash)
{
    for (size_t at = 0; at < sizeof hif_model_hash; at++)
        if (hash[at] != hif_model_hash[at])
            return false;
    return true;
}

void test_mode_begin(hif_relay *relay, const begin_request *begin)
{
    if (!is_our_model(begin->model_hash)) {
        link_refuse(REFUSED_MODEL);
        return;
    }
    if (!hif_settings_valid(&begin->settings)) {
        link_refuse(REFUSED_SETTINGS);
        return;
    }
    /* A repeat of the request must not restart the run. */
    if (!test.active || begin->run != test.run) {
        if (!test.active)
            service_suspend();
        test.active = true;
        hif_init(relay, &begin->settings);
        test.drives_outputs = begin->flags & TEST_DRIVES_OUTPUTS;
        test.run = begin->run;
        test.cycles = test.progress.frames = test.progress.decisions = 0;
        outputs_set(test.drives_outputs ? 0 : service_held_outputs());
        playback_restart();
    }
    test.heard_ms = uptime_ms();
    send_progress();
}

void test_mode_feed(hif_relay *relay, const samples_request *samples, const uint8_t *coded, size_t bytes)
{
    if (!admit(samples->run))
        return;
    /* After a gap or a repeat, the unchanged progress tells the host where to go on from. */
    if (samples->first_frame == test.progress.frames) {
        playback_load(coded, bytes, samples->frames);
        for (const hif_decision *decision; (decision = playback_next(relay, &test.cycles));) {
            kept_decision *slot = kept(test.progress.decisions);
            slot->decision = *decision;
            slot->cycles = test.cycles;
            test.cycles = 0;
            if (test.drives_outputs)
                outputs_set(decision->outputs & (HIF_OUTPUT_TRIP | HIF_OUTPUT_ALARM));
            send_decision(test.progress.decisions++);
            board_feed_watchdog();
        }
        if (!playback_complete()) {
            test_mode_end();
            link_refuse(REFUSED_MALFORMED);
            return;
        }
        test.progress.frames += samples->frames;
    }
    send_progress();
}

void test_mode_resend(const resend_request *resend)
{
    if (!admit(resend->run))
        return;
    if (test.progress.decisions - resend->first_decision > HISTORY_DECISIONS) {
        link_refuse(REFUSED_GONE);
        return;
    }
    for (uint32_t number = resend->first_decision; number != test.progress.decisions; number++)
        send_decision(number);
    send_progress();
}

void test_mode_hang(uint32_t run)
{
    if (!admit(run))
        return;
    link_done();
    for (;;)
        (void)board_cycles();
}
