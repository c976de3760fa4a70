/* Requests in and replies out, over the board's serial port. */
#ifndef HIF_LINK_H
#define HIF_LINK_H

#include "protocol.h"

/* The most that a reply's `tail` may hold. */
#define LINK_TAIL_BYTES LINK_LARGER(512u, LINK_LARGER(sizeof(hif_decision), sizeof(hif_settings)))
#define LINK_LARGER(a, b) ((a) > (b) ? (a) : (b))

/* Does a bounded amount of work and never waits. Returns the next request, valid until the next call, or
 * NULL. It gives none while a reply is still leaving, so a request's first reply never waits either. */
const request *link_poll(size_t *body_bytes);

/* Answers the last request. A further reply to the same request waits, for a bounded time, for room. */
void link_reply(uint8_t kind, const void *head, size_t head_bytes, const void *tail, size_t tail_bytes);
void link_refuse(uint32_t reason);
void link_done(void);

uint32_t link_damaged_packets(void);

#endif
