#include "store/query/event_batch.h"

/* What standing.lua says of each event. */
enum {
    STANDING_STATE,
    STANDING_POSITION,
    STANDING_ATTEMPTS,
    STANDING_TIMER_MS,
    STANDING_VERSION,
    STANDING_NUMBERS,
};

void event_batch_add(struct event_batch *batch, const struct row *row)
{
    struct event_group *group = batch->groups, *end = group + batch->group_count;
    while (group < end && group->cursor != row->cursor)
        group++;
    if (group == end)
        batch->groups[batch->group_count++] = (struct event_group){.cursor = row->cursor};
    group->has_waiting |= row->state == STATE_PENDING || row->state == STATE_RETRYING;
    batch->entries[batch->count++] = (struct event_entry){*row, group, group->count++, NULL};
}

void event_batch_empty(struct event_batch *batch)
{
    for (size_t i = 0; i < batch->group_count; i++) {
        freeReplyObject(batch->groups[i].standings);
        freeReplyObject(batch->groups[i].reasons);
        freeReplyObject(batch->groups[i].records);
    }
    freeReplyObject(batch->logs);
    freeReplyObject(batch->bodies);
    batch->logs = batch->bodies = NULL;
    batch->count = batch->group_count = 0;
}

static struct command with_tokens(struct command command, const struct event_batch *batch,
                                  const struct event_group *group, bool adds_states)
{
    for (const struct event_entry *e = batch->entries; e < batch->entries + batch->count; e++) {
        if (e->group == group)
            command_add_number(&command, e->row.token);
        if (e->group == group && adds_states)
            command_add_number(&command, e->row.state);
    }
    return command;
}

static bool wants_reasons(const struct event_batch *batch, const struct event_group *group)
{
    return batch->parts & BATCH_REASONS && group->has_waiting;
}

static int ask(struct event_batch *batch, struct client *client, struct command command,
               redisReply **reply, struct error *err)
{
    batch->last = reply;
    return client_ask(client, command, reply, err);
}

static int ask_for_group(struct event_batch *batch, struct event_group *group,
                         struct client *client, struct error *err)
{
    const char *endpoint = cursor_endpoint(group->cursor);
    int result = 0;
    if (batch->parts & BATCH_STANDINGS) {
        struct command standings = client_script(client, "standing", endpoint);
        result =
            ask(batch, client, with_tokens(standings, batch, group, true), &group->standings, err);
    }
    if (result == 0 && wants_reasons(batch, group)) {
        struct command reasons = waiting_command(client, endpoint, group->count);
        result =
            ask(batch, client, with_tokens(reasons, batch, group, false), &group->reasons, err);
    }
    if (result == 0 && batch->parts & BATCH_RECORDS) {
        struct command records = client_key_command(client, "HMGET", endpoint, "events", 0);
        result =
            ask(batch, client, with_tokens(records, batch, group, false), &group->records, err);
    }
    return result;
}

static void add_key_of(struct command *command, const struct client *client, const char *name,
                       const struct row *row)
{
    command_add_key(command, client_config(client)->redis_prefix,
                    slice_of(cursor_endpoint(row->cursor)), name, row->token);
}

/* A log of the wrong type reads as absent. */
static int ask_for_logs(struct event_batch *batch, struct client *client, struct error *err)
{
    struct command logs = command_of("MGET");
    for (const struct event_entry *e = batch->entries; e < batch->entries + batch->count; e++)
        add_key_of(&logs, client, "attempts", &e->row);
    return ask(batch, client, logs, &batch->logs, err);
}

/* The content comes through plain commands, since Lua would hash and copy every byte. */
int event_batch_ask(struct event_batch *batch, struct client *client, unsigned parts,
                    struct error *err)
{
    batch->parts = batch->count ? parts : 0;
    for (size_t i = 0; i < batch->group_count; i++)
        if (ask_for_group(batch, &batch->groups[i], client, err) < 0)
            return -1;
    if (batch->parts & BATCH_LOGS && ask_for_logs(batch, client, err) < 0)
        return -1;
    client_push(client);
    return 0;
}

static int64_t bytes_of(const redisReply *list)
{
    int64_t bytes = 0;
    for (size_t i = 0; list && i < list->elements; i++)
        bytes += (int64_t)list->element[i]->len;
    return bytes;
}

static int load_bodies(struct event_batch *batch, struct client *client, struct error *err)
{
    struct event_entry *wanting[EVENT_BATCH_ROWS];
    size_t count = 0;
    for (size_t i = 0; batch->parts & BATCH_BODIES && i < batch->count; i++)
        if (!cursor_is_omitted(batch->entries[i].row.cursor) &&
            record_has_copied_body(event_batch_record(batch, i)))
            wanting[count++] = &batch->entries[i];
    if (count == 0)
        return 0;
    struct command get = command_of("MGET");
    for (size_t i = 0; i < count; i++)
        add_key_of(&get, client, "body", &wanting[i]->row);
    if (!(batch->bodies = client_call(client, get, err)))
        return -1;
    for (size_t i = 0; i < count; i++)
        wanting[i]->body = batch->bodies->element[i];
    return 0;
}

int64_t event_batch_wait(struct event_batch *batch, struct client *client, struct cursors *cursors,
                         struct error *err)
{
    client_wait(client, batch->last);
    if (batch->parts & BATCH_LOGS && client_check(client, batch->logs, err) < 0)
        return -1;
    int64_t bytes = bytes_of(batch->logs);
    for (struct event_group *g = batch->groups; g < batch->groups + batch->group_count; g++) {
        bool has_failed =
            (batch->parts & BATCH_STANDINGS && client_check(client, g->standings, err) < 0) ||
            (wants_reasons(batch, g) && client_check(client, g->reasons, err) < 0) ||
            (batch->parts & BATCH_RECORDS && client_check(client, g->records, err) < 0);
        if (has_failed && !cursor_is_omitted(g->cursor) &&
            cursors_omit(cursors, g->cursor, err) < 0)
            return -1;
        bytes += bytes_of(g->records);
    }
    return load_bodies(batch, client, err) < 0 ? -1 : bytes + bytes_of(batch->bodies);
}

static struct slice text_of(const redisReply *reply)
{
    return reply && reply->str ? reply_slice(reply) : slice_of("");
}

struct slice event_batch_record(const struct event_batch *batch, size_t at)
{
    const struct event_entry *entry = &batch->entries[at];
    return text_of(entry->group->records->element[entry->index]);
}

struct slice event_batch_body(const struct event_batch *batch, size_t at)
{
    return text_of(batch->entries[at].body);
}

struct slice event_batch_log(const struct event_batch *batch, size_t at)
{
    return text_of(batch->parts & BATCH_LOGS ? batch->logs->element[at] : NULL);
}

struct event_standing event_batch_standing(const struct event_batch *batch, size_t at)
{
    const struct event_entry *entry = &batch->entries[at];
    const redisReply *numbers = entry->group->standings;
    size_t first = entry->index * STANDING_NUMBERS;
    int64_t state = reply_number_at(numbers, first + STANDING_STATE);
    return (struct event_standing){
        .has_gone = state < 0,
        .state = state < 0 ? entry->row.state : (enum state)state,
        .position = reply_number_at(numbers, first + STANDING_POSITION),
        .attempts = reply_number_at(numbers, first + STANDING_ATTEMPTS),
        .timer_ms = reply_number_at(numbers, first + STANDING_TIMER_MS),
        .version = reply_number_at(numbers, first + STANDING_VERSION),
    };
}

struct waiting event_batch_waiting(const struct event_batch *batch, size_t at,
                                   const struct config *config)
{
    const struct event_entry *entry = &batch->entries[at];
    if (!wants_reasons(batch, entry->group))
        return (struct waiting){WAITING_NONE, 0};
    return waiting_read(config, cursor_endpoint(entry->row.cursor),
                        entry->group->reasons->element[entry->index]);
}
