#include "http/limits.h"
#include "base/memory.h"
#include <sys/param.h>

enum {
    FIRST_BODY_BYTES = 64 << 10
};

void limits_init(struct limits *limits, evict_fn *evict, struct limits_config config)
{
    *limits = (struct limits){.evict = evict, .config = config};
    TAILQ_INIT(&limits->by_deadline);
    TAILQ_INIT(&limits->by_silence);
    TAILQ_INIT(&limits->by_upload);
}

static void end_upload(struct limits *limits, struct slot *slot)
{
    if (slot->is_uploading)
        TAILQ_REMOVE(&limits->by_upload, slot, by_upload);
    slot->is_uploading = false;
}

void limits_stop_clock(struct limits *limits, struct slot *slot)
{
    end_upload(limits, slot);
    if (!slot->is_timed)
        return;
    TAILQ_REMOVE(&limits->by_deadline, slot, by_deadline);
    TAILQ_REMOVE(&limits->by_silence, slot, by_silence);
    slot->is_timed = false;
}

void limits_restart_clock(struct limits *limits, struct slot *slot, int64_t now_ms)
{
    limits_stop_clock(limits, slot);
    slot->started_ms = now_ms;
    slot->is_timed = true;
    TAILQ_INSERT_TAIL(&limits->by_deadline, slot, by_deadline);
    TAILQ_INSERT_TAIL(&limits->by_silence, slot, by_silence);
}

void limits_drop_body(struct limits *limits, struct slot *slot)
{
    end_upload(limits, slot);
    limits->body_bytes -= slot->body.capacity;
    buffer_release(&slot->body);
}

static void evict(struct limits *limits, struct slot *slot, enum eviction why)
{
    limits_stop_clock(limits, slot);
    limits_drop_body(limits, slot);
    limits->evict(slot, why);
}

void limits_enter(struct limits *limits, struct slot *slot, int64_t now_ms)
{
    limits_restart_clock(limits, slot, now_ms);
    if (++limits->slots > limits->config.connections)
        evict(limits, TAILQ_FIRST(&limits->by_silence), EVICTION_CONNECTIONS);
}

void limits_leave(struct limits *limits, struct slot *slot)
{
    limits_stop_clock(limits, slot);
    limits_drop_body(limits, slot);
    limits->slots--;
}

void limits_evict_overdue(struct limits *limits, int64_t now_ms)
{
    struct slot *slot;
    while ((slot = TAILQ_FIRST(&limits->by_deadline)) &&
           now_ms - slot->started_ms >= limits->config.timeout_ms)
        evict(limits, slot, EVICTION_DEADLINE);
}

/* A declared length is only a claim, so room grows with what has arrived. */
static bool make_room(struct limits *limits, struct buffer *body, size_t needed, size_t most_bytes)
{
    size_t capacity = needed < FIRST_BODY_BYTES ? FIRST_BODY_BYTES : needed + needed / 2;
    capacity = MIN(capacity, most_bytes);
    while (limits->body_bytes - body->capacity + capacity > limits->config.body_bytes) {
        if (TAILQ_EMPTY(&limits->by_upload))
            return false;
        evict(limits, TAILQ_FIRST(&limits->by_upload), EVICTION_MEMORY);
    }
    limits->body_bytes += capacity - body->capacity;
    body->data = memory_resize(body->data, capacity + 1, 1);
    body->capacity = capacity;
    return true;
}

bool limits_add_body(struct limits *limits, struct slot *slot, struct slice bytes,
                     size_t most_bytes)
{
    struct buffer *body = &slot->body;
    size_t needed = body->bytes + bytes.bytes;
    end_upload(limits, slot);
    if (needed > body->capacity && !make_room(limits, body, needed, most_bytes))
        return false;
    *(char *)mempcpy(body->data + body->bytes, bytes.data, bytes.bytes) = 0;
    body->bytes = needed;

    slot->is_uploading = true;
    TAILQ_INSERT_TAIL(&limits->by_upload, slot, by_upload);
    TAILQ_REMOVE(&limits->by_silence, slot, by_silence);
    TAILQ_INSERT_TAIL(&limits->by_silence, slot, by_silence);
    return true;
}
