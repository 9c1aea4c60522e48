/* limits.h: what strangers may hold: connections, time, and memory for bodies. When connections or
 * memory run short, whoever has been silent longest makes way, so stalling keeps nobody out. */
#ifndef INTAKE_LIMITS_H
#define INTAKE_LIMITS_H
#include "config/config.h"
#include <sys/queue.h>

enum eviction {
    EVICTION_DEADLINE,
    EVICTION_CONNECTIONS,
    EVICTION_MEMORY,
};

/* One connection's share. It lives inside the caller's own record of the connection. */
struct seat {
    TAILQ_ENTRY(seat) by_deadline, by_silence, by_upload;
    int64_t started_ms;
    bool is_timed, is_uploading;
    struct buffer body;
};

struct gate;

/* evict must end the connection; by then the seat's body is gone. It may not call the gate.
 * seat_ceiling holds whatever max_connections says. */
struct gate *gate_new(void (*evict)(struct seat *seat, enum eviction why), size_t seat_ceiling);
void gate_free(struct gate *gate);
void gate_configure(struct gate *gate, const struct config *config);

void gate_enter(struct gate *gate, struct seat *seat, int64_t now_ms);
void gate_leave(struct gate *gate, struct seat *seat);
size_t gate_count(const struct gate *gate);

void gate_restart_clock(struct gate *gate, struct seat *seat, int64_t now_ms);
/* The request is whole and the wait is ours: nothing evicts the seat until its clock restarts. */
void gate_stop_clock(struct gate *gate, struct seat *seat);
void gate_evict_overdue(struct gate *gate, int64_t now_ms);
/* Visits the seats whose clock runs. */
void gate_each(struct gate *gate, void (*visit)(struct seat *seat, int64_t now_ms), int64_t now_ms);

/* Adds to the seat's body, which will have most_bytes at most. Returns false if there is no room.
 */
bool gate_add_body(struct gate *gate, struct seat *seat, struct slice bytes, size_t most_bytes);
void gate_drop_body(struct gate *gate, struct seat *seat);
#endif
