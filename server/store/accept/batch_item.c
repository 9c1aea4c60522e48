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

bool entry_is_large(const struct entry *entry)
{
    return entry->record->body.bytes > RECORD_INLINE_BODY_BYTES;
}

size_t entry_piece_bytes(const struct entry *entry)
{
    return entry->unsent_bytes < RECORD_PIECE_BYTES ? entry->unsent_bytes : RECORD_PIECE_BYTES;
}

bool entry_is_completed_now(const struct entry *entry)
{
    return entry->unsent_bytes == entry_piece_bytes(entry);
}

void entry_begin(struct entry *entry)
{
    if (!entry->token) {
        entry->token = fresh_token();
        entry->unsent_bytes = entry_is_large(entry) ? entry->record->body.bytes : 0;
    }
}

struct command entry_key_command(const char *prefix, const char *verb, const struct entry *entry,
                                 const char *key, int64_t token)
{
    struct command command = command_of(verb);
    command_add_key(&command, prefix, entry->record->endpoint, key, token);
    return command;
}

/* The end goes first, so that Redis allocates the body once. */
void entry_add_piece(struct command *command, const struct entry *entry)
{
    size_t bytes = entry_piece_bytes(entry), offset = entry->unsent_bytes - bytes;
    command_add_number(command, (int64_t)offset);
    command_add(command, (struct slice){entry->record->body.data + offset, bytes});
}

static char shape_of(const struct entry *entry)
{
    const struct record *record = entry->record;
    return (char)('0' + (record->guard_ttl_ms ? SHAPE_GUARDED : 0) +
                  (entry_is_large(entry) ? SHAPE_LARGE : 0) +
                  (record->ignored ? SHAPE_IGNORED : 0) + (record->erased ? SHAPE_ERASED : 0));
}

/* Records go in with a plain command, since Lua would hash and copy every byte. */
struct command entries_write_command(const char *prefix, struct entry *const *entries, size_t count)
{
    struct command write = entry_key_command(prefix, "HSET", entries[0], "events", 0);
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += record_head_bytes(entries[i]->record) +
                 (entry_is_large(entries[i]) ? 0 : entries[i]->record->body.bytes);
    buffer_reserve(&write.arguments, bytes + count * FRAMING_BYTES);
    for (size_t i = 0; i < count; i++) {
        command_add_number(&write, entries[i]->token);
        command_add_record(&write, entries[i]->record);
    }
    return write;
}

struct command entries_accept_command(const char *prefix, struct entry *const *entries,
                                      size_t count)
{
    struct command accept = command_script("accept", prefix, entries[0]->record->endpoint);
    buffer_reserve(&accept.arguments, count * 3 * FRAMING_BYTES);

    char shapes[BATCH_MAX_EVENTS];
    for (size_t i = 0; i < count; i++)
        shapes[i] = shape_of(entries[i]);
    command_add(&accept, (struct slice){shapes, count});

    for (size_t i = 0; i < count; i++) {
        const struct record *record = entries[i]->record;
        command_add_number(&accept, entries[i]->token);
        command_add_digest_key(&accept, prefix, record->endpoint, "id", &record->id_digest);
        command_add_number(&accept, record->dedup_ttl_ms);
        if (record->guard_ttl_ms) {
            command_add_digest_key(&accept, prefix, record->endpoint, "guard", &record->guard);
            command_add_number(&accept, record->guard_ttl_ms);
        }
        if (entry_is_large(entries[i]))
            command_add_number(&accept, (int64_t)record->body.bytes);
    }
    return accept;
}
