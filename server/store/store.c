/* Group commit. Submissions wait in one line, and each turn of the loop sends the line to Redis as
 * a batch, or to the spool. Nothing is held back to fill a batch. */
#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "os/state_dir.h"
#include "redis/dial.h"
#include "redis/private/page_cache.h"
#include "stats/stats.h"
#include "store/accept/batch.h"
#include "store/accept/drain.h"
#include "store/maintenance.h"
#include "store/store_parts.h"
#include <inttypes.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/statvfs.h>

enum {
    START_TIMEOUT_MS = 5000,
    BATCHES_IN_FLIGHT = 3,
    EVENT_WEIGHT = 8 << 10, /* an event costs about as much as this many bytes of body */
    LEAST_WORTH = 8 * EVENT_WEIGHT,
    SURE_WORTH = 128 * EVENT_WEIGHT,
    LOOK_AGAIN_MS = 100,
    LOW_DISK_BYTES = 1 << 20,
};

struct submission {
    struct batch_item item; /* first, so that a batch's items lead back here */
    STAILQ_ENTRY(submission) next;
    struct store *store;
    int64_t submitted_us, queued_us;
    void (*done)(void *context, enum stored stored);
    void *context;
};

struct store {
    struct store_parts parts;
    struct spool *spool;
    struct drain *drain;
    struct maintenance *maintenance;
    struct page_cache *page_cache;
    STAILQ_HEAD(, submission) line;
    struct timer *flush;
    unsigned in_flight;
    size_t line_weight, sent_weight;
    size_t worth_a_batch;
    bool redis_fails; /* its last write did */
};

static void complete(struct submission *submission, enum stored stored)
{
    submission->done(submission->context, stored);
    free(submission);
}

static void on_spooled(void *context, bool stored)
{
    struct submission *submission = context;
    drain_poke(submission->store->drain);
    complete(submission, stored ? STORED_IN_SPOOL : STORED_NOWHERE);
}

static void send_to_spool(struct submission *submission)
{
    spool_append(submission->store->spool, submission->item.record, on_spooled, submission);
}

static size_t weight_of(const struct submission *submission)
{
    return EVENT_WEIGHT + submission->item.record->body.bytes;
}

static void join_line(struct store *store, struct submission *submission, int64_t now_us)
{
    submission->queued_us = now_us;
    STAILQ_INSERT_TAIL(&store->line, submission, next);
    store->line_weight += weight_of(submission);
    timer_start(store->flush, 0);
}

static struct submission *leave_line(struct store *store)
{
    struct submission *first = STAILQ_FIRST(&store->line);
    STAILQ_REMOVE_HEAD(&store->line, next);
    store->line_weight -= weight_of(first);
    return first;
}

static void note_write(void *context, const char *failure)
{
    struct store *store = context;
    if (failure && !store->redis_fails)
        log_warn("redis.write_failed", LOG_TEXT("cause", failure));
    store->redis_fails = failure != NULL;
    timer_start(store->flush, 0);
}

/* An idle Redis gets whatever waits. A busy one gets another batch once that is worth an fsync of
 * its own: half of all that is under way, so that Redis writes one half while we read the other. */
static void weigh_up(struct store *store)
{
    size_t half = (store->line_weight + store->sent_weight) / 2;
    store->worth_a_batch = MIN(MAX(half, LEAST_WORTH), SURE_WORTH);
}

static void on_batch(void *context, struct batch_item *const *items, size_t count,
                     const char *failure)
{
    struct store *store = context;
    int64_t now_us = clock_steady_us();
    store->in_flight--;
    weigh_up(store);
    note_write(store, failure);
    for (size_t i = 0; i < count; i++) {
        struct submission *submission = (struct submission *)items[i];
        store->sent_weight -= weight_of(submission);
        if (failure) {
            send_to_spool(submission);
        } else if (items[i]->state == BATCH_ITEM_UNSTORED) {
            join_line(store, submission, now_us); /* others go between its pieces */
        } else {
            page_cache_count(store->page_cache, items[i]->record->body.bytes);
            stats_count_commit(now_us - submission->submitted_us);
            complete(submission, items[i]->state == BATCH_ITEM_NEW ? STORED_NEW : STORED_DUPLICATE);
        }
    }
}

static void send_batch(struct store *store, struct connection *connection)
{
    struct batch *batch = batch_new(connection, link_config(store->parts.link));
    const char *expected = NULL;
    for (bool has_room = true; has_room && !STAILQ_EMPTY(&store->line);) {
        struct submission *submission = leave_line(store);
        struct batch_item *item = &submission->item;
        store->sent_weight += weight_of(submission);
        if (item->record->endpoint.data != expected)
            watch_expect(store->parts.watch, item->record->endpoint);
        expected = item->record->endpoint.data;
        has_room = batch_add(batch, item);
    }
    store->in_flight++;
    batch_send(batch, on_batch, store);
}

/* While anything is spooled, new events follow it. Under steady traffic the spool would then never
 * empty, so they wait in line while the last of it drains; likewise while it makes room. */
static bool is_worth_waiting(const struct store *store)
{
    int64_t backlog = spool_backlog_bytes(store->spool);
    int64_t waited_ms = (clock_steady_us() - STAILQ_FIRST(&store->line)->queued_us) / 1000;
    return waited_ms < REDIS_TIMEOUT_MS &&
           (backlog == 0 ||
            (!store->redis_fails && (backlog < BATCH_MAX_BYTES || !spool_has_room(store->spool))));
}

/* Returns the connection, or NULL while Redis is away. */
static struct connection *send_batches(struct store *store)
{
    struct connection *connection = link_connection(store->parts.link, CHANNEL_MAIN);
    while (connection && spool_backlog_bytes(store->spool) == 0 && !STAILQ_EMPTY(&store->line) &&
           (store->in_flight == 0 ||
            (store->in_flight < BATCHES_IN_FLIGHT && store->line_weight >= store->worth_a_batch)))
        send_batch(store, connection);
    return connection;
}

static void flush(void *context)
{
    struct store *store = context;
    struct connection *connection = send_batches(store);
    if (STAILQ_EMPTY(&store->line))
        return;
    if (connection && is_worth_waiting(store)) {
        timer_start(store->flush, LOOK_AGAIN_MS);
        return;
    }
    while (!STAILQ_EMPTY(&store->line))
        send_to_spool(leave_line(store));
}

void store_submit(struct store *store, const struct record *record,
                  void (*done)(void *context, enum stored stored), void *context)
{
    struct submission *submission = memory_resize(NULL, 1, sizeof *submission);
    *submission = (struct submission){.item.record = record,
                                      .store = store,
                                      .submitted_us = clock_steady_us(),
                                      .done = done,
                                      .context = context};
    join_line(store, submission, submission->submitted_us);
    if (store->line_weight < store->worth_a_batch)
        return;
    /* Redis can start on these while our caller reads more. */
    struct connection *connection = send_batches(store);
    if (connection)
        connection_push(connection);
}

static void on_link_up(void *context)
{
    struct store *store = context;
    maintenance_apply(store->maintenance);
    watch_link_up(store->parts.watch);
    drain_poke(store->drain);
}

/* With an empty spool and no traffic, no write would ever tell us that Redis is well again. */
static void on_redis_has_room(void *context)
{
    struct store *store = context;
    if (spool_backlog_bytes(store->spool) == 0)
        store->redis_fails = false;
}

static bool is_disk_full(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_bavail * disk.f_frsize < LOW_DISK_BYTES;
}

bool store_is_healthy(const struct store *store)
{
    const struct config *config = link_config(store->parts.link);
    return spool_has_room(store->spool) ||
           (link_connection(store->parts.link, CHANNEL_MAIN) && !store->redis_fails &&
            !(config_has_private_redis(config) && is_disk_full(config->state_dir)));
}

struct store *store_open(struct event_base *loop, const struct config *config, bool *misconfigured,
                         struct error *err)
{
    struct store *store = memory_zeroed(sizeof *store);
    struct store_parts *parts = &store->parts;
    STAILQ_INIT(&store->line);
    weigh_up(store);
    store->flush = timer_new(loop, flush, store);
    store->spool = spool_open(loop, config->state_dir, config->spool_bytes, err);
    if (store->spool)
        parts->link =
            link_open(loop, config, START_TIMEOUT_MS, on_link_up, store, misconfigured, err);
    if (!parts->link) {
        store_close(store);
        return NULL;
    }

    char *identity = state_dir_identity(config->state_dir);
    parts->holder = memory_format("%s:%08" PRIx32, identity, (uint32_t)random_bits());
    free(identity);
    parts->loop = loop;
    parts->syncs = clock_wall_ms() * 1000;
    parts->watch = watch_new(loop, parts->link);
    store->drain = drain_new(loop, parts->link, store->spool, note_write, store);
    store->page_cache = page_cache_new(loop, config->state_dir);
    store->maintenance = maintenance_new(loop, parts->link, on_redis_has_room, store);
    return store;
}

void store_reconfigure(struct store *store, const struct config *config)
{
    link_reconfigure(store->parts.link, config);
    spool_set_cap(store->spool, config->spool_bytes);
    maintenance_apply(store->maintenance);
}

void store_close(struct store *store)
{
    if (!store)
        return;
    if (store->drain)
        drain_halt(store->drain);
    link_close(store->parts.link);
    while (!STAILQ_EMPTY(&store->line))
        send_to_spool(leave_line(store));
    spool_close(store->spool);
    drain_free(store->drain);
    page_cache_free(store->page_cache);
    maintenance_free(store->maintenance);
    watch_free(store->parts.watch);
    timer_free(store->flush);
    free(store->parts.holder);
    free(store);
}

struct store_parts *store_parts(struct store *store)
{
    return &store->parts;
}
