/* What each kind of item holds. Numbers are 8 bytes, little-endian. */
#include "operations/backup/backup_item.h"
#include "base/memory.h"
#include <ctype.h>
#include <endian.h>

/* Lua holds positions and times as doubles, which are exact below this. */
static const int64_t number_limit = INT64_C(1) << 52;

static void add_number(struct buffer *out, int64_t number)
{
    uint64_t bytes = htole64((uint64_t)number);
    buffer_add(out, &bytes, sizeof bytes);
}

static void add_record(struct buffer *out, const struct record *record)
{
    /* Joined to its head, a body could take a quarter more memory than it did. */
    record_add_marked_head(out, record, record->is_body_separate);
    buffer_add_slice(out, record->body);
}

static void add_event(struct buffer *out, const struct stored_event *event)
{
    const int64_t numbers[] = {
        event->token,
        event->position,
        event->state,
        event->attempts,
        event->due_ms,
        event->finished_ms,
        (int64_t)event->attempt_log.bytes,
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        add_number(out, numbers[i]);
    buffer_add_slice(out, event->attempt_log);
    add_record(out, &event->record);
}

void item_encode(struct buffer *out, const struct item *item)
{
    switch (item->kind) {
    case ITEM_REJECTION:
        buffer_add_slice(out, item->rejection);
        break;
    case ITEM_SPOOLED:
        add_record(out, &item->spooled);
        break;
    case ITEM_ID:
        add_number(out, item->id.is_guard);
        add_number(out, item->id.value);
        add_number(out, item->id.expires_ms);
        buffer_add(out, item->id.digest.bytes, DIGEST_BYTES);
        buffer_add_slice(out, item->id.endpoint);
        break;
    case ITEM_ENDPOINT:
        add_number(out, item->endpoint.paused);
        buffer_add_slice(out, item->endpoint.name);
        break;
    case ITEM_EVENT:
        add_event(out, &item->event);
        break;
    case ITEM_END:
        add_number(out, item->ended_ms);
        break;
    case ITEM_KINDS:
        break;
    }
}

/* After its first error, this reader returns only zeros. */
struct cursor {
    struct slice rest;
    bool is_wrong;
};

static struct slice take_bytes(struct cursor *cursor, size_t bytes)
{
    cursor->is_wrong = cursor->is_wrong || bytes > cursor->rest.bytes;
    struct slice taken = {cursor->rest.data, cursor->is_wrong ? 0 : bytes};
    cursor->rest = slice_after(cursor->rest, taken.bytes);
    return taken;
}

static int64_t take_number(struct cursor *cursor, int64_t least, int64_t most)
{
    uint64_t bytes = 0;
    struct slice taken = take_bytes(cursor, sizeof bytes);
    memcpy(&bytes, taken.data, taken.bytes);
    int64_t number = (int64_t)le64toh(bytes);
    cursor->is_wrong = cursor->is_wrong || number < least || number > most;
    return cursor->is_wrong ? 0 : number;
}

/* A name becomes part of a key. */
static bool is_endpoint_name(struct slice name)
{
    static const char marks[] = {'-', '_', '.'};
    for (size_t i = 0; i < name.bytes; i++)
        if (!isalnum((unsigned char)name.data[i]) && !memchr(marks, name.data[i], sizeof marks))
            return false;
    return name.bytes > 0;
}

static bool is_within_limit(int64_t number)
{
    return number >= 0 && number <= number_limit;
}

static bool read_record(struct slice bytes, struct record *record)
{
    return record_decode(bytes, record) && record->body.data &&
           is_endpoint_name(record->endpoint) && is_within_limit(record->received_ms) &&
           is_within_limit(record->guard_ttl_ms) && is_within_limit(record->dedup_ttl_ms) &&
           record->dedup_ttl_ms > 0;
}

static bool read_id(struct cursor *cursor, struct remembered *id)
{
    id->is_guard = take_number(cursor, 0, 1);
    id->value = take_number(cursor, 0, INT64_MAX);
    id->expires_ms = take_number(cursor, 0, number_limit);
    struct slice digest = take_bytes(cursor, DIGEST_BYTES);
    memcpy(id->digest.bytes, digest.data, digest.bytes);
    id->endpoint = cursor->rest;
    return is_endpoint_name(id->endpoint);
}

static bool read_event(struct cursor *cursor, struct stored_event *event)
{
    event->token = take_number(cursor, 1, INT64_MAX);
    event->position = take_number(cursor, 1, number_limit);
    event->state = (enum state)take_number(cursor, 0, STATES - 1);
    event->attempts = take_number(cursor, 0, number_limit);
    event->due_ms = take_number(cursor, 0, number_limit);
    event->finished_ms = take_number(cursor, 0, number_limit);
    event->attempt_log = take_bytes(cursor, (size_t)take_number(cursor, 0, UINT32_MAX));
    return read_record(cursor->rest, &event->record);
}

static bool read_content(struct cursor *cursor, struct item *item)
{
    switch (item->kind) {
    case ITEM_REJECTION:
        item->rejection = cursor->rest;
        return true;
    case ITEM_SPOOLED:
        return read_record(cursor->rest, &item->spooled);
    case ITEM_ID:
        return read_id(cursor, &item->id);
    case ITEM_ENDPOINT:
        item->endpoint.paused = take_number(cursor, 0, 1);
        item->endpoint.name = cursor->rest;
        return is_endpoint_name(item->endpoint.name);
    case ITEM_EVENT:
        return read_event(cursor, &item->event);
    case ITEM_END:
        item->ended_ms = take_number(cursor, 0, number_limit);
        return cursor->rest.bytes == 0;
    case ITEM_KINDS:
        break;
    }
    return false;
}

bool item_decode(enum item_kind kind, struct slice content, struct item *item)
{
    struct cursor cursor = {content, false};
    *item = (struct item){.kind = kind};
    return read_content(&cursor, item) && !cursor.is_wrong;
}
