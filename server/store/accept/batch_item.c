#include "store/accept/batch_item.h"
#include "base/random.h"
#include "store/body/large_body.h"
#include <stdatomic.h>

enum {
    FRAMING_BYTES = 48 /* about what the protocol adds to a record or an argument */
};

/* An event's shape, as accept.lua reads it, is the character '0' plus these flags. */
enum shape {
    SHAPE_GUARDED = 1,
    SHAPE_LARGE = 2,
    SHAPE_IGNORED = 4,
    SHAPE_ERASED = 8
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
    item->piece_bytes = large_body_piece_bytes(item->record->body, item->sent_bytes);
    item->is_last_piece = item->sent_bytes + item->piece_bytes == item->record->body.bytes;
}

static char shape_of(const struct record *record)
{
    return (char)('0' + (record->guard_ttl_ms ? SHAPE_GUARDED : 0) +
                  (record_has_large_body(record) ? SHAPE_LARGE : 0) +
                  (record->ignored ? SHAPE_IGNORED : 0) + (record->erased ? SHAPE_ERASED : 0));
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
        bytes += record_inline_bytes(group.items[i]->record) + FRAMING_BYTES;
    buffer_reserve(&write.arguments, bytes);
    for (size_t i = 0; i < group.count; i++) {
        command_add_number(&write, group.items[i]->token);
        command_add_record(&write, group.items[i]->record);
    }
    return write;
}

struct command item_group_accept(struct item_group group)
{
    struct slice endpoint = group.items[0]->record->endpoint;
    struct command accept = command_script("accept", group.prefix, endpoint);
    buffer_reserve(&accept.arguments, group.count * 3 * FRAMING_BYTES);

    char shapes[BATCH_MAX_EVENTS];
    for (size_t i = 0; i < group.count; i++)
        shapes[i] = shape_of(group.items[i]->record);
    command_add(&accept, (struct slice){shapes, group.count});

    for (size_t i = 0; i < group.count; i++) {
        const struct record *record = group.items[i]->record;
        command_add_number(&accept, group.items[i]->token);
        command_add_digest_key(&accept, group.prefix, endpoint, "id", &record->id_digest);
        command_add_number(&accept, record->dedup_ttl_ms);
        if (record->guard_ttl_ms) {
            command_add_digest_key(&accept, group.prefix, endpoint, "guard", &record->guard);
            command_add_number(&accept, record->guard_ttl_ms);
        }
        if (record_has_large_body(record))
            command_add_number(&accept, (int64_t)record->body.bytes);
    }
    return accept;
}

struct command item_group_delete(struct item_group group)
{
    struct command drop = command_on_records(group, "HDEL");
    for (size_t i = 0; i < group.count; i++)
        command_add_number(&drop, group.items[i]->token);
    return drop;
}
