#include "http/limits.h"
#include "base/memory.h"
#include <sys/param.h>

enum {
    SMALL_BODY_BYTES = 2 * LIMITS_PIECE_BYTES, /* what a body gets at first, without a turn */
    /* Small bodies may exceed the limit by this part, so that large ones cannot keep them out. */
    SMALL_PARTS = 16,
    STALL_MS = 2000, /* an upload has stalled if it takes longer for LIMITS_PIECE_BYTES */
};

void limits_init(struct limits *limits, evict_fn *evict, struct limits_config config)
{
    *limits = (struct limits){.evict = evict, .config = config};
    TAILQ_INIT(&limits->by_deadline);
    TAILQ_INIT(&limits->by_silence);
    TAILQ_INIT(&limits->by_upload);
    TAILQ_INIT(&limits->by_turn);
}

static void end_upload(struct limits *limits, struct slot *slot)
{
    if (slot->is_uploading)
        TAILQ_REMOVE(&limits->by_upload, slot, by_upload);
    if (slot->awaits_turn)
        TAILQ_REMOVE(&limits->by_turn, slot, by_upload);
    slot->is_uploading = slot->awaits_turn = false;
}

static void note_progress(struct limits *limits, struct slot *slot, int64_t now_ms)
{
    end_upload(limits, slot);
    slot->is_uploading = true;
    slot->progress_ms = now_ms;
    TAILQ_INSERT_TAIL(&limits->by_upload, slot, by_upload);
}

static size_t large_bytes_of(const struct slot *slot)
{
    return slot->body.capacity > SMALL_BODY_BYTES ? slot->body.capacity : 0;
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
    limits->large_bytes -= large_bytes_of(slot);
    limits->has_freed_room |= large_bytes_of(slot) > 0;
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
        evict(limits, slot, slot->awaits_turn ? EVICTION_MEMORY : EVICTION_DEADLINE);
}

static struct slot *other_than(const struct slot *slot, struct slot *first)
{
    return first == slot ? TAILQ_NEXT(first, by_upload) : first;
}

/* The upload that has been silent longest, or else the last to begin waiting. It may be NULL. */
static struct slot *next_to_make_way(struct limits *limits, const struct slot *slot)
{
    struct slot *silent = other_than(slot, TAILQ_FIRST(&limits->by_upload));
    struct slot *last = TAILQ_LAST(&limits->by_turn, slots);
    return silent ? silent : last == slot ? TAILQ_PREV(last, slots, by_upload) : last;
}

/* A declared length is only a claim, so room grows with what has arrived. */
static bool grow(struct limits *limits, struct slot *slot, size_t needed)
{
    struct buffer *body = &slot->body;
    size_t capacity = needed <= SMALL_BODY_BYTES ? SMALL_BODY_BYTES : needed + needed / 2;
    capacity = MIN(capacity, slot->most_bytes);
    size_t most = limits->config.body_bytes, more = capacity - body->capacity;
    while (limits->body_bytes + more > most &&
           limits->body_bytes + more - most > most / SMALL_PARTS) {
        struct slot *other = next_to_make_way(limits, slot);
        if (!other)
            return false;
        evict(limits, other, EVICTION_MEMORY);
    }
    limits->body_bytes += more;
    limits->large_bytes -= large_bytes_of(slot);
    body->data = memory_resize(body->data, capacity + 1, 1);
    body->capacity = capacity;
    limits->large_bytes += large_bytes_of(slot);
    return true;
}

bool limits_add_body(struct limits *limits, struct slot *slot, struct slice bytes,
                     size_t most_bytes, int64_t now_ms)
{
    struct buffer *body = &slot->body;
    size_t needed = body->bytes + bytes.bytes;
    slot->most_bytes = most_bytes;
    if (needed > body->capacity && !grow(limits, slot, needed))
        return false;
    if (!slot->awaits_turn &&
        (!slot->is_uploading || needed / LIMITS_PIECE_BYTES > body->bytes / LIMITS_PIECE_BYTES))
        note_progress(limits, slot, now_ms);
    *(char *)mempcpy(body->data + body->bytes, bytes.data, bytes.bytes) = 0;
    body->bytes = needed;

    TAILQ_REMOVE(&limits->by_silence, slot, by_silence);
    TAILQ_INSERT_TAIL(&limits->by_silence, slot, by_silence);
    return true;
}

/* A body grows only while the whole of it would fit. So the last one that grew can always finish,
 * and uploads never wait for each other in a circle. */
static bool would_fit(const struct limits *limits, const struct slot *slot)
{
    size_t others = limits->large_bytes - large_bytes_of(slot);
    return others == 0 || others + slot->most_bytes <= limits->config.body_bytes;
}

/* Stalled uploads make way at once. Any makes way for a modest body that has waited a while, or a
 * few slow and large ones could hold up all the others until their deadline. */
static bool take_turn(struct limits *limits, struct slot *slot, int64_t now_ms)
{
    bool is_overdue = slot->awaits_turn && now_ms - slot->progress_ms >= STALL_MS &&
                      slot->most_bytes <= limits->config.body_bytes / SMALL_PARTS;
    while (!would_fit(limits, slot)) {
        struct slot *other = other_than(slot, TAILQ_FIRST(&limits->by_upload));
        if (!other || (!is_overdue && now_ms - other->progress_ms < STALL_MS))
            return false;
        evict(limits, other, EVICTION_MEMORY);
    }
    return grow(limits, slot, slot->body.bytes + LIMITS_PIECE_BYTES);
}

bool limits_may_go_on(struct limits *limits, struct slot *slot, int64_t now_ms)
{
    if (slot->awaits_turn)
        return false;
    if (slot->body.capacity >= MIN(slot->body.bytes + LIMITS_PIECE_BYTES, slot->most_bytes) ||
        take_turn(limits, slot, now_ms))
        return true;
    end_upload(limits, slot);
    slot->awaits_turn = true;
    slot->progress_ms = now_ms;
    TAILQ_INSERT_TAIL(&limits->by_turn, slot, by_upload);
    return false;
}

void limits_give_turns(struct limits *limits, void (*go_on)(struct slot *slot), int64_t now_ms)
{
    for (struct slot *slot = TAILQ_FIRST(&limits->by_turn), *next; slot; slot = next) {
        bool has_turn = take_turn(limits, slot, now_ms);
        next = TAILQ_NEXT(slot, by_upload); /* only now, since others may have been evicted */
        if (has_turn) {
            note_progress(limits, slot, now_ms);
            go_on(slot);
        }
    }
    limits->has_freed_room = false;
}
