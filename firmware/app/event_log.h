/* The latest decisions that raised events in service, whole, so that each shows the rules that fired. */
#ifndef HIF_EVENT_LOG_H
#define HIF_EVENT_LOG_H

#include "protocol.h"

void event_log_add(const hif_decision *decision);
uint32_t event_log_count(void);

/* Answers with the oldest entry still held whose number is at least `number`. */
void event_log_send(uint32_t number);

#endif
