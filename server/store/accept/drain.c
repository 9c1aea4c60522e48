#include "store/accept/drain.h"
#include "base/clock.h"
#include "base/memory.h"
#include "store/accept/batch.h"
#include <sys/param.h>

enum {
    FAILED_WAIT_MS = 100,
    LONGEST_WAIT_MS = 400,
    WARN_INTERVAL_MS = 10 * 60 * 1000,
};

/* How one endpoint is getting on. */
struct drain_state {
    const char *endpoint;
    size_t batch_limit; /* small after a setback, so that little is read in vain */
    int64_t wait_ms, next_turn_ms, next_warning_ms;
    int64_t revived_position; /* see revive.lua */
    bool is_stalled;
    struct error failure;         /* of its own keys, or empty */
    uint64_t drained, duplicates; /* since its part of the spool was last empty */
};

struct drain {
    struct link *link;
    struct spool *spool;
    struct shares *shares;
    void (*stepped)(void *context, const char *failure);
    void *context;
    struct index by_endpoint;
    struct timer *next_turn;
    bool halted;

    struct drain_state *turn; /* whose turn it is, or NULL */
    struct account *account;
    struct batch_item items[BATCH_MAX_EVENTS];
    size_t count, stored;
};

static bool may_warn(struct drain_state *state)
{
    bool is_time = clock_steady_ms() >= state->next_warning_ms;
    if (is_time)
        state->next_warning_ms = clock_steady_ms() + WARN_INTERVAL_MS;
    return is_time;
}

static void end_turn(struct drain *drain, const char *failure)
{
    struct drain_state *turn = drain->turn;
    for (size_t i = drain->stored; i < drain->count; i++)
        shares_settle(drain->shares, drain->account, drain->items[i].record, false);
    int64_t before = spool_backlog_bytes(drain->spool, slice_of(turn->endpoint));
    spool_settle(drain->spool, drain->stored);
    int64_t after = spool_backlog_bytes(drain->spool, slice_of(turn->endpoint));
    drain->turn = NULL;
    if (drain->halted)
        return;

    turn->drained += drain->stored;
    if (turn->drained && after == 0) {
        log_info("spool.drained", LOG_TEXT("endpoint", turn->endpoint),
                 LOG_NUMBER("events", turn->drained), LOG_NUMBER("duplicates", turn->duplicates));
        turn->drained = turn->duplicates = 0;
        turn->revived_position = 0;
    }
    /* A turn moves nothing after a failure, without room, or while the record is being written. */
    turn->wait_ms = after < before ? 0
                    : failure      ? FAILED_WAIT_MS
                                   : MIN(2 * turn->wait_ms + 1, LONGEST_WAIT_MS);
    turn->next_turn_ms = clock_steady_ms() + turn->wait_ms;
    turn->batch_limit = MIN(2 * drain->stored + 1, BATCH_MAX_EVENTS);
    timer_start(drain->next_turn, 0);
    if (drain->count || turn->is_stalled)
        drain->stepped(drain->context, failure);
}

/* NULL while Redis is away, and once the drain has halted. */
static struct connection *connection_of(const struct drain *drain)
{
    return drain->halted ? NULL : link_connection(drain->link, CHANNEL_MAIN);
}

static void send_next(struct drain *drain);

static void on_stored(void *context, struct batch_item *const *items, size_t count,
                      const char *failure)
{
    struct drain *drain = context;
    struct drain_state *turn = drain->turn;
    const struct batch_item *first = items[0];
    if (first->state == BATCH_ITEM_FAILED) {
        turn->is_stalled = !failure;
        error_set(&turn->failure, "%s", failure ? "" : first->failure);
        if (!failure && may_warn(turn))
            log_error("redis.write_failed", LOG_TEXT("endpoint", turn->endpoint),
                      LOG_TEXT("cause", first->failure));
        end_turn(drain, failure);
        return;
    }
    turn->is_stalled = false;
    turn->failure.message[0] = '\0';
    for (size_t i = 0; i < count && items[i]->state != BATCH_ITEM_UNSTORED; i++) {
        shares_settle(drain->shares, drain->account, items[i]->record,
                      items[i]->state == BATCH_ITEM_NEW);
        drain->stored++;
        turn->duplicates += items[i]->state == BATCH_ITEM_DUPLICATE;
    }
    send_next(drain);
}

static void send_next(struct drain *drain)
{
    struct connection *connection = connection_of(drain);
    if (!connection || drain->stored == drain->count) {
        end_turn(drain, connection ? NULL : "Redis is away");
        return;
    }
    struct batch *batch = batch_new(connection, link_config(drain->link));
    batch_add_in_order(batch, drain->items + drain->stored, drain->count - drain->stored);
    batch_send(batch, on_stored, drain);
}

static void revive_ids(struct drain *drain);

/* A failure is left for the batch to meet, which knows what each kind means. */
static void on_revived(void *context, const redisReply *reply)
{
    struct drain *drain = context;
    bool has_worked = reply && reply->type == REDIS_REPLY_ARRAY;
    if (has_worked)
        drain->turn->revived_position = reply_number_at(reply, 0);
    if (has_worked && reply_number_at(reply, 1))
        revive_ids(drain);
    else
        send_next(drain);
}

static void revive_ids(struct drain *drain)
{
    struct connection *connection = connection_of(drain);
    if (!connection || drain->count == 0) {
        send_next(drain);
        return;
    }
    const struct record *oldest = drain->items[0].record;
    struct command revive =
        command_script("revive", link_config(drain->link)->redis_prefix, oldest->endpoint);
    command_add_number(&revive, MAX(clock_wall_ms() - oldest->received_ms, 0));
    command_add_number(&revive, oldest->dedup_ttl_ms);
    command_add_number(&revive, drain->turn->revived_position);
    connection_send(connection, &revive, on_revived, drain);
}

static void on_read(void *context, const struct record *records, size_t count)
{
    struct drain *drain = context;
    drain->count = drain->stored = 0;
    for (; !drain->halted && drain->count < count; drain->count++) {
        struct batch_item *item = &drain->items[drain->count];
        *item = (struct batch_item){.record = &records[drain->count]};
        if (!shares_reserve(drain->shares, item->record, &item->may_overfill))
            break;
    }
    revive_ids(drain);
}

static struct drain_state *state_of(struct drain *drain, const char *endpoint)
{
    struct drain_state *state = index_get(&drain->by_endpoint, endpoint);
    if (!state) {
        state = memory_zeroed(sizeof *state);
        *state = (struct drain_state){.endpoint = endpoint, .batch_limit = BATCH_MAX_EVENTS};
        index_put(&drain->by_endpoint, endpoint, state);
    }
    return state;
}

/* The size of the event that did not fit is known, so it need not be read again to find that out.
 */
static bool lacks_room(struct usage *usage, const struct account *account,
                       struct drain_state *state)
{
    if (usage_allows(usage, account, account->wanted_bytes) || !account->wanted_bytes)
        return false;
    /* While it has history to give up, the wait is only for that to be dropped. */
    state->is_stalled = account->history_bytes == 0;
    if (state->is_stalled && may_warn(state)) {
        char *cause = usage_explain(usage, account);
        log_warn("endpoint.full", LOG_TEXT("endpoint", account->endpoint),
                 LOG_TEXT("cause", cause));
        free(cause);
    }
    return true;
}

static void start_turn(void *context)
{
    struct drain *drain = context;
    struct usage *usage = shares_usage(drain->shares);
    if (!usage || !link_connection(drain->link, CHANNEL_MAIN))
        return;
    int64_t now_ms = clock_steady_ms(), soonest_ms = INT64_MAX;
    for (size_t left = spool_waiting_count(drain->spool); left > 0; left--) {
        struct drain_state *state = state_of(drain, spool_next_waiting(drain->spool));
        drain->account = usage_account(usage, slice_of(state->endpoint));
        if (lacks_room(usage, drain->account, state))
            continue;
        if (state->next_turn_ms <= now_ms) {
            drain->turn = state;
            spool_read(drain->spool, state->endpoint, state->batch_limit, BATCH_MAX_BYTES, on_read,
                       drain);
            return;
        }
        soonest_ms = MIN(soonest_ms, state->next_turn_ms);
    }
    if (soonest_ms < INT64_MAX)
        timer_start(drain->next_turn, soonest_ms - now_ms);
}

struct drain *drain_new(struct event_base *loop, struct link *link, struct spool *spool,
                        struct shares *shares, void (*stepped)(void *context, const char *failure),
                        void *context)
{
    struct drain *drain = memory_zeroed(sizeof *drain);
    drain->link = link;
    drain->spool = spool;
    drain->shares = shares;
    drain->stepped = stepped;
    drain->context = context;
    drain->next_turn = timer_new(loop, start_turn, drain);
    return drain;
}

void drain_halt(struct drain *drain)
{
    drain->halted = true;
    timer_stop(drain->next_turn);
}

void drain_free(struct drain *drain)
{
    if (!drain)
        return;
    struct drain_state *state;
    for (size_t at = 0; (state = index_next(&drain->by_endpoint, &at));)
        free(state);
    index_release(&drain->by_endpoint);
    timer_free(drain->next_turn);
    free(drain);
}

void drain_poke(struct drain *drain)
{
    if (!drain->turn && !drain->halted)
        timer_start(drain->next_turn, 0);
}

const char *drain_failure(const struct drain *drain, struct slice endpoint)
{
    const struct drain_state *state = index_find(&drain->by_endpoint, endpoint);
    return state && state->failure.message[0] ? state->failure.message : NULL;
}

bool drain_is_stalled(const struct drain *drain, struct slice endpoint)
{
    const struct drain_state *state = index_find(&drain->by_endpoint, endpoint);
    return state && state->is_stalled;
}
