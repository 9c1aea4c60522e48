#include "store/accept/batch_item.h"
#include "base/random.h"
#include <stdatomic.h>

/* About what an argument takes beside a record. */
enum {
    FRAMING_BYTES = 48
};

/* How accept.lua is told of an event: '0' plus these. */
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

bool batch_item_is_large(const struct batch_item *item)
{
    return item->record->body.bytes > RECORD_INLINE_BODY_BYTES;
}

size_t batch_item_piece_bytes(const struct batch_item *item)
{
    return item->unsent_bytes < RECORD_PIECE_BYTES ? item->unsent_bytes : RECORD_PIECE_BYTES;
}

bool batch_item_is_completed_now(const struct batch_item *item)
{
    return item->unsent_bytes == batch_item_piece_bytes(item);
}

void batch_item_begin(struct batch_item *item)
{
    if (!item->token) {
        item->token = fresh_token();
        item->unsent_bytes = batch_item_is_large(item) ? item->record->body.bytes : 0;
    }
}

struct command batch_item_key_command(const char *prefix, const char *verb,
                                      const struct batch_item *item, const char *key, int64_t token)
{
    struct command command = command_of(verb);
    command_add_key(&command, prefix, item->record->endpoint, key, token);
    return command;
}

/* The end goes first, so that Redis allocates the body once. */
void batch_item_add_piece(struct command *command, const struct batch_item *item)
{
    size_t bytes = batch_item_piece_bytes(item), offset = item->unsent_bytes - bytes;
    command_add_number(command, (int64_t)offset);
    command_add(command, (struct slice){item->record->body.data + offset, bytes});
}

static char shape_of(const struct batch_item *item)
{
    const struct record *record = item->record;
    return (char)('0' + (record->guard_ttl_ms ? SHAPE_GUARDED : 0) +
                  (batch_item_is_large(item) ? SHAPE_LARGE : 0) +
                  (record->ignored ? SHAPE_IGNORED : 0) + (record->erased ? SHAPE_ERASED : 0));
}

/* Records go in with a plain command, since Lua would hash and copy every byte. */
struct command batch_items_write_command(const char *prefix, struct batch_item *const *items,
                                         size_t count)
{
    struct command write = batch_item_key_command(prefix, "HSET", items[0], "events", 0);
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += record_head_bytes(items[i]->record) +
                 (batch_item_is_large(items[i]) ? 0 : items[i]->record->body.bytes);
    buffer_reserve(&write.arguments, bytes + count * FRAMING_BYTES);
    for (size_t i = 0; i < count; i++) {
        command_add_number(&write, items[i]->token);
        command_add_record(&write, items[i]->record);
    }
    return write;
}

struct command batch_items_accept_command(const char *prefix, struct batch_item *const *items,
                                          size_t count)
{
    struct command accept = command_script("accept", prefix, items[0]->record->endpoint);
    buffer_reserve(&accept.arguments, count * 3 * FRAMING_BYTES);

    char shapes[BATCH_MAX_EVENTS];
    for (size_t i = 0; i < count; i++)
        shapes[i] = shape_of(items[i]);
    command_add(&accept, (struct slice){shapes, count});

    for (size_t i = 0; i < count; i++) {
        const struct record *record = items[i]->record;
        command_add_number(&accept, items[i]->token);
        command_add_digest_key(&accept, prefix, record->endpoint, "id", &record->id_digest);
        command_add_number(&accept, record->dedup_ttl_ms);
        if (record->guard_ttl_ms) {
            command_add_digest_key(&accept, prefix, record->endpoint, "guard", &record->guard);
            command_add_number(&accept, record->guard_ttl_ms);
        }
        if (batch_item_is_large(items[i]))
            command_add_number(&accept, (int64_t)record->body.bytes);
    }
    return accept;
}
