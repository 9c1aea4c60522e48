#include "store/queue/loader.h"
#include "base/memory.h"
#include "store/body/separate_body.h"

enum {
    CLAIM_ELEMENTS = 3, /* its token, the attempts used, and its record or that record's size */
};

static struct connection *connection_of(const struct loader *loader)
{
    return link_connection(loader->link, CHANNEL_MAIN);
}

static struct command command_on_records(const struct loader *loader, const char *verb)
{
    return command_on_key(verb, link_config(loader->link)->redis_prefix, slice_of(loader->endpoint),
                          "events", 0);
}

static void begin_wait(struct loader *loader, struct held_claim *held, bool ends_reply)
{
    held->state = CLAIM_LOADING;
    held->ends_reply = ends_reply;
    loader->machine->loading_count += !record_has_large_body(&held->claim.record);
    STAILQ_INSERT_TAIL(&loader->awaited, held, next_awaited);
}

static struct held_claim *end_wait(struct loader *loader)
{
    struct held_claim *held = STAILQ_FIRST(&loader->awaited);
    STAILQ_REMOVE_HEAD(&loader->awaited, next_awaited);
    held->state = CLAIM_WAITING;
    loader->machine->loading_count -= !record_has_large_body(&held->claim.record);
    timer_start(loader->wake, 0);
    return held;
}

/* Bodies that are not large are loaded before their turn, about a piece's worth at a time. */
static void load_ahead(struct loader *loader)
{
    if (!STAILQ_EMPTY(&loader->awaited) || !loader->machine->may_load || !connection_of(loader))
        return;
    size_t bytes = 0;
    struct held_claim *held = TAILQ_FIRST(&loader->machine->claims);
    for (; held && bytes < RECORD_PIECE_BYTES; held = TAILQ_NEXT(held, next)) {
        const struct record *record = &held->claim.record;
        if (held->state == CLAIM_WAITING && record->body.bytes && !record->body.data &&
            !record_has_large_body(record)) {
            bytes += record->body.bytes;
            loader_load_piece(loader, held);
        }
    }
}

/* Where the record has gone with the body, the event was erased, and nothing is damaged. */
static void on_record_sought(void *context, const redisReply *reply)
{
    struct loader *loader = context;
    struct held_claim *held = end_wait(loader);
    if (link_check(loader->link, CHANNEL_MAIN, reply) && reply_number(reply))
        loader->give_up(held, "its body is gone from Redis");
    else
        machine_revoke_reserve(loader->machine);
}

static void seek_record(struct loader *loader, struct held_claim *held)
{
    struct command exists = command_on_records(loader, "HEXISTS");
    command_add_number(&exists, held->claim.token);
    begin_wait(loader, held, true);
    connection_send(connection_of(loader), &exists, on_record_sought, loader);
}

static void take_piece(struct loader *loader, struct held_claim *held, struct slice piece)
{
    struct record *record = &held->claim.record;
    buffer_reserve(&held->separate_body, record->body.bytes - held->separate_body.bytes);
    buffer_add_slice(&held->separate_body, piece);
    if (held->separate_body.bytes < record->body.bytes)
        return;
    if (record_matches_body(record, buffer_slice(&held->separate_body)))
        record->body.data = held->separate_body.data;
    else
        loader->give_up(held, "its body in Redis is damaged");
}

static void on_piece(void *context, const redisReply *reply)
{
    struct loader *loader = context;
    struct held_claim *held = end_wait(loader);
    if (link_check(loader->link, CHANNEL_MAIN, reply) && reply->len)
        take_piece(loader, held, reply_slice(reply));
    else if (reply && connection_of(loader))
        seek_record(loader, held);
    else
        loader->machine->may_load = false;
    load_ahead(loader);
}

void loader_load_piece(struct loader *loader, struct held_claim *held)
{
    struct body_key key = {link_config(loader->link)->redis_prefix, slice_of(loader->endpoint),
                           held->claim.token};
    struct command get = separate_body_read_piece(key, held->separate_body.bytes);
    begin_wait(loader, held, true);
    connection_send(connection_of(loader), &get, on_piece, loader);
}

static void take_record(struct loader *loader, struct held_claim *held, struct slice stored)
{
    memcpy(held->record_bytes, stored.data, stored.bytes);
    if (!record_decode((struct slice){held->record_bytes, stored.bytes}, &held->claim.record))
        loader->give_up(held, "its record in Redis is missing or damaged");
    else if (!held->claim.record.body.data)
        held->stored_bytes += held->claim.record.body.bytes;
}

/* If a record has changed since its sync, as by `erase`, the next sync finds out what is left. */
static void on_records(void *context, const redisReply *reply)
{
    struct loader *loader = context;
    bool has_worked = link_check(loader->link, CHANNEL_MAIN, reply), is_last = false;
    for (size_t i = 0; !is_last; i++) {
        struct held_claim *held = end_wait(loader);
        is_last = held->ends_reply;
        if (has_worked && reply->element[i]->len == held->stored_bytes)
            take_record(loader, held, reply_slice(reply->element[i]));
        else
            machine_revoke_reserve(loader->machine);
    }
    load_ahead(loader);
}

size_t loader_add_claims(struct loader *loader, struct queue *queue, const redisReply *claimed,
                         int64_t now_ms)
{
    struct command get = {0};
    struct held_claim *last_asked = NULL;
    for (size_t at = 0; at < claimed->elements; at += CLAIM_ELEMENTS) {
        const redisReply *record = claimed->element[at + 2];
        size_t bytes = record->str ? record->len : (size_t)reply_number(record);
        struct held_claim *held = memory_resize(NULL, 1, sizeof *held + bytes);
        *held = (struct held_claim){.claim = {.token = reply_number_at(claimed, at),
                                              .attempt = reply_number_at(claimed, at + 1) + 1},
                                    .queue = queue,
                                    .stored_bytes = bytes};
        machine_add(loader->machine, held, now_ms);
        if (record->str) {
            take_record(loader, held, reply_slice(record));
        } else if (!connection_of(loader)) {
            machine_revoke_reserve(loader->machine);
        } else {
            if (!last_asked)
                get = command_on_records(loader, "HMGET");
            command_add_number(&get, held->claim.token);
            begin_wait(loader, last_asked = held, false);
        }
    }
    if (last_asked) {
        last_asked->ends_reply = true;
        connection_send(connection_of(loader), &get, on_records, loader);
    }
    load_ahead(loader);
    return claimed->elements / CLAIM_ELEMENTS;
}
