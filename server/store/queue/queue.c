/* One sync with Redis (queue_sync.lua) is under way at a time, and carries all that has happened
 * since the last. So Redis always hears exactly what we hold, and a busy queue batches by itself.
 */
#include "base/clock.h"
#include "base/memory.h"
#include "store/queue/queue_parts.h"
#include <sys/param.h>

enum {
    POLL_MS = 2000, /* renews our leases, and finds others' that have lapsed */
    /* After an outage every lease has lapsed; their holders get this long to come back. */
    TAKEOVER_AFTER_MS = 5000,
    BUSY_RENEWAL_MS = 250,
    MOST_AT_ONCE = 256,
    GATHER_MS = 48, /* while hooks have a reserve to work on, results gather */
};

void queue_ask_for_sync(struct queue *queue)
{
    queue->has_more_to_say = true;
    if (!queue->is_syncing)
        timer_start(queue->next_sync, 0);
}

static int64_t wanted(const struct queue *queue)
{
    int64_t ahead = queue->limit ? prefetch_count(&queue->prefetch, clock_steady_ms()) : 0;
    return queue->limit + ahead - queue->claim_count;
}

void queue_note_result(struct queue *queue)
{
    if (!queue->is_syncing && queue->claim_count - queue->given_count <= MAX(wanted(queue), 0))
        queue_ask_for_sync(queue);
    else if (!queue->is_syncing && !queue->has_new_results && !queue->has_more_to_say)
        timer_start(queue->next_sync, GATHER_MS); /* half of the reserve is still there */
    queue->has_new_results = true;
}

static void on_synced(void *context, const redisReply *reply)
{
    struct queue *queue = context;
    queue->is_syncing = false;
    timer_start(queue->next_sync, POLL_MS);
    bool is_failing = reply_blames_keys(reply);
    if (is_failing && !queue->is_failing)
        log_error("queue.failed", LOG_TEXT("endpoint", queue->endpoint),
                  LOG_TEXT("cause", reply->str));
    queue->is_failing = is_failing;
    if (!link_check(queue->store->link, CHANNEL_MAIN, reply)) {
        queue->prefetch = (struct prefetch){0};
        return;
    }

    results_confirm_sent(queue->results);
    queue->has_synced = true;
    queue->renewed_ms = queue->renewing_ms;
    timer_start(queue->lapse, MAX(queue->renewed_ms + TRUSTED_MS - clock_steady_ms(), 1));
    queue->paused = reply->element[0]->integer;
    int64_t again_ms = reply->element[1]->integer;
    claims_mark_lost(queue, reply->element[2]);
    const redisReply *claimed = reply->element[3];
    for (size_t i = 0; i < claimed->elements; i++)
        claims_add(queue, claimed->element[i]);

    bool wants_more = claimed->elements == MOST_AT_ONCE && queue->claim_count < queue->limit;
    if (queue->has_more_to_say || wants_more || (queue->paused && queue->has_unannounced_start))
        timer_start(queue->next_sync, 0);
    else if (again_ms >= 0 && again_ms < POLL_MS)
        timer_start(queue->next_sync, again_ms);
    claims_tell_of_losses(queue);
    claims_hand_out(queue);
    if (queue->has_new_results) {
        queue->has_new_results = false;
        queue_note_result(queue);
    }
}

static void add_request(struct command *command, const struct queue *queue, bool renews)
{
    bool may_take_over = link_up_for_ms(queue->store->link) >= TAKEOVER_AFTER_MS;
    char flags[] = {queue->strict ? 's' : '-', queue->coalesce ? 'c' : '-',
                    may_take_over ? 't' : '-', queue->has_synced ? '-' : 'r',
                    renews ? 'l' : '-',        '\0'};
    command_add_text(command, queue->store->holder);
    command_add_number(command, queue->sync);
    command_add_number(command, MIN(wanted(queue), MOST_AT_ONCE));
    command_add_text(command, flags);
    command_add_number(command, LEASE_MS);
    command_add_number(command, queue->history_ms);
    command_add_number(command, queue->history_bytes);
}

static void send_sync(void *context)
{
    struct queue *queue = context;
    struct connection *connection = link_connection(queue->store->link, CHANNEL_MAIN);
    if (queue->is_syncing)
        return;
    if (!connection) {
        timer_start(queue->next_sync, POLL_MS);
        return;
    }
    queue->sync = ++queue->store->syncs;
    struct command command = command_script(
        "queue_sync", link_config(queue->store->link)->redis_prefix, slice_of(queue->endpoint));
    /* Going through a long reserve costs more than all the rest. */
    int64_t now_ms = clock_steady_ms();
    bool renews = queue->paused || !prefetch_count(&queue->prefetch, now_ms) ||
                  now_ms - queue->renewed_ms > BUSY_RENEWAL_MS;
    add_request(&command, queue, renews);
    results_send(queue->results, &command);
    if (renews)
        claims_describe(&command, queue);
    connection_send(connection, &command, on_synced, queue);
    queue->is_syncing = true;
    queue->has_more_to_say = queue->has_new_results = false;
}

static void on_news(void *context, enum news news)
{
    struct queue *queue = context;
    if (news == NEWS_CHANGED || (!queue->paused && queue->claim_count < queue->limit))
        queue_ask_for_sync(queue);
}

struct queue *queue_open(struct store *store, const struct endpoint *endpoint,
                         const struct queue_callbacks *callbacks, void *context)
{
    struct queue *queue = memory_zeroed(sizeof *queue);
    queue->store = store_parts(store);
    queue->callbacks = callbacks;
    queue->context = context;
    queue->endpoint = memory_copy_text(endpoint->name);
    queue->results = results_open(link_config(queue->store->link)->state_dir, endpoint->name);
    TAILQ_INIT(&queue->claims);
    queue->next_sync = timer_new(queue->store->loop, send_sync, queue);
    queue->next_hand_out = timer_new(queue->store->loop, claims_hand_out, queue);
    queue->lapse = timer_new(queue->store->loop, claims_stand_down, queue);
    watch_add(queue->store->watch, queue->endpoint, on_news, queue);
    queue_reconfigure(queue, endpoint);
    return queue;
}

void queue_reconfigure(struct queue *queue, const struct endpoint *endpoint)
{
    queue->strict = endpoint->order == ORDER_STRICT;
    queue->coalesce = endpoint->coalesce;
    /* With a shared Redis, another receiver could start a reserve sooner, and would never see our
     * mirror of the results. */
    queue->may_claim_ahead = !queue->strict && !queue->coalesce &&
                             config_has_private_redis(link_config(queue->store->link));
    queue->prefetch = (struct prefetch){0};
    queue->history_ms = endpoint->history_ms;
    queue->history_bytes = endpoint->history_bytes;
    queue_ask_for_sync(queue);
}

void queue_close(struct queue *queue)
{
    if (!queue)
        return;
    link_cancel(queue->store->link, queue);
    watch_remove(queue->store->watch, queue);
    claims_drop_all(queue);
    timer_free(queue->next_sync);
    timer_free(queue->next_hand_out);
    timer_free(queue->lapse);
    results_close(queue->results);
    free(queue->endpoint);
    free(queue);
}

void queue_set_limit(struct queue *queue, int64_t limit)
{
    if (limit > queue->limit)
        queue_ask_for_sync(queue);
    else if (limit < queue->limit)
        claims_revoke_reserve(queue);
    queue->limit = limit;
}

bool queue_is_settled(const struct queue *queue)
{
    return queue->claim_count == 0 && !queue->is_syncing && results_are_confirmed(queue->results);
}
