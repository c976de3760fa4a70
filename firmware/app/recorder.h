/* The disturbance recorder. One buffer always records while the other holds a finished record, so an unread
 * record never blinds it. A new record replaces the held one unless that is of a higher level. */
#ifndef HIF_RECORDER_H
#define HIF_RECORDER_H

#include "protocol.h"

/* Marks a break in the samples. A held record is kept. */
void recorder_restart(void);

/* Takes BOARD_ADC_FRAMES of the relay's frames. */
void recorder_add(const int16_t *frames);

/* Triggers on a pickup, alarm or trip in `decision`, made `frames_ago` before the end of the last block. */
void recorder_trigger(const hif_decision *decision, size_t frames_ago);

/* Memory for test mode, which the recorder does not need from recorder_restart until the next block. */
#define RECORDER_IDLE_BYTES 8192u
void *recorder_idle_memory(void);

uint32_t recorder_held_id(void);
void recorder_send(const record_request *asked);
void recorder_release(uint32_t id);

#endif
