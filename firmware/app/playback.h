/* Runs the relay on coded samples, for the self-test and for test mode. */
#ifndef HIF_PLAYBACK_H
#define HIF_PLAYBACK_H

#include "hif_relay.h"

/* Starts a new coded stream. The relay's state is left as it is. */
void playback_restart(void);

/* Offers the stream's next `frames` frames. The bytes must stay valid until playback_next returns NULL. */
void playback_load(const uint8_t *coded, size_t bytes, uint32_t frames);

/* Steps to the next decision and adds the time inside hif_step to `*cycles`. Returns NULL when the loaded
 * frames are used up, or cannot be decoded. */
const hif_decision *playback_next(hif_relay *relay, uint32_t *cycles);

/* True if the loaded bytes held exactly the loaded frames. */
bool playback_complete(void);

#endif
