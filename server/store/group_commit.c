#include "store/group_commit.h"
#include "base/clock.h"
#include "base/memory.h"
#include "redis/dial.h"
#include "stats/stats.h"
#include "store/accept/batch.h"
#include "store/accept/drain.h"
#include <sys/param.h>
#include <sys/queue.h>
#include <sys/statvfs.h>

enum {
    BATCHES_IN_FLIGHT = 3,
    EVENT_WEIGHT = 8 << 10, /* an event costs about as much as this many bytes of body */
    BURST_EVENTS = 8,
    MIN_THRESHOLD = BURST_EVENTS * EVENT_WEIGHT,
    MAX_THRESHOLD = 128 * EVENT_WEIGHT,
    EVENT_US = 30, /* about what the senders, we and Redis spend on one; half is Redis's */
    SLOW_COMMIT_US = 2000,
    LEAST_GATHER_US = 1500,
    MOST_GATHER_US = 10000,
    LOOK_AGAIN_MS = 100,
    LOW_DISK_BYTES = 1 << 20,
};

struct submission {
    struct batch_item item; /* first, so that a batch's item can be cast to its submission */
    STAILQ_ENTRY(submission) next;
    struct group_commit *commit;
    struct account *account; /* while it has room reserved in Redis */
    int64_t submitted_us, sent_us;
    void (*done)(void *context, enum stored stored);
    void *context;
};

STAILQ_HEAD(submissions, submission);

struct group_commit {
    struct link *link;
    struct watch *watch;
    struct spool *spool;
    struct shares *shares;
    struct drain *drain;
    struct submissions waiting;  /* for the next batch */
    struct submissions deferred; /* until the spool has drained their endpoints' earlier events */
    struct timer *flush;
    unsigned in_flight;
    size_t waiting_weight, sent_weight, threshold;
    int64_t commit_us;       /* the least that a recent batch took, beside the work on its events */
    size_t burst_weight;     /* about what the senders have under way at once, seen or not */
    int64_t gather_until_us; /* 0 outside a burst */
    bool is_disk_the_limit;
    bool redis_fails; /* the last write to it failed */
    struct error failure;
};

static void settle(struct submission *submission, bool is_kept)
{
    if (submission->account)
        shares_settle(submission->commit->shares, submission->account, submission->item.record,
                      is_kept);
    submission->account = NULL;
}

static void complete(struct submission *submission, enum stored stored)
{
    submission->done(submission->context, stored);
    free(submission);
}

static void on_spooled(void *context, bool stored)
{
    struct submission *submission = context;
    drain_poke(submission->commit->drain);
    complete(submission, stored ? STORED_IN_SPOOL : STORED_NOWHERE);
}

static void send_to_spool(struct submission *submission)
{
    settle(submission, false);
    const struct record *record = submission->item.record;
    bool is_stalled = drain_is_stalled(submission->commit->drain, record->endpoint);
    spool_append(submission->commit->spool, record, is_stalled, on_spooled, submission);
}

static size_t weight_of(const struct submission *submission)
{
    return EVENT_WEIGHT + submission->item.record->body.bytes;
}

static void enqueue(struct group_commit *commit, struct submission *submission)
{
    STAILQ_INSERT_TAIL(&commit->waiting, submission, next);
    commit->waiting_weight += weight_of(submission);
}

static struct submission *dequeue(struct group_commit *commit)
{
    struct submission *first = STAILQ_FIRST(&commit->waiting);
    STAILQ_REMOVE_HEAD(&commit->waiting, next);
    commit->waiting_weight -= weight_of(first);
    return first;
}

static void spool_waiting(struct group_commit *commit)
{
    while (!STAILQ_EMPTY(&commit->waiting))
        send_to_spool(dequeue(commit));
}

static void note_write(void *context, const char *failure)
{
    struct group_commit *commit = context;
    if (failure && !commit->redis_fails)
        log_warn("redis.write_failed", LOG_TEXT("cause", failure));
    commit->redis_fails = failure != NULL;
    if (failure)
        error_set(&commit->failure, "%s", failure);
    timer_start(commit->flush, 0);
}

/* An idle Redis gets whatever waits. A busy one gets another batch when the waiting events weigh as
 * much as the threshold. That is half of the burst, so that Redis can write one half while we read
 * the other half from the senders. Where an fsync takes longer than all that work, two halves would
 * only pay for two, so the threshold is the whole. In a burst, even an idle Redis waits a moment
 * for the senders who are being answered, since they come straight back. */
static void update_threshold(struct group_commit *commit, size_t answered, int64_t took_us,
                             int64_t now_us)
{
    int64_t fixed_us = took_us - (int64_t)answered * EVENT_US / 2;
    size_t unfinished = commit->waiting_weight + commit->sent_weight;
    commit->burst_weight = MIN(MAX(commit->burst_weight, unfinished), 2 * (size_t)MAX_THRESHOLD);
    commit->commit_us =
        MIN(MAX(fixed_us, 0), commit->commit_us + commit->commit_us / 8 + SLOW_COMMIT_US / 8);
    commit->is_disk_the_limit = unfinished >= MIN_THRESHOLD &&
                                commit->commit_us >= SLOW_COMMIT_US &&
                                commit->commit_us > (int64_t)(unfinished / EVENT_WEIGHT) * EVENT_US;
    size_t half = commit->burst_weight / 2;
    commit->threshold = commit->is_disk_the_limit ? unfinished : MAX(half, MIN_THRESHOLD);
    bool gathers = commit->is_disk_the_limit || (half > MIN_THRESHOLD && answered >= BURST_EVENTS);
    int64_t gather_us = MIN(MAX(commit->commit_us / 2, LEAST_GATHER_US), MOST_GATHER_US);
    commit->gather_until_us = gathers ? now_us + gather_us : 0;
}

static int64_t gather_left_us(const struct group_commit *commit)
{
    return commit->gather_until_us ? commit->gather_until_us - clock_steady_us() : 0;
}

static bool is_batch_due(const struct group_commit *commit)
{
    if (STAILQ_EMPTY(&commit->waiting) || commit->in_flight == BATCHES_IN_FLIGHT)
        return false;
    return commit->waiting_weight >= commit->threshold ||
           (commit->in_flight == 0 && gather_left_us(commit) <= 0);
}

static void on_batch(void *context, struct batch_item *const *items, size_t count,
                     const char *failure)
{
    struct group_commit *commit = context;
    int64_t now_us = clock_steady_us();
    commit->in_flight--;
    int64_t took_us = now_us - ((struct submission *)items[0])->sent_us;
    update_threshold(commit, count, took_us, now_us);
    note_write(commit, failure);
    for (size_t i = 0; i < count; i++) {
        struct submission *submission = (struct submission *)items[i];
        commit->sent_weight -= weight_of(submission);
        if (items[i]->state == BATCH_ITEM_FAILED) {
            send_to_spool(submission);
        } else if (items[i]->state == BATCH_ITEM_UNSTORED) {
            enqueue(commit, submission); /* other events may pass before its next piece */
        } else {
            settle(submission, items[i]->state == BATCH_ITEM_NEW);
            stats_count_commit(now_us - submission->submitted_us);
            complete(submission, items[i]->state == BATCH_ITEM_NEW ? STORED_NEW : STORED_DUPLICATE);
        }
    }
}

/* A claim that joins the batch saves an fsync, but keeps the senders waiting while Redis works on
 * it. That gains only where the disk is what limits us. */
static void tell_queue(void *context, struct slice endpoint)
{
    const struct group_commit *commit = context;
    watch_expect(commit->watch, endpoint, commit->is_disk_the_limit ? NEWS_ARRIVING : NEWS_ARRIVED);
}

static void send_batch(struct group_commit *commit, struct connection *connection)
{
    struct batch *batch = batch_new(connection, link_config(commit->link));
    STAILQ_FIRST(&commit->waiting)->sent_us = clock_steady_us();
    if (commit->waiting_weight < commit->threshold) /* The burst is smaller than we thought. */
        commit->burst_weight -= commit->burst_weight / 4;
    for (bool has_room = true; has_room && !STAILQ_EMPTY(&commit->waiting);) {
        struct submission *submission = dequeue(commit);
        commit->sent_weight += weight_of(submission);
        has_room = batch_add(batch, &submission->item);
    }
    commit->in_flight++;
    batch_set_invite(batch, tell_queue);
    batch_send(batch, on_batch, commit);
}

/* While the spool holds an endpoint's events, its new ones go there too, to keep the order. Under
 * steady traffic it would then never empty, so they wait while it is nearly drained, or full. */
static bool is_worth_deferring(const struct group_commit *commit,
                               const struct submission *submission, int64_t backlog)
{
    struct slice endpoint = submission->item.record->endpoint;
    return clock_steady_us() - submission->submitted_us < REDIS_TIMEOUT_MS * 1000 &&
           !commit->redis_fails && !drain_is_stalled(commit->drain, endpoint) &&
           (backlog < BATCH_MAX_BYTES || spool_is_full_for(commit->spool, endpoint) ||
            !spool_has_room(commit->spool));
}

static void route(struct group_commit *commit, struct submission *submission)
{
    const struct record *record = submission->item.record;
    bool is_up = link_connection(commit->link, CHANNEL_MAIN);
    int64_t backlog = spool_backlog_bytes(commit->spool, record->endpoint);
    if (is_up && backlog == 0 &&
        (submission->account =
             shares_reserve(commit->shares, record, &submission->item.may_overfill)))
        enqueue(commit, submission);
    else if (is_up && backlog > 0 && is_worth_deferring(commit, submission, backlog))
        STAILQ_INSERT_TAIL(&commit->deferred, submission, next);
    else
        send_to_spool(submission);
}

static void route_deferred(struct group_commit *commit)
{
    struct submissions earlier = STAILQ_HEAD_INITIALIZER(earlier);
    STAILQ_CONCAT(&earlier, &commit->deferred);
    for (struct submission *first; (first = STAILQ_FIRST(&earlier));) {
        STAILQ_REMOVE_HEAD(&earlier, next);
        route(commit, first);
    }
}

/* Returns the connection, or NULL while Redis is away. */
static struct connection *send_batches(struct group_commit *commit)
{
    struct connection *connection = link_connection(commit->link, CHANNEL_MAIN);
    while (connection && is_batch_due(commit))
        send_batch(commit, connection);
    return connection;
}

static void flush(void *context)
{
    struct group_commit *commit = context;
    route_deferred(commit);
    if (!send_batches(commit))
        spool_waiting(commit);
    /* A batch that is under way ends in a flush in any case, if only by its timeout. */
    if (!STAILQ_EMPTY(&commit->waiting) && commit->in_flight == 0)
        timer_start(commit->flush, gather_left_us(commit) / 1000 + 1);
    else if (!STAILQ_EMPTY(&commit->deferred))
        timer_start(commit->flush, LOOK_AGAIN_MS);
}

void group_commit_submit(struct group_commit *commit, const struct record *record,
                         void (*done)(void *context, enum stored stored), void *context)
{
    struct submission *submission = memory_resize(NULL, 1, sizeof *submission);
    *submission = (struct submission){.item.record = record,
                                      .commit = commit,
                                      .submitted_us = clock_steady_us(),
                                      .done = done,
                                      .context = context};
    /* It must not pass those that are deferred. */
    if (STAILQ_EMPTY(&commit->deferred))
        route(commit, submission);
    else
        STAILQ_INSERT_TAIL(&commit->deferred, submission, next);
    timer_start(commit->flush, 0);
}

void group_commit_push(struct group_commit *commit)
{
    if (commit->waiting_weight < commit->threshold)
        return;
    struct connection *connection = send_batches(commit);
    if (connection)
        connection_push(connection);
}

void group_commit_note_shares(struct group_commit *commit)
{
    /* With an empty spool and no traffic, no write would ever tell us that Redis is well again. */
    if (spool_waiting_count(commit->spool) == 0)
        commit->redis_fails = false;
    drain_poke(commit->drain);
}

static bool is_disk_full(const char *path)
{
    struct statvfs disk;
    return statvfs(path, &disk) == 0 && disk.f_bavail * disk.f_frsize < LOW_DISK_BYTES;
}

static bool redis_has_room(const struct group_commit *commit)
{
    const struct config *config = link_config(commit->link);
    const struct usage *usage = shares_usage(commit->shares);
    return link_connection(commit->link, CHANNEL_MAIN) && !commit->redis_fails &&
           (!usage || usage_allows(usage, &(struct account){0}, USAGE_EVENT_BYTES)) &&
           !(config_has_private_redis(config) && is_disk_full(config->state_dir));
}

/* One endpoint that is full must not make a proxy take the receiver away from the others. */
bool group_commit_is_healthy(const struct group_commit *commit)
{
    const struct config *config = link_config(commit->link);
    for (size_t i = 0; i < config->endpoint_count; i++)
        if (!spool_is_full_for(commit->spool, slice_of(config->endpoints[i].name)))
            return spool_has_room(commit->spool) || redis_has_room(commit);
    return config->endpoint_count == 0;
}

struct backlog group_commit_backlog(const struct group_commit *commit, const char *endpoint)
{
    struct slice name = slice_of(endpoint);
    struct backlog backlog = {.bytes = spool_backlog_bytes(commit->spool, name)};
    if (!backlog.bytes)
        return backlog;
    backlog.is_full = spool_is_full_for(commit->spool, name);
    backlog.failure = drain_failure(commit->drain, name);
    backlog.lacks_room = !backlog.failure && drain_is_stalled(commit->drain, name);
    return backlog;
}

const char *group_commit_write_failure(const struct group_commit *commit)
{
    return commit->redis_fails ? commit->failure.message : "";
}

struct group_commit *group_commit_new(struct event_base *loop, struct link *link,
                                      struct watch *watch, struct spool *spool,
                                      struct shares *shares)
{
    struct group_commit *commit = memory_zeroed(sizeof *commit);
    *commit = (struct group_commit){.link = link,
                                    .watch = watch,
                                    .spool = spool,
                                    .shares = shares,
                                    .threshold = MIN_THRESHOLD,
                                    /* The first batch lowers this to what it took. */
                                    .commit_us = REDIS_TIMEOUT_MS * 1000};
    STAILQ_INIT(&commit->waiting);
    STAILQ_INIT(&commit->deferred);
    commit->flush = timer_new(loop, flush, commit);
    commit->drain = drain_new(loop, link, spool, shares, note_write, commit);
    return commit;
}

/* Closing the link fails the batches under way, and their events go to the spool too. */
void group_commit_close(struct group_commit *commit)
{
    drain_halt(commit->drain);
    link_close(commit->link);
    spool_waiting(commit);
    for (struct submission *first; (first = STAILQ_FIRST(&commit->deferred));) {
        STAILQ_REMOVE_HEAD(&commit->deferred, next);
        send_to_spool(first);
    }
    spool_close(commit->spool);
    drain_free(commit->drain);
    timer_free(commit->flush);
    free(commit);
}
