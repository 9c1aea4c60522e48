/* limits.h: what a listener's clients may hold: connections, time, and memory for bodies. When one
 * runs short, the client that has been silent longest makes way, so stalling keeps nobody out.
 * Large uploads that are making progress take turns instead. */
#ifndef HTTP_LIMITS_H
#define HTTP_LIMITS_H
#include "base/buffer.h"
#include <stdint.h>
#include <sys/queue.h>

enum {
    LIMITS_PIECE_BYTES = 32 << 10
};

enum eviction {
    EVICTION_DEADLINE,
    EVICTION_CONNECTIONS,
    EVICTION_MEMORY,
};

/* A slot is one connection's place within the limits. It lies in the caller's record of it. */
struct slot {
    TAILQ_ENTRY(slot) by_deadline, by_silence, by_upload;
    int64_t started_ms;
    int64_t progress_ms; /* when its upload last got ahead, or began to wait */
    size_t most_bytes;   /* of its body */
    bool is_timed, is_uploading, awaits_turn;
    struct buffer body; /* a NUL follows it, as in any buffer */
};

struct limits_config {
    size_t connections, body_bytes;
    int64_t timeout_ms; /* for a request to arrive whole */
};

/* It must end the connection, and may not call the limits. By then the slot's body is gone, and it
 * awaits no turn. */
typedef void evict_fn(struct slot *slot, enum eviction why);

struct limits {
    evict_fn *evict;
    struct limits_config config; /* may be replaced at any time */
    size_t slots, body_bytes;
    size_t large_bytes;  /* the part of body_bytes that is held by bodies which take turns */
    bool has_freed_room; /* since the last limits_give_turns */
    /* The slots whose clock runs, oldest first. In the last two, a slot moves to the end whenever
     * it is heard from. */
    TAILQ_HEAD(, slot) by_deadline, by_silence, by_upload;
    TAILQ_HEAD(slots, slot) by_turn; /* those that await one, which are not in by_upload */
};

void limits_init(struct limits *limits, evict_fn *evict, struct limits_config config);
void limits_enter(struct limits *limits, struct slot *slot, int64_t now_ms);
void limits_leave(struct limits *limits, struct slot *slot);

void limits_restart_clock(struct limits *limits, struct slot *slot, int64_t now_ms);
/* The request is whole and the wait is ours: nothing evicts the slot until its clock restarts. */
void limits_stop_clock(struct limits *limits, struct slot *slot);
void limits_evict_overdue(struct limits *limits, int64_t now_ms);

/* Adds to the slot's body, which never exceeds most_bytes. Returns false if there is no room. */
bool limits_add_body(struct limits *limits, struct slot *slot, struct slice bytes,
                     size_t most_bytes, int64_t now_ms);
/* Call it after adding to a body. If it returns false, read no more until the slot is given its
 * turn or is evicted. What was already read, up to LIMITS_PIECE_BYTES, may still be added. */
bool limits_may_go_on(struct limits *limits, struct slot *slot, int64_t now_ms);
void limits_give_turns(struct limits *limits, void (*go_on)(struct slot *slot), int64_t now_ms);
void limits_drop_body(struct limits *limits, struct slot *slot);
#endif
