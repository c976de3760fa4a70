/* Feeds the two parsers from exact heap blocks, so that ASan sees a step of one byte past any of them. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "framing.h"
#include "sample_coding.h"

static size_t below(size_t limit)
{
    return (size_t)rand() % limit;
}

static uint8_t *random_bytes(size_t count)
{
    static const uint8_t special[] = {0xC0, 0xDB, 0xDC, 0xDD, 0x00, 0x01, 0x0F, 0xFF};
    uint8_t *bytes = malloc(count);
    for (size_t at = 0; at < count; at++)
        bytes[at] = below(2) ? special[below(sizeof special)] : (uint8_t)below(256);
    return bytes;
}

/* After any noise, a packet that fits arrives intact, and one that does not is dropped. */
static void fuzz_framing(void)
{
    size_t noise_bytes = below(100), packet_bytes = 1 + below(40), capacity = 1 + below(60), length = 0;
    uint8_t *noise = random_bytes(noise_bytes), *packet = random_bytes(packet_bytes);
    framing_reader reader = {.packet = malloc(capacity), .capacity = capacity};
    framing_writer writer = {.wire = malloc(FRAMING_WIRE_BYTES(packet_bytes))};
    framing_begin(&writer);
    framing_append(&writer, packet, packet_bytes);
    framing_finish(&writer);
    for (size_t at = 0; at < noise_bytes; at++)
        assert(framing_read(&reader, noise[at]) == 0);
    for (size_t at = 0; at < writer.length; at++)
        length = framing_read(&reader, writer.wire[at]);
    assert(length == (packet_bytes + FRAMING_CRC_BYTES <= capacity ? packet_bytes : 0));
    assert(memcmp(reader.packet, packet, length) == 0);
    free(noise), free(packet), free(reader.packet), free(writer.wire);
}

static bool fuzz_samples(void)
{
    size_t channels = 1 + below(8), count = 1 + below(32), bytes = below(200);
    uint8_t *coded = random_bytes(bytes);
    sample_predictor *predictors = (void *)random_bytes(channels * sizeof *predictors);
    int16_t *frames = malloc(channels * count * sizeof *frames);
    const uint8_t *after = samples_decode(predictors, channels, coded, coded + bytes, frames, count);
    bool decoded = after != NULL;
    assert(!decoded || (after >= coded + channels && after <= coded + bytes));
    free(coded), free(predictors), free(frames);
    return decoded;
}

int main(int count, char **arguments)
{
    assert(count == 2);
    int rounds = atoi(arguments[1]), decoded = 0;
    for (int round = 0; round < rounds; round++) {
        fuzz_framing();
        decoded += fuzz_samples();
    }
    assert(decoded > rounds / 10 && decoded < rounds - rounds / 10);
    return 0;
}
