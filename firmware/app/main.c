/* The main loop. Every pass protects first, then does a bounded amount of work for the serial link. */
#include "app_config.h"
#include "board.h"
#include "event_log.h"
#include "link.h"
#include "outputs.h"
#include "recorder.h"
#include "self_test.h"
#include "service.h"
#include "test_mode.h"
#include "uptime.h"

static hif_relay relay;
static const board_info *board;

static void send_identity(void)
{
    identity_reply identity = {
        .clock_hz = board->clock_hz,
        .faults = (uint16_t)service_report()->faults,
        .watchdog_reset = board->watchdog_reset,
        .channels = HIF_CHANNELS,
        .wired_channels = APP_WIRED_CHANNELS,
        .settings_bytes = sizeof(hif_settings),
        .decision_bytes = sizeof(hif_decision),
        .coded_bytes = CODED_BYTES,
        .window_bytes = BOARD_RX_BYTES,
    };
    for (size_t at = 0; at < sizeof identity.model_hash; at++)
        identity.model_hash[at] = hif_model_hash[at];
    for (size_t at = 0; at < sizeof identity.board && board->name[at]; at++)
        identity.board[at] = board->name[at];
    link_reply(REPLY_IDENTITY, &identity, sizeof identity, &hif_default_settings, sizeof(hif_settings));
}

static void send_status(void)
{
    const service_state *service = service_report();
    status_reply status = {
        .uptime_ms = uptime_ms(),
        .adc_overruns = board_adc_overruns(),
        .serial_overruns = board_serial_overruns(),
        .damaged_packets = link_damaged_packets(),
        .worst_block_cycles = service->worst_block_cycles,
        .events_logged = event_log_count(),
        .record_id = recorder_held_id(),
        .faults = service->faults,
        .outputs = (uint16_t)outputs_get(),
        .testing = test_mode_active(),
    };
    link_reply(REPLY_STATUS, &status, sizeof status, &service->latest, sizeof service->latest);
}

static void answer(const request *asked, size_t bytes)
{
    uint8_t kind = asked->header.kind;
    if (kind == REQUEST_IDENTIFY) {
        send_identity();
    } else if (kind == REQUEST_STATUS) {
        send_status();
    } else if (kind == REQUEST_EVENT && bytes == sizeof asked->body.number) {
        event_log_send(asked->body.number);
    } else if (kind == REQUEST_RECORD && bytes == sizeof asked->body.record) {
        recorder_send(&asked->body.record);
    } else if (kind == REQUEST_RELEASE_RECORD && bytes == sizeof asked->body.number) {
        recorder_release(asked->body.number);
        link_done();
    } else if (kind == REQUEST_BEGIN_TEST && bytes == sizeof asked->body.begin) {
        test_mode_begin(&relay, &asked->body.begin);
    } else if (kind == REQUEST_SAMPLES && bytes >= sizeof(samples_request)) {
        size_t coded_bytes = bytes - sizeof(samples_request);
        test_mode_feed(&relay, &asked->body.stream.samples, asked->body.stream.coded, coded_bytes);
    } else if (kind == REQUEST_RESEND && bytes == sizeof asked->body.resend) {
        test_mode_resend(&asked->body.resend);
    } else if (kind == REQUEST_END_TEST) {
        test_mode_end();
        link_done();
    } else if (kind == REQUEST_HANG && bytes == sizeof asked->body.number) {
        test_mode_hang(asked->body.number);
    } else {
        link_refuse(REFUSED_MALFORMED);
    }
}

int main(void)
{
    board = board_init();
    uptime_start(board->clock_hz);
    service_start(&relay, board, self_test_passes(&relay));
    for (;;) {
        board_feed_watchdog();
        if (test_mode_active())
            test_mode_poll();
        else
            service_poll();

        size_t bytes;
        const request *asked = link_poll(&bytes);
        if (asked)
            answer(asked, bytes);
        else
            board_idle();
    }
}
