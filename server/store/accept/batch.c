#include "store/accept/batch.h"
#include "base/memory.h"
#include "base/words.h"
#include "redis/custody.h"
#include "store/body/separate_body.h"

#define REPLICA_WAIT_MS "1000"
#define SHED_BYTES "1048576"

enum {
    COPY_GAIN = 3 /* Redis copies a body about so many times as fast as it takes one in */
};

/* A batch is a state machine. In each step it waits for one reply from Redis: command_for says what
 * the step sends, and step_after says where the reply leads. Most batches need only the first. */
enum step {
    STEP_WRITE,     /* One transaction writes the records and pieces, and runs accept.lua. */
    STEP_SHED,      /* Redis is full, so old history is dropped before the write is tried again. */
    STEP_OVERFILL,  /* There is no history left, but a large body may go on. */
    STEP_ACCEPT,    /* That was its last piece, so accept.lua runs outside a transaction. */
    STEP_FORCE,     /* There is no history left, but these small events may pass the limit. */
    STEP_REPLICATE, /* The replicas must confirm the write. */
    STEP_DONE,
};

struct batch {
    struct connection *connection;
    const struct config *config;
    batch_done_fn *done;
    void *context;
    batch_invite_fn *invite; /* or NULL */
    size_t guest_count;      /* the commands that it has sent */
    enum step step;
    int64_t receipt;
    struct error failure; /* the first one since the last write began */
    bool redis_is_full, blames_keys;
    size_t count, bytes;
    struct batch_item *items[BATCH_MAX_EVENTS];
    /* The items that this batch completes, in one group for each endpoint. */
    struct batch_item *grouped[BATCH_MAX_EVENTS];
    struct item_group *groups;
    size_t group_count;
    char **group_failures; /* what the items point to */
};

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
    if (batch->count)
        batch_item_try_copying(item, batch->items[batch->count - 1]);
    batch->items[batch->count++] = item;
    batch->bytes +=
        record_head_bytes(item->record) + item->piece_bytes / (item->original ? COPY_GAIN : 1);
    return batch->count < BATCH_MAX_EVENTS && batch->bytes < BATCH_MAX_BYTES;
}

void batch_add_in_order(struct batch *batch, struct batch_item *items, size_t count)
{
    /* A piece that does not complete its body fills the batch, so no later item overtakes it. */
    _Static_assert((size_t)BATCH_MAX_BYTES <= (size_t)RECORD_PIECE_BYTES, "a piece fills a batch");
    for (size_t i = 0; i < count && batch_add(batch, &items[i]);)
        i++;
}

void batch_set_invite(struct batch *batch, batch_invite_fn *invite)
{
    batch->invite = invite;
}

static void group_by_endpoint(struct batch *batch)
{
    bool placed[BATCH_MAX_EVENTS] = {0};
    struct batch_item **next = batch->grouped;
    batch->groups = memory_resize(NULL, batch->count, sizeof *batch->groups);
    for (size_t first = 0; first < batch->count; first++) {
        if (placed[first] || !batch->items[first]->is_last_piece)
            continue;
        struct batch_item **start = next;
        for (size_t i = first; i < batch->count; i++) {
            struct batch_item *item = batch->items[i];
            if (!placed[i] && item->is_last_piece &&
                slice_equal(item->record->endpoint, batch->items[first]->record->endpoint)) {
                placed[i] = true;
                *next++ = item;
            }
        }
        batch->groups[batch->group_count++] =
            (struct item_group){batch->config->redis_prefix, start, (size_t)(next - start)};
    }
}

static struct body_key body_key_of(const struct batch *batch, const struct batch_item *item)
{
    return (struct body_key){batch->config->redis_prefix, item->record->endpoint, item->token};
}

static void note_error(void *context, const redisReply *reply)
{
    struct batch *batch = context;
    if (batch->failure.message[0] || (reply && reply->type != REDIS_REPLY_ERROR))
        return;
    error_set(&batch->failure, "%s", reply ? reply->str : connection_failure(batch->connection));
    batch->redis_is_full = reply && strstr(reply->str, "OOM ");
    batch->blames_keys = reply_blames_keys(reply);
}

static void clear_failure(struct batch *batch)
{
    batch->failure.message[0] = '\0';
    batch->redis_is_full = batch->blames_keys = false;
}

static void send_command(struct batch *batch, struct command command, reply_fn *done)
{
    connection_send(batch->connection, &command, done, batch);
}

static void queue_transaction(struct batch *batch)
{
    send_command(batch, command_of("MULTI"), note_error);
    custody_count(batch->connection, note_error, batch);
    for (size_t i = 0; i < batch->count; i++) {
        const struct batch_item *item = batch->items[i];
        if (!item->is_body_separate)
            continue;
        struct body_key key = body_key_of(batch, item);
        send_command(batch,
                     item->original
                         ? separate_body_copy(key, body_key_of(batch, item->original))
                         : separate_body_write_piece(key, item->record->body, item->sent_bytes),
                     note_error);
        send_command(batch, separate_body_expire(key), note_error);
    }
    for (size_t i = 0; i < batch->group_count; i++)
        send_command(batch, item_group_write(batch->groups[i]), note_error);
    if (batch->group_count)
        send_command(batch, item_groups_accept(batch->groups, batch->group_count), note_error);
    connection_admit_guests(batch->connection, note_error, batch);
    for (size_t i = 0; batch->invite && i < batch->group_count; i++)
        batch->invite(batch->context, batch->groups[i].items[0]->record->endpoint);
    batch->guest_count = connection_end_guests(batch->connection);
}

static struct command command_for(struct batch *batch)
{
    const struct batch_item *first = batch->items[0];
    struct command command = {0};
    switch (batch->step) {
    case STEP_WRITE:
        clear_failure(batch);
        queue_transaction(batch);
        return command_of("EXEC");
    case STEP_SHED:
        command = command_script("shed", batch->config->redis_prefix, slice_of(""));
        command_add_text(&command, SHED_BYTES);
        break;
    case STEP_OVERFILL:
        clear_failure(batch);
        command = separate_body_overfill(body_key_of(batch, first), first->record->body,
                                         first->sent_bytes);
        if (first->is_last_piece)
            command_add_record(&command, first->record, first->is_body_separate);
        break;
    case STEP_ACCEPT:
        return item_groups_accept(batch->groups, 1);
    case STEP_FORCE:
        clear_failure(batch);
        for (size_t i = 0; i < batch->count; i++)
            batch->items[i]->is_body_separate = false;
        return item_groups_overfill(batch->groups, batch->group_count);
    case STEP_REPLICATE:
        command = command_of("WAIT");
        command_add_number(&command, connection_replicas(batch->connection));
        command_add_text(&command, REPLICA_WAIT_MS);
        break;
    case STEP_DONE:
        break;
    }
    return command;
}

static void fail_item(struct batch *batch, struct batch_item *item, const char *failure)
{
    if (item->is_body_separate && item->state == BATCH_ITEM_UNSTORED)
        send_command(batch, separate_body_delete(body_key_of(batch, item)), NULL);
    item->state = BATCH_ITEM_FAILED;
    item->failure = failure;
}

/* The records of a group that was not accepted are deleted. Should that not get through, the sweep
 * finds them. */
static void read_outcomes(struct batch *batch, const redisReply *reply)
{
    note_error(batch, reply);
    for (size_t g = 0; g < batch->group_count; g++) {
        struct item_group group = batch->groups[g];
        const char *outcomes = reply->type == REDIS_REPLY_ARRAY ? reply->element[g]->str : NULL;
        if (outcomes && *outcomes != '!') {
            for (size_t i = 0; i < group.count; i++)
                group.items[i]->state = i < reply->element[g]->len && outcomes[i] == 'd'
                                            ? BATCH_ITEM_DUPLICATE
                                            : BATCH_ITEM_NEW;
            continue;
        }
        send_command(batch, item_group_delete(group), NULL);
        char *failure = memory_copy_text(outcomes ? outcomes + 1 : batch->failure.message);
        words_add(&batch->group_failures, failure);
        for (size_t i = 0; i < group.count; i++)
            fail_item(batch, group.items[i], failure);
    }
}

static enum step replicate_if_needed(const struct batch *batch)
{
    bool is_needed = !batch->failure.message[0] && connection_replicas(batch->connection);
    return is_needed ? STEP_REPLICATE : STEP_DONE;
}

static bool may_force(const struct batch *batch)
{
    for (size_t i = 0; i < batch->count; i++)
        if (!batch->items[i]->may_overfill || record_has_large_body(batch->items[i]->record))
            return false;
    return true;
}

static enum step step_after(struct batch *batch, const redisReply *reply)
{
    const struct batch_item *first = batch->items[0];
    switch (batch->step) {
    case STEP_WRITE:
        if (reply->type != REDIS_REPLY_ARRAY)
            return batch->redis_is_full ? STEP_SHED : replicate_if_needed(batch);
        batch->receipt = custody_receipt(batch->connection, reply);
        /* accept.lua finds out by itself whose records could not be written. */
        for (size_t i = 0; i < reply->elements - batch->guest_count; i++)
            if (!reply_is_error(reply->element[i], "WRONGTYPE"))
                note_error(batch, reply->element[i]);
        if (batch->group_count)
            read_outcomes(batch, reply->element[reply->elements - batch->guest_count - 1]);
        return replicate_if_needed(batch);
    case STEP_SHED:
        if (reply->type == REDIS_REPLY_INTEGER && reply->integer > 0)
            return STEP_WRITE;
        if (may_force(batch))
            return STEP_FORCE;
        /* A body's first piece takes all of its memory, and a full Redis refuses every transaction.
         * Starting over would fill Redis again and again, with the whole spool waiting behind. */
        return batch->count == 1 && (first->sent_bytes || first->may_overfill) ? STEP_OVERFILL
                                                                               : STEP_DONE;
    case STEP_OVERFILL:
        return !batch->failure.message[0] && first->is_last_piece ? STEP_ACCEPT
                                                                  : replicate_if_needed(batch);
    case STEP_ACCEPT:
    case STEP_FORCE:
        read_outcomes(batch, reply);
        return replicate_if_needed(batch);
    case STEP_REPLICATE:
        if (reply->type == REDIS_REPLY_INTEGER &&
            reply->integer < connection_replicas(batch->connection))
            error_set(&batch->failure, "a replica has not confirmed the write");
        break;
    case STEP_DONE:
        break;
    }
    return STEP_DONE;
}

static void finish(struct batch *batch)
{
    if (!batch->failure.message[0])
        custody_acknowledge(batch->connection, batch->receipt, &batch->failure);
    const char *failure = batch->failure.message[0] ? batch->failure.message : NULL;
    bool server_is_sound = batch->redis_is_full || batch->blames_keys;
    for (size_t i = 0; failure && i < batch->count; i++) {
        struct batch_item *item = batch->items[i];
        if (!server_is_sound)
            item->state =
                BATCH_ITEM_FAILED; /* Redis may have accepted it, so its body must stay. */
        fail_item(batch, item, failure);
    }
    /* A new connection finds the present primary, and loads the scripts again. */
    if (failure && !server_is_sound)
        connection_retire(batch->connection, failure);
    batch->done(batch->context, batch->items, batch->count, failure);
    config_release(batch->config);
    words_free(batch->group_failures);
    free(batch->groups);
    free(batch);
}

static void on_reply(void *context, const redisReply *reply)
{
    struct batch *batch = context;
    note_error(batch, reply);
    batch->step = reply ? step_after(batch, reply) : STEP_DONE;
    if (batch->step == STEP_DONE)
        finish(batch);
    else
        send_command(batch, command_for(batch), on_reply);
}

void batch_send(struct batch *batch, batch_done_fn *done, void *context)
{
    batch->done = done;
    batch->context = context;
    group_by_endpoint(batch);
    send_command(batch, command_for(batch), on_reply);
}
