/* Loops that would be slow in Python. The host library is the device's C plus this file. */
#include "hif_relay.h"

size_t batch_state_bytes(void);
size_t batch_run(hif_relay *relay, const int16_t *frames, size_t *count, hif_decision *out, size_t capacity);
void batch_classify(const hif_feature *rows, size_t count, uint16_t *votes, uint16_t *fired);

size_t batch_state_bytes(void)
{
    return sizeof(hif_relay);
}

/* Stops when `out` is full. Sets `*count` to the frames taken, and returns the decisions made. */
size_t batch_run(hif_relay *relay, const int16_t *frames, size_t *count, hif_decision *out, size_t capacity)
{
    size_t taken = 0, made = 0;
    while (taken < *count && made < capacity) {
        const hif_decision *decision;
        taken += hif_step(relay, frames + taken * HIF_CHANNELS, *count - taken, &decision);
        if (decision) {
            out[made++] = *decision;
        }
    }
    *count = taken;
    return made;
}

#if HIF_HAS_CLASSIFIER
void batch_classify(const hif_feature *rows, size_t count, uint16_t *votes, uint16_t *fired)
{
    for (size_t row = 0; row < count; row++) {
        hif_classify(rows + row * HIF_FEATURES, votes + row * HIF_CLASSES, fired + row * HIF_MEMBERS);
    }
}
#endif
