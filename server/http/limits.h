/* limits.h: what strangers may hold: connections, time, and memory for bodies. When connections or
 * memory run short, whoever has been silent longest makes way, so stalling keeps nobody out. */
#ifndef HTTP_LIMITS_H
#define HTTP_LIMITS_H
#include "config/config.h"
#include <sys/queue.h>

enum eviction {
    EVICTION_DEADLINE,
    EVICTION_CONNECTIONS,
    EVICTION_MEMORY,
};

/* One connection's share. It lives inside the caller's own record of the connection. */
struct slot {
    TAILQ_ENTRY(slot) by_deadline, by_silence, by_upload;
    int64_t started_ms;
    bool is_timed, is_uploading;
    struct buffer body;
};

struct limits;

/* evict must end the connection; by then the slot's body is gone. It may not call the limits.
 * slot_ceiling holds whatever max_connections says. */
struct limits *limits_new(void (*evict)(struct slot *slot, enum eviction why), size_t slot_ceiling);
void limits_free(struct limits *limits);
void limits_configure(struct limits *limits, const struct config *config);

void limits_enter(struct limits *limits, struct slot *slot, int64_t now_ms);
void limits_leave(struct limits *limits, struct slot *slot);
size_t limits_count(const struct limits *limits);

void limits_restart_clock(struct limits *limits, struct slot *slot, int64_t now_ms);
/* The request is whole and the wait is ours: nothing evicts the slot until its clock restarts. */
void limits_stop_clock(struct limits *limits, struct slot *slot);
void limits_evict_overdue(struct limits *limits, int64_t now_ms);
/* Visits the slots whose clock runs. */
void limits_each(struct limits *limits, void (*visit)(struct slot *slot, int64_t now_ms),
                 int64_t now_ms);

/* Adds to the slot's body, which will have most_bytes at most. Returns false if there is no room.
 */
bool limits_add_body(struct limits *limits, struct slot *slot, struct slice bytes,
                     size_t most_bytes);
void limits_drop_body(struct limits *limits, struct slot *slot);
#endif
