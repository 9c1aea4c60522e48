#include "intake/limits.h"
#include "base/memory.h"
#include <sys/param.h>

enum {
    FIRST_BODY_BYTES = 64 << 10
};

struct gate {
    void (*evict)(struct seat *seat, enum eviction why);
    int64_t timeout_ms;
    size_t seat_ceiling, most_seats, most_body_bytes;
    size_t seats, body_bytes;
    /* Oldest first. The last two move a seat to their end whenever it is heard from. */
    TAILQ_HEAD(, seat) by_deadline, by_silence, by_upload;
};

struct gate *gate_new(void (*evict)(struct seat *seat, enum eviction why), size_t seat_ceiling)
{
    struct gate *gate = memory_zeroed(sizeof *gate);
    gate->evict = evict;
    gate->seat_ceiling = seat_ceiling;
    TAILQ_INIT(&gate->by_deadline);
    TAILQ_INIT(&gate->by_silence);
    TAILQ_INIT(&gate->by_upload);
    return gate;
}

void gate_free(struct gate *gate)
{
    free(gate);
}

void gate_configure(struct gate *gate, const struct config *config)
{
    int64_t most_bytes = config->upload_bytes;
    for (size_t i = 0; i < config->endpoint_count; i++)
        if (config->endpoints[i].max_body_bytes > most_bytes)
            most_bytes = config->endpoints[i].max_body_bytes;
    gate->most_body_bytes = (size_t)most_bytes;
    gate->most_seats = MIN((size_t)config->max_connections, gate->seat_ceiling);
    gate->timeout_ms = config->request_timeout_ms;
}

static void end_upload(struct gate *gate, struct seat *seat)
{
    if (seat->is_uploading)
        TAILQ_REMOVE(&gate->by_upload, seat, by_upload);
    seat->is_uploading = false;
}

void gate_stop_clock(struct gate *gate, struct seat *seat)
{
    end_upload(gate, seat);
    if (!seat->is_timed)
        return;
    TAILQ_REMOVE(&gate->by_deadline, seat, by_deadline);
    TAILQ_REMOVE(&gate->by_silence, seat, by_silence);
    seat->is_timed = false;
}

void gate_restart_clock(struct gate *gate, struct seat *seat, int64_t now_ms)
{
    gate_stop_clock(gate, seat);
    seat->started_ms = now_ms;
    seat->is_timed = true;
    TAILQ_INSERT_TAIL(&gate->by_deadline, seat, by_deadline);
    TAILQ_INSERT_TAIL(&gate->by_silence, seat, by_silence);
}

void gate_drop_body(struct gate *gate, struct seat *seat)
{
    end_upload(gate, seat);
    gate->body_bytes -= seat->body.capacity;
    buffer_release(&seat->body);
}

static void evict(struct gate *gate, struct seat *seat, enum eviction why)
{
    gate_stop_clock(gate, seat);
    gate_drop_body(gate, seat);
    gate->evict(seat, why);
}

void gate_enter(struct gate *gate, struct seat *seat, int64_t now_ms)
{
    gate_restart_clock(gate, seat, now_ms);
    if (++gate->seats > gate->most_seats)
        evict(gate, TAILQ_FIRST(&gate->by_silence), EVICTION_CONNECTIONS);
}

void gate_leave(struct gate *gate, struct seat *seat)
{
    gate_stop_clock(gate, seat);
    gate_drop_body(gate, seat);
    gate->seats--;
}

size_t gate_count(const struct gate *gate)
{
    return gate->seats;
}

void gate_evict_overdue(struct gate *gate, int64_t now_ms)
{
    struct seat *seat;
    while ((seat = TAILQ_FIRST(&gate->by_deadline)) &&
           now_ms - seat->started_ms >= gate->timeout_ms)
        evict(gate, seat, EVICTION_DEADLINE);
}

void gate_each(struct gate *gate, void (*visit)(struct seat *seat, int64_t now_ms), int64_t now_ms)
{
    struct seat *seat;
    TAILQ_FOREACH (seat, &gate->by_deadline, by_deadline)
        visit(seat, now_ms);
}

/* A declared length is only a claim, so room grows with what has arrived. */
static bool make_room(struct gate *gate, struct buffer *body, size_t needed, size_t most_bytes)
{
    size_t capacity = needed < FIRST_BODY_BYTES ? FIRST_BODY_BYTES : needed + needed / 2;
    capacity = MIN(capacity, most_bytes);
    while (gate->body_bytes - body->capacity + capacity > gate->most_body_bytes) {
        if (TAILQ_EMPTY(&gate->by_upload))
            return false;
        evict(gate, TAILQ_FIRST(&gate->by_upload), EVICTION_MEMORY);
    }
    gate->body_bytes += capacity - body->capacity;
    body->data = memory_resize(body->data, capacity, 1);
    body->capacity = capacity;
    return true;
}

bool gate_add_body(struct gate *gate, struct seat *seat, struct slice bytes, size_t most_bytes)
{
    struct buffer *body = &seat->body;
    size_t needed = body->bytes + bytes.bytes;
    end_upload(gate, seat);
    if (needed > body->capacity && !make_room(gate, body, needed, most_bytes))
        return false;
    memcpy(body->data + body->bytes, bytes.data, bytes.bytes);
    body->bytes = needed;

    seat->is_uploading = true;
    TAILQ_INSERT_TAIL(&gate->by_upload, seat, by_upload);
    TAILQ_REMOVE(&gate->by_silence, seat, by_silence);
    TAILQ_INSERT_TAIL(&gate->by_silence, seat, by_silence);
    return true;
}
