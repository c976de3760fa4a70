#include "self_test.h"

#include "board.h"
#include "crc32.h"
#include "golden_vectors.h"
#include "playback.h"

bool self_test_passes(hif_relay *relay)
{
    uint32_t crc = 0, cycles = 0;
    if (!hif_init(relay, &hif_default_settings))
        return false;
    for (size_t index = 0; index < sizeof golden_segments / sizeof *golden_segments; index++) {
        const golden_segment *segment = &golden_segments[index];
        for (unsigned pass = 0; pass < segment->repeats; pass++) {
            playback_restart();
            playback_load(segment->coded, segment->bytes, segment->frames);
            for (const hif_decision *decision; (decision = playback_next(relay, &cycles));) {
                crc = crc32_extend(crc, decision, sizeof *decision);
                board_feed_watchdog();
            }
        }
    }
    return crc == GOLDEN_DECISIONS_CRC;
}
