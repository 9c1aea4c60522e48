#include "store/accept/batch_item.h"
#include "base/clock.h"
#include "base/random.h"
#include "store/body/separate_body.h"
#include "store/shares/usage.h"
#include <stdatomic.h>
#include <sys/param.h>

enum {
    FRAMING_BYTES = 48, /* about what the protocol adds to a record or an argument */
    LATE_MS = 1000,
    LEAST_COPIED_BYTES = 8 << 10, /* a separate body costs a key, and a call to read it */
};

/* An event's shape, as accept.lua reads it, is the character '0' plus these flags. */
enum shape {
    SHAPE_GUARDED = 1,
    SHAPE_SEPARATE = 2,
    SHAPE_IGNORED = 4,
    SHAPE_ERASED = 8,
    SHAPE_LATE = 16,
    SHAPE_KEYED = 32
};

/* Tokens have 19 digits, and count up from a random start, so that receivers never share one.
 * Each try takes a fresh one: dropping it as a duplicate must not drop an earlier try's event. */
static int64_t fresh_token(void)
{
    static _Atomic int64_t last;
    const int64_t smallest = 1000000000000000000;
    int64_t unset = 0;
    if (last == unset)
        atomic_compare_exchange_strong(
            &last, &unset, smallest + (int64_t)(random_bits() % (8 * (uint64_t)smallest)));
    return ++last;
}

void batch_item_begin(struct batch_item *item)
{
    if (!item->token)
        item->token = fresh_token();
    item->sent_bytes += item->piece_bytes;
    item->piece_bytes = separate_body_piece_bytes(item->record->body, item->sent_bytes);
    item->is_last_piece = item->sent_bytes + item->piece_bytes == item->record->body.bytes;
    item->is_body_separate = record_has_large_body(item->record);
}

void batch_item_try_copying(struct batch_item *item, struct batch_item *earlier)
{
    struct slice body = item->record->body, other = earlier->record->body;
    if (body.data != other.data || body.bytes != other.bytes || body.bytes < LEAST_COPIED_BYTES ||
        body.bytes > RECORD_PIECE_BYTES)
        return;
    item->original = earlier;
    item->is_body_separate = earlier->is_body_separate = true;
}

static struct command command_on_records(struct item_group group, const char *verb)
{
    return command_on_key(verb, group.prefix, group.items[0]->record->endpoint, "events", 0);
}

/* Records go in with a plain command, since Lua would hash and copy every byte. */
struct command item_group_write(struct item_group group)
{
    struct command write = command_on_records(group, "HSET");
    size_t bytes = 0;
    for (size_t i = 0; i < group.count; i++)
        bytes += FRAMING_BYTES + record_head_bytes(group.items[i]->record) +
                 (group.items[i]->is_body_separate ? 0 : group.items[i]->piece_bytes);
    buffer_reserve(&write.arguments, bytes);
    for (size_t i = 0; i < group.count; i++) {
        command_add_number(&write, group.items[i]->token);
        command_add_record(&write, group.items[i]->record, group.items[i]->is_body_separate);
    }
    return write;
}

/* Adds one event's arguments, and returns its shape. */
static char add_event(struct command *events, const char *prefix, const struct batch_item *item,
                      int64_t now_ms)
{
    const struct record *record = item->record;
    int shape = (record->ignored ? SHAPE_IGNORED : 0) + (record->erased ? SHAPE_ERASED : 0);
    command_add_number(events, item->token);
    command_add_digest_key(events, prefix, record->endpoint, "id", &record->id_digest);
    command_add_number(events, record->dedup_ttl_ms);
    if (record->guard_ttl_ms) {
        shape += SHAPE_GUARDED;
        command_add_digest_key(events, prefix, record->endpoint, "guard", &record->guard);
        command_add_number(events, record->guard_ttl_ms);
    }
    if (item->is_body_separate) {
        shape += SHAPE_SEPARATE;
        command_add_number(events, (int64_t)record->body.bytes);
    }
    /* Its time of arrival is stored with its id only where the delay could matter. */
    if (now_ms - record->received_ms > MIN(LATE_MS, record->dedup_ttl_ms / 1000)) {
        shape += SHAPE_LATE;
        command_add_number(events, now_ms - record->received_ms);
    }
    if (record->key.bytes) {
        shape += SHAPE_KEYED;
        command_add(events, record->key);
    }
    return (char)('0' + shape);
}

static struct command accept_with(const char *script, const struct item_group *groups, size_t count)
{
    struct command accept = command_script(script, groups[0].prefix, slice_of("")), events = {0};
    int64_t now_ms = clock_wall_ms();
    command_add_number(&accept, (int64_t)count);
    for (const struct item_group *group = groups; group < groups + count; group++) {
        char shapes[BATCH_MAX_EVENTS];
        size_t arguments_before = events.count, bytes = 0;
        buffer_reserve(&events.arguments, group->count * 3 * FRAMING_BYTES);
        for (size_t i = 0; i < group->count; i++) {
            const struct record *record = group->items[i]->record;
            shapes[i] = add_event(&events, group->prefix, group->items[i], now_ms);
            bytes += record_head_bytes(record) + record->body.bytes + USAGE_EVENT_BYTES;
        }
        command_add(&accept, group->items[0]->record->endpoint);
        command_add(&accept, (struct slice){shapes, group->count});
        command_add_number(&accept, (int64_t)bytes);
        command_add_number(&accept, (int64_t)(events.count - arguments_before));
    }
    command_add_all(&accept, &events);
    buffer_release(&events.arguments);
    return accept;
}

struct command item_groups_accept(const struct item_group *groups, size_t count)
{
    return accept_with("accept", groups, count);
}

struct command item_groups_overfill(const struct item_group *groups, size_t count)
{
    struct command overfill = accept_with("write_and_accept", groups, count);
    int64_t records = 0;
    for (const struct item_group *group = groups; group < groups + count; group++)
        for (size_t i = 0; i < group->count; i++, records++) {
            command_add(&overfill, group->items[i]->record->endpoint);
            command_add_number(&overfill, group->items[i]->token);
            command_add_record(&overfill, group->items[i]->record, false);
        }
    command_add_number(&overfill, records);
    return overfill;
}

struct command item_group_delete(struct item_group group)
{
    struct command drop = command_on_records(group, "HDEL");
    for (size_t i = 0; i < group.count; i++)
        command_add_number(&drop, group.items[i]->token);
    return drop;
}
