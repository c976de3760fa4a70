/* Decodes the lossless sample coding of hil/sample_coding.py; docs/protocol.md gives the format. */
#ifndef HIF_SAMPLE_CODING_H
#define HIF_SAMPLE_CODING_H

#include <stddef.h>
#include <stdint.h>

/* Each channel's last sample and last difference. All zeros before the first block. */
typedef struct {
    uint16_t value;
    uint16_t slope;
} sample_predictor;

/* Decodes one block of `count` interleaved frames. Returns the byte after the block, or NULL if the block
 * would pass `end`. All arithmetic is modulo 2^16, so any bytes are safe. */
const uint8_t *samples_decode(sample_predictor *predictors, size_t channels, const uint8_t *coded,
                              const uint8_t *end, int16_t *frames, size_t count);

#endif
