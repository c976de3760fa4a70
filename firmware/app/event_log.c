#include "event_log.h"

#include "link.h"
#include "uptime.h"

#define LOG_ENTRIES (1u + 3072u / sizeof(hif_decision))

static struct {
    uint64_t uptime_ms;
    hif_decision decision;
} entries[LOG_ENTRIES];
static uint32_t logged;

void event_log_add(const hif_decision *decision)
{
    size_t slot = logged++ % LOG_ENTRIES;
    entries[slot].uptime_ms = uptime_ms();
    entries[slot].decision = *decision;
}

uint32_t event_log_count(void)
{
    return logged;
}

void event_log_send(uint32_t number)
{
    if (number >= logged) {
        link_refuse(REFUSED_GONE);
        return;
    }
    if (logged - number > LOG_ENTRIES)
        number = logged - (uint32_t)LOG_ENTRIES;
    size_t slot = number % LOG_ENTRIES;
    event_reply head = {entries[slot].uptime_ms, number};
    link_reply(REPLY_EVENT, &head, sizeof head, &entries[slot].decision, sizeof(hif_decision));
}
