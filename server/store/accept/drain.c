#include "store/accept/drain.h"
#include "base/memory.h"
#include "store/accept/batch.h"

enum {
    RETRY_MS = 100
};

struct drain {
    struct link *link;
    struct spool *spool;
    void (*stepped)(void *context, const char *failure);
    void *context;
    struct timer *next_read;
    bool busy, halted;
    struct batch_item items[BATCH_MAX_EVENTS];
    size_t count, stored;
    size_t batch_limit; /* small after a failure, so that a little room is enough to go on */
    uint64_t drained, duplicates; /* since the spool was last empty */
};

static void end_read(struct drain *drain, const char *failure)
{
    spool_settle(drain->spool, drain->stored);
    if (drain->halted)
        return;
    if (failure)
        drain->batch_limit = 1;
    else if (drain->batch_limit < BATCH_MAX_EVENTS)
        drain->batch_limit *= 2;

    drain->drained += drain->stored;
    if (drain->drained && spool_backlog_bytes(drain->spool) == 0) {
        log_info("spool.drained", LOG_NUMBER("events", drain->drained),
                 LOG_NUMBER("duplicates", drain->duplicates));
        drain->drained = drain->duplicates = 0;
    }
    /* With nothing read, what is left is still being written. */
    timer_start(drain->next_read, failure ? RETRY_MS : drain->count ? 0 : 1);
    if (drain->count)
        drain->stepped(drain->context, failure);
}

static void send_next(struct drain *drain);

static void on_stored(void *context, struct batch_item *const *items, size_t count,
                      const char *failure)
{
    struct drain *drain = context;
    for (size_t i = 0; i < count && items[i]->state != BATCH_ITEM_UNSTORED; i++) {
        drain->stored++;
        drain->duplicates += items[i]->state == BATCH_ITEM_DUPLICATE;
    }
    if (failure)
        end_read(drain, failure);
    else
        send_next(drain);
}

static void send_next(struct drain *drain)
{
    struct connection *connection =
        drain->halted ? NULL : link_connection(drain->link, CHANNEL_MAIN);
    if (!connection || drain->stored == drain->count) {
        end_read(drain, connection ? NULL : "Redis is away");
        return;
    }
    struct batch *batch = batch_new(connection, link_config(drain->link));
    batch_add_in_order(batch, drain->items + drain->stored, drain->count - drain->stored);
    batch_send(batch, on_stored, drain);
}

static void on_read(void *context, const struct record *records, size_t count)
{
    struct drain *drain = context;
    drain->count = count;
    drain->stored = 0;
    for (size_t i = 0; i < count; i++)
        drain->items[i] = (struct batch_item){.record = &records[i]};
    send_next(drain);
}

static void read_next(void *context)
{
    struct drain *drain = context;
    drain->busy =
        link_connection(drain->link, CHANNEL_MAIN) && spool_backlog_bytes(drain->spool) > 0;
    if (drain->busy)
        spool_read(drain->spool, drain->batch_limit, BATCH_MAX_BYTES, on_read, drain);
}

struct drain *drain_new(struct event_base *loop, struct link *link, struct spool *spool,
                        void (*stepped)(void *context, const char *failure), void *context)
{
    struct drain *drain = memory_zeroed(sizeof *drain);
    drain->link = link;
    drain->spool = spool;
    drain->stepped = stepped;
    drain->context = context;
    drain->batch_limit = BATCH_MAX_EVENTS;
    drain->next_read = timer_new(loop, read_next, drain);
    return drain;
}

void drain_halt(struct drain *drain)
{
    drain->halted = true;
    timer_stop(drain->next_read);
}

void drain_free(struct drain *drain)
{
    if (!drain)
        return;
    timer_free(drain->next_read);
    free(drain);
}

void drain_poke(struct drain *drain)
{
    if (!drain->busy && !drain->halted)
        timer_start(drain->next_read, 0);
}
