#include "store/query/import.h"
#include "base/clock.h"
#include "base/memory.h"
#include "redis/protocol/connection.h"
#include "store/body/separate_body.h"
#include "store/shares/usage.h"

enum {
    BATCH_ITEMS = 500, /* at most STEP in prelude.states.lua */
    BATCH_BYTES = 1 << 20,
    AMPLE_ROOM_BYTES = 64 << 20,
};

/* How many of an event's fields import.lua is given. Each costs Redis time, even if it is empty. */
enum fields {
    FIELDS_OF_NEW = 5,
    FIELDS_WITH_PAST = 9,
    FIELDS_WITH_KEY_AND_GUARD = 12,
};

struct sent_batch {
    char *endpoint;
    redisReply *added;
};

/* A batch is one atomic step on one endpoint, so that a broken restore leaves no stray record.
 * While Redis has ample room, the next is sent before it has answered one. */
struct import {
    struct client *client;
    bool merging;
    int64_t events_added, largest_body_bytes;
    struct buffer endpoint;
    struct command script;
    struct command records; /* tokens and records, without a verb */
    size_t item_count;
    struct sent_batch *sent; /* NULL while no batch is under way */
    int64_t unchecked_bytes; /* so many more may be sent before the memory is checked again */
};

struct import *import_new(struct client *client, bool merging, int64_t largest_body_bytes)
{
    struct import *import = memory_zeroed(sizeof *import);
    *import = (struct import){
        .client = client, .merging = merging, .largest_body_bytes = largest_body_bytes};
    return import;
}

static void sent_batch_free(struct sent_batch *sent)
{
    if (!sent)
        return;
    freeReplyObject(sent->added);
    free(sent->endpoint);
    free(sent);
}

void import_free(struct import *import)
{
    client_wait(import->client, NULL);
    sent_batch_free(import->sent);
    buffer_release(&import->endpoint);
    buffer_release(&import->script.arguments);
    buffer_release(&import->records.arguments);
    free(import);
}

int64_t import_room(int64_t limit_bytes, int64_t largest_body_bytes)
{
    return limit_bytes + limit_bytes / 16 + largest_body_bytes;
}

static int check_memory(struct import *import, struct error *err)
{
    struct usage usage = {0};
    redisReply *info = client_call(import->client, command_of("INFO", "memory"), err);
    if (!info)
        return -1;
    usage_read_memory(&usage, info);
    freeReplyObject(info);
    bool is_ample = !usage.limit_bytes || usage.used_bytes + AMPLE_ROOM_BYTES < usage.limit_bytes;
    import->unchecked_bytes = is_ample ? AMPLE_ROOM_BYTES / 8 : 0;
    if (usage.limit_bytes &&
        usage.used_bytes > import_room(usage.limit_bytes, import->largest_body_bytes))
        return error_set(err, "Redis is out of memory");
    return 0;
}

static int count_added(struct import *import, const struct sent_batch *sent, struct error *err)
{
    client_wait(import->client, &sent->added);
    const redisReply *added = sent->added;
    if (added && added->elements) /* It was a transaction, in which either command can fail. */
        added = added->element[reply_is_error(added->element[1], "")];
    if (client_check(import->client, added, err) < 0)
        return omissions_add_endpoint(NULL, import->client, sent->endpoint, err);
    import->events_added += reply_number(added);
    return 0;
}

/* Waits for the batch under way, whose place the next one takes. That may be NULL. */
static int finish_batch(struct import *import, struct sent_batch *next, struct error *err)
{
    int result = import->sent ? count_added(import, import->sent, err) : 0;
    sent_batch_free(import->sent);
    import->sent = next;
    return result;
}

/* Lua would hash and copy every byte of the records, but a full Redis takes them no other way. */
static void send_as_transaction(struct import *import, struct connection *connection,
                                redisReply **added)
{
    struct command multi = command_of("MULTI"), exec = command_of("EXEC");
    struct command write =
        client_key_command(import->client, "HSET", import->endpoint.data, "events", 0);
    command_add_all(&write, &import->records);
    connection_send(connection, &multi, NULL, NULL);
    connection_send(connection, &import->script, NULL, NULL);
    connection_send(connection, &write, NULL, NULL);
    connection_ask(connection, &exec, added);
}

static size_t batch_bytes(const struct import *import)
{
    return import->script.arguments.bytes + import->records.arguments.bytes;
}

static int send_batch(struct import *import, struct error *err)
{
    if (!import->item_count)
        return 0;
    if (import->unchecked_bytes <= 0 &&
        (finish_batch(import, NULL, err) < 0 || check_memory(import, err) < 0))
        return -1;
    struct connection *connection = client_connection(import->client, err);
    if (!connection)
        return -1;
    struct sent_batch *sent = memory_zeroed(sizeof *sent);
    sent->endpoint = memory_copy_slice(buffer_slice(&import->endpoint));
    bool is_ample = import->unchecked_bytes > 0;
    import->unchecked_bytes -= (int64_t)batch_bytes(import);
    if (is_ample && !import->merging && import->records.count) {
        send_as_transaction(import, connection, &sent->added);
    } else {
        command_add_text(&import->script, "records");
        command_add_all(&import->script, &import->records);
        connection_ask(connection, &import->script, &sent->added);
    }
    connection_push(connection);
    buffer_clear(&import->records.arguments);
    import->item_count = import->records.count = 0;
    return finish_batch(import, sent, err);
}

int import_flush(struct import *import, struct error *err)
{
    return send_batch(import, err) < 0 ? -1 : finish_batch(import, NULL, err);
}

static int make_room(struct import *import, struct slice endpoint, struct error *err)
{
    bool is_full = import->item_count >= BATCH_ITEMS || batch_bytes(import) >= BATCH_BYTES;
    bool is_same = slice_equal(endpoint, buffer_slice(&import->endpoint));
    if ((is_full || !is_same) && send_batch(import, err) < 0)
        return -1;
    if (!is_same) {
        buffer_clear(&import->endpoint);
        buffer_add_slice(&import->endpoint, endpoint);
    }
    if (import->item_count++ == 0) {
        import->script = client_script(import->client, "import", import->endpoint.data);
        command_add_number(&import->script, import->merging);
    }
    return 0;
}

static void add_key(struct import *import, const struct remembered *id)
{
    int64_t left_ms = id->expires_ms - clock_wall_ms();
    if (left_ms > 0)
        command_add_digest_key(&import->script, client_config(import->client)->redis_prefix,
                               id->endpoint, id->is_guard ? "guard" : "id", &id->digest);
    else
        command_add_text(&import->script, "");
    command_add_number(&import->script, left_ms);
}

/* The pieces expire unless the script follows, so the body of an event that is held is left alone.
 */
static int write_large_body(struct import *import, const struct stored_event *event,
                            struct error *err)
{
    struct client *client = import->client;
    struct slice body = event->record.body;
    struct body_key key = {client_config(client)->redis_prefix, event->record.endpoint,
                           event->token};
    int64_t position = events_position_of(client, import->endpoint.data, event->token, err);
    int result = position < 0 ? -1 : 0;
    import->unchecked_bytes -= (int64_t)body.bytes;
    for (size_t done = 0; !position && result == 0 && done < body.bytes; done += RECORD_PIECE_BYTES)
        result = client_run(client, separate_body_overfill(key, body, done), err);
    return result;
}

struct remembered import_id_of(const struct stored_event *event, bool is_guard)
{
    const struct record *record = &event->record;
    int64_t ttl_ms = is_guard ? record->guard_ttl_ms : record->dedup_ttl_ms;
    return (struct remembered){record->endpoint, is_guard,
                               is_guard ? record->guard : record->id_digest, event->position,
                               ttl_ms ? record->received_ms + ttl_ms : 0};
}

static void add_fields(struct import *import, const struct stored_event *event)
{
    const struct record *record = &event->record;
    struct remembered id = import_id_of(event, false), guard = import_id_of(event, true);
    enum state state = event->state == STATE_RUNNING ? STATE_PENDING : event->state;
    bool has_past = state != STATE_PENDING || event->attempts || event->attempt_log.bytes;
    enum fields fields = record->key.bytes || guard.expires_ms ? FIELDS_WITH_KEY_AND_GUARD
                         : has_past                            ? FIELDS_WITH_PAST
                                                               : FIELDS_OF_NEW;
    struct command *script = &import->script;
    command_add_number(script, fields);
    command_add_number(script, event->token);
    command_add_number(script, (int64_t)(record_head_bytes(record) + record->body.bytes));
    command_add_number(script, event->position);
    add_key(import, &id);
    if (fields >= FIELDS_WITH_PAST) {
        command_add_text(script, state_names[state]);
        command_add_number(script, event->attempts);
        command_add_number(script, state == STATE_RETRYING ? event->due_ms : event->finished_ms);
        command_add(script, event->attempt_log);
    }
    if (fields == FIELDS_WITH_KEY_AND_GUARD) {
        command_add(script, record->key);
        add_key(import, &guard);
    }
}

int import_event(struct import *import, const struct stored_event *event, struct error *err)
{
    const struct record *record = &event->record;
    bool is_large = record_has_large_body(record);
    if (make_room(import, record->endpoint, err) < 0 ||
        (is_large && write_large_body(import, event, err) < 0))
        return -1;

    command_add_number(&import->records, event->token);
    command_add_record(&import->records, record, record->is_body_separate);
    if (is_large) {
        command_add_text(&import->script, "large");
        command_add_number(&import->script, event->token);
    } else if (record->is_body_separate) {
        command_add_text(&import->script, "body");
        command_add_number(&import->script, event->token);
        command_add(&import->script, record->body);
    }
    add_fields(import, event);
    return is_large ? import_flush(import, err) : 0;
}

int import_id(struct import *import, const struct remembered *id, struct error *err)
{
    /* A scan mixes the endpoints, and an id names its own key: any batch can take it. */
    struct slice endpoint = import->item_count ? buffer_slice(&import->endpoint) : id->endpoint;
    if (make_room(import, endpoint, err) < 0)
        return -1;
    command_add_text(&import->script, "id");
    add_key(import, id);
    command_add_number(&import->script, id->value);
    return 0;
}

int64_t import_events_added(const struct import *import)
{
    return import->events_added;
}
