/* Entry points for running a whole relay on an emulated core. */
#include "hif_relay.h"

static hif_relay relay;

void relay_start(const hif_settings *settings)
{
    hif_init(&relay, settings);
}

/* Returns the number of decisions. */
size_t relay_run(const int16_t *frames, size_t count, hif_decision *decisions)
{
    size_t made = 0;
    for (size_t used = 0; used < count;) {
        const hif_decision *decision;
        used += hif_step(&relay, frames + used * HIF_CHANNELS, count - used, &decision);
        if (decision) {
            decisions[made++] = *decision;
        }
    }
    return made;
}
