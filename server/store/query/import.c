#include "store/query/import.h"
#include "base/clock.h"
#include "base/memory.h"
#include "store/body/large_body.h"

enum {
    BATCH_ITEMS = 300,
    BATCH_BYTES = 1 << 20,
};

/* A batch is one transaction on one endpoint, so that a broken restore leaves no stray record. */
struct import {
    struct client *client;
    bool merging;
    int64_t events_added;
    struct buffer endpoint;
    struct command records, body, script; /* an empty one is not sent */
    size_t item_count;
};

struct import *import_new(struct client *client, bool merging)
{
    struct import *import = memory_zeroed(sizeof *import);
    *import = (struct import){.client = client, .merging = merging};
    return import;
}

void import_free(struct import *import)
{
    buffer_release(&import->endpoint);
    buffer_release(&import->records.arguments);
    buffer_release(&import->body.arguments);
    buffer_release(&import->script.arguments);
    free(import);
}

static int queue(struct import *import, struct command *command, struct error *err)
{
    struct command taken = *command;
    *command = (struct command){0};
    return taken.count ? client_run(import->client, taken, err) : 0;
}

/* Redis checks its memory as a transaction's writes are queued, but not for a script alone. */
static struct command memory_check(const struct import *import)
{
    struct command command =
        client_key_command(import->client, "SET", import->endpoint.data, "nothing", 0);
    command_add_text(&command, "");
    return command;
}

int import_flush(struct import *import, struct error *err)
{
    if (!import->item_count)
        return 0;
    import->item_count = 0;
    if (client_run(import->client, command_of("MULTI"), err) < 0 ||
        client_run(import->client, memory_check(import), err) < 0 ||
        queue(import, &import->records, err) < 0 || queue(import, &import->body, err) < 0 ||
        queue(import, &import->script, err) < 0)
        return -1;
    redisReply *replies = client_call(import->client, command_of("EXEC"), err);
    if (!replies)
        return -1;
    int result = 0;
    for (size_t i = 0; i < replies->elements && result == 0; i++)
        if (reply_is_error(replies->element[i], ""))
            result = error_set(err, "Redis: %s", replies->element[i]->str);
    if (result == 0)
        import->events_added += reply_number_at(replies, replies->elements - 1);
    freeReplyObject(replies);
    return result;
}

static int make_room(struct import *import, struct slice endpoint, struct error *err)
{
    bool is_full = import->item_count >= BATCH_ITEMS || import->body.count ||
                   import->records.arguments.bytes + import->script.arguments.bytes >= BATCH_BYTES;
    bool is_same = slice_equal(endpoint, buffer_slice(&import->endpoint));
    if ((is_full || !is_same) && import_flush(import, err) < 0)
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

static void add_record(struct import *import, const struct stored_event *event)
{
    if (!import->records.count)
        import->records =
            client_key_command(import->client, "HSET", import->endpoint.data, "events", 0);
    command_add_number(&import->records, event->token);
    command_add_record(&import->records, &event->record);
    struct body_key key = {client_config(import->client)->redis_prefix, event->record.endpoint,
                           event->token};
    if (record_has_large_body(&event->record))
        import->body = large_body_write(key, event->record.body);
}

int import_event(struct import *import, const struct stored_event *event, struct error *err)
{
    const struct record *record = &event->record;
    struct remembered id = {record->endpoint, false, record->id_digest, event->position,
                            record->received_ms + record->dedup_ttl_ms};
    struct remembered guard = {record->endpoint, true, record->guard, event->position,
                               record->guard_ttl_ms ? record->received_ms + record->guard_ttl_ms
                                                    : 0};
    if (make_room(import, record->endpoint, err) < 0)
        return -1;
    add_record(import, event);

    struct command *script = &import->script;
    command_add_text(script, "event");
    command_add_number(script, event->token);
    command_add_number(script, event->position);
    command_add_text(script,
                     state_names[event->state == STATE_RUNNING ? STATE_PENDING : event->state]);
    command_add_number(script, event->attempts);
    command_add_number(script, event->state == STATE_RETRYING ? event->due_ms : event->finished_ms);
    command_add(script, event->attempt_log);
    command_add(script, record->key);
    add_key(import, &id);
    add_key(import, &guard);
    return 0;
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
