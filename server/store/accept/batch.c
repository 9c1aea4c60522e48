#include "store/accept/batch.h"
#include "base/memory.h"

#define UPLOAD_TTL_MS "60000" /* clears away the pieces of a body that was never completed */
#define REPLICA_WAIT_MS "1000"

struct batch {
    struct connection *connection;
    const struct config *config;
    batch_done_fn *done;
    void *context;
    struct error failure;
    bool redis_is_full, blames_keys;
    size_t count, bytes;
    /* The items that this batch completes, endpoint by endpoint; each group has one script. */
    size_t group_count, piece_count;
    uint16_t group_ends[BATCH_MAX_EVENTS];
    struct batch_item *grouped[BATCH_MAX_EVENTS];
    struct batch_item *items[BATCH_MAX_EVENTS];
};

static const char *prefix_of(const struct batch *batch)
{
    return batch->config->redis_prefix;
}

struct batch *batch_new(struct connection *connection, const struct config *config)
{
    struct batch *batch = memory_zeroed(sizeof *batch);
    batch->connection = connection;
    batch->config = config_retain(config);
    return batch;
}

bool batch_add(struct batch *batch, struct batch_item *item)
{
    batch_item_begin(item);
    batch->items[batch->count++] = item;
    batch->bytes +=
        record_head_bytes(item->record) +
        (batch_item_is_large(item) ? batch_item_piece_bytes(item) : item->record->body.bytes);
    return batch->count < BATCH_MAX_EVENTS && batch->bytes < BATCH_MAX_BYTES;
}

void batch_add_in_order(struct batch *batch, struct batch_item *items, size_t count)
{
    /* A piece that does not complete its body fills the batch. */
    _Static_assert((size_t)BATCH_MAX_BYTES <= (size_t)RECORD_PIECE_BYTES, "none may overtake it");
    for (size_t i = 0; i < count && batch_add(batch, &items[i]);)
        i++;
}

static void group_by_endpoint(struct batch *batch)
{
    bool placed[BATCH_MAX_EVENTS] = {0};
    uint16_t grouped = 0;
    for (size_t first = 0; first < batch->count; first++) {
        if (placed[first] || !batch_item_is_completed_now(batch->items[first]))
            continue;
        for (size_t i = first; i < batch->count; i++) {
            struct batch_item *item = batch->items[i];
            if (batch_item_is_completed_now(item) &&
                slice_equal(item->record->endpoint, batch->items[first]->record->endpoint)) {
                placed[i] = true;
                batch->grouped[grouped++] = item;
            }
        }
        batch->group_ends[batch->group_count++] = grouped;
    }
}

static struct batch_item **group_at(struct batch *batch, size_t index, size_t *count)
{
    size_t start = index ? batch->group_ends[index - 1] : 0;
    *count = batch->group_ends[index] - start;
    return batch->grouped + start;
}

static void note_error(struct batch *batch, const redisReply *reply)
{
    if (batch->failure.message[0] || (reply && reply->type != REDIS_REPLY_ERROR))
        return;
    error_set(&batch->failure, "%s", reply ? reply->str : connection_failure(batch->connection));
    batch->redis_is_full = reply && strstr(reply->str, "OOM ");
    batch->blames_keys = reply_blames_keys(reply);
}

static void on_queued(void *context, const redisReply *reply)
{
    note_error(context, reply);
}

static void queue_command(struct batch *batch, struct command command)
{
    connection_send(batch->connection, &command, on_queued, batch);
}

static void queue_piece(struct batch *batch, const struct batch_item *item)
{
    struct command write =
        batch_item_key_command(prefix_of(batch), "SETRANGE", item, "body", item->token);
    batch_item_add_piece(&write, item);
    queue_command(batch, write);

    struct command expire =
        batch_item_key_command(prefix_of(batch), "PEXPIRE", item, "body", item->token);
    command_add_text(&expire, UPLOAD_TTL_MS);
    queue_command(batch, expire);
    batch->piece_count++;
}

/* A script that failed leaves its records behind, where nothing would find them. */
static void drop_records(struct batch *batch, struct batch_item *const *items, size_t count)
{
    struct command drop = batch_item_key_command(prefix_of(batch), "HDEL", items[0], "events", 0);
    for (size_t i = 0; i < count; i++)
        command_add_number(&drop, items[i]->token);
    connection_send(batch->connection, &drop, NULL, NULL);
}

static void read_group(struct batch *batch, size_t group, const redisReply *outcomes)
{
    size_t count;
    struct batch_item **items = group_at(batch, group, &count);
    /* Once an id may be remembered, its event must stay. */
    if (outcomes->type == REDIS_REPLY_ERROR && !reply_is_error(outcomes, "PARTLY"))
        drop_records(batch, items, count);
    for (size_t i = 0; outcomes->type == REDIS_REPLY_STRING && i < count; i++)
        items[i]->state = outcomes->str[i] == 'n' ? BATCH_ITEM_NEW : BATCH_ITEM_DUPLICATE;
}

static void read_outcomes(struct batch *batch, const redisReply *results)
{
    for (size_t i = 0; i < results->elements; i++)
        note_error(batch, results->element[i]);
    for (size_t group = 0; group < batch->group_count; group++)
        read_group(batch, group, results->element[2 * (batch->piece_count + group) + 1]);
}

static void finish(struct batch *batch)
{
    const char *failure = batch->failure.message[0] ? batch->failure.message : NULL;
    bool server_is_sound = batch->redis_is_full || batch->blames_keys;
    for (size_t i = 0; i < batch->count; i++) {
        struct batch_item *item = batch->items[i];
        if (!failure) {
            item->unsent_bytes -= batch_item_piece_bytes(item);
            continue;
        }
        if (server_is_sound && batch_item_is_large(item) && item->state == BATCH_ITEM_UNSTORED) {
            struct command drop =
                batch_item_key_command(prefix_of(batch), "DEL", item, "body", item->token);
            connection_send(batch->connection, &drop, NULL, NULL);
        }
        *item = (struct batch_item){.record = item->record};
    }
    /* Dialling again finds the present primary, and loads the scripts anew. */
    if (failure && !server_is_sound)
        connection_retire(batch->connection, failure);
    batch->done(batch->context, batch->items, batch->count, failure);
    config_release(batch->config);
    free(batch);
}

static void clear_failure(struct batch *batch)
{
    batch->failure.message[0] = '\0';
    batch->redis_is_full = batch->blames_keys = false;
}

static void on_replicated(void *context, const redisReply *reply)
{
    struct batch *batch = context;
    note_error(batch, reply);
    if (reply && reply->type == REDIS_REPLY_INTEGER &&
        reply->integer < connection_replicas(batch->connection))
        error_set(&batch->failure, "a replica has not confirmed the write");
    finish(batch);
}

static void confirm(struct batch *batch)
{
    if (batch->failure.message[0] || !connection_replicas(batch->connection)) {
        finish(batch);
        return;
    }
    struct command wait = command_of("WAIT");
    command_add_number(&wait, connection_replicas(batch->connection));
    command_add_text(&wait, REPLICA_WAIT_MS);
    connection_send(batch->connection, &wait, on_replicated, batch);
}

static void on_accepted_alone(void *context, const redisReply *reply)
{
    note_error(context, reply);
    if (reply)
        read_group(context, 0, reply);
    confirm(context);
}

static void on_overfilled(void *context, const redisReply *reply)
{
    struct batch *batch = context;
    note_error(batch, reply);
    if (batch->failure.message[0] || !batch_item_is_completed_now(batch->items[0])) {
        confirm(batch);
        return;
    }
    struct command accept = batch_items_accept_command(prefix_of(batch), batch->items, 1);
    connection_send(batch->connection, &accept, on_accepted_alone, batch);
}

/* A body's first piece takes all its memory, and a full Redis refuses every transaction. Starting
 * over would fill it again, for ever, with the whole spool waiting behind. */
static void overfill(struct batch *batch, const struct batch_item *item)
{
    struct command write = command_script("overfill", prefix_of(batch), item->record->endpoint);
    command_add_number(&write, item->token);
    batch_item_add_piece(&write, item);
    command_add_text(&write, UPLOAD_TTL_MS);
    if (batch_item_is_completed_now(item))
        command_add_record(&write, item->record);
    clear_failure(batch);
    connection_send(batch->connection, &write, on_overfilled, batch);
}

static void send_transaction(struct batch *batch);

static void on_shed(void *context, const redisReply *reply)
{
    struct batch *batch = context;
    const struct batch_item *first = batch->items[0];
    if (reply && reply->type == REDIS_REPLY_INTEGER && reply->integer > 0)
        send_transaction(batch);
    else if (batch->count == 1 && batch_item_is_large(first) &&
             first->unsent_bytes < first->record->body.bytes)
        overfill(batch, first);
    else
        finish(batch);
}

static void on_executed(void *context, const redisReply *reply)
{
    struct batch *batch = context;
    note_error(batch, reply);
    bool ran = reply && reply->type == REDIS_REPLY_ARRAY;
    if (ran)
        read_outcomes(batch, reply);
    if (ran || !batch->redis_is_full) {
        confirm(batch);
        return;
    }
    struct command shed = command_script("shed", prefix_of(batch), slice_of(""));
    connection_send(batch->connection, &shed, on_shed, batch);
}

static void send_transaction(struct batch *batch)
{
    clear_failure(batch);
    batch->piece_count = 0;
    queue_command(batch, command_of("MULTI"));
    for (size_t i = 0; i < batch->count; i++)
        if (batch_item_is_large(batch->items[i]))
            queue_piece(batch, batch->items[i]);
    for (size_t group = 0; group < batch->group_count; group++) {
        size_t count;
        struct batch_item **items = group_at(batch, group, &count);
        queue_command(batch, batch_items_write_command(prefix_of(batch), items, count));
        queue_command(batch, batch_items_accept_command(prefix_of(batch), items, count));
    }
    struct command execute = command_of("EXEC");
    connection_send(batch->connection, &execute, on_executed, batch);
}

void batch_send(struct batch *batch, batch_done_fn *done, void *context)
{
    batch->done = done;
    batch->context = context;
    group_by_endpoint(batch);
    send_transaction(batch);
}
