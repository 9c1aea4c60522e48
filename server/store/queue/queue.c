/* One exchange with Redis (exchange.lua) is under way at a time, and carries all that has happened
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

void queue_ask_for_exchange(struct queue *queue)
{
    queue->has_more_to_say = true;
    if (!queue->is_exchanging)
        timer_start(queue->next_exchange, 0);
}

static int64_t wanted(const struct queue *queue)
{
    int64_t ahead = queue->limit ? pace_ahead(&queue->pace, clock_steady_ms()) : 0;
    return queue->limit + ahead - queue->holding_count;
}

void queue_note_result(struct queue *queue)
{
    if (!queue->is_exchanging && queue->holding_count - queue->given_count <= MAX(wanted(queue), 0))
        queue_ask_for_exchange(queue);
    else if (!queue->is_exchanging && !queue->has_new_results && !queue->has_more_to_say)
        timer_start(queue->next_exchange, GATHER_MS); /* half of the reserve is still there */
    queue->has_new_results = true;
}

static void on_exchanged(void *context, const redisReply *reply)
{
    struct queue *queue = context;
    queue->is_exchanging = false;
    timer_start(queue->next_exchange, POLL_MS);
    bool is_failing = reply_blames_keys(reply);
    if (is_failing && !queue->is_failing)
        log_error("queue.failed", LOG_TEXT("endpoint", queue->endpoint),
                  LOG_TEXT("cause", reply->str));
    queue->is_failing = is_failing;
    if (!link_check(queue->store->link, LANE_MAIN, reply)) {
        queue->pace = (struct pace){0};
        return;
    }

    results_confirm_sent(queue->results);
    queue->has_exchanged = true;
    queue->renewed_ms = queue->renewing_ms;
    timer_start(queue->lapse, MAX(queue->renewed_ms + TRUSTED_MS - clock_steady_ms(), 1));
    queue->paused = reply->element[0]->integer;
    int64_t again_ms = reply->element[1]->integer;
    holdings_mark_lost(queue, reply->element[2]);
    const redisReply *claimed = reply->element[3];
    for (size_t i = 0; i < claimed->elements; i++)
        holdings_add(queue, claimed->element[i]);

    bool wants_more = claimed->elements == MOST_AT_ONCE && queue->holding_count < queue->limit;
    if (queue->has_more_to_say || wants_more || (queue->paused && queue->has_unannounced_start))
        timer_start(queue->next_exchange, 0);
    else if (again_ms >= 0 && again_ms < POLL_MS)
        timer_start(queue->next_exchange, again_ms);
    holdings_tell_of_losses(queue);
    holdings_hand_out(queue);
    if (queue->has_new_results) {
        queue->has_new_results = false;
        queue_note_result(queue);
    }
}

static void add_request(struct command *command, const struct queue *queue, bool renews)
{
    bool may_take_over = link_up_for_ms(queue->store->link) >= TAKEOVER_AFTER_MS;
    char flags[] = {queue->strict ? 's' : '-', queue->coalesce ? 'c' : '-',
                    may_take_over ? 't' : '-', queue->has_exchanged ? '-' : 'r',
                    renews ? 'l' : '-',        '\0'};
    command_add_text(command, queue->store->holder);
    command_add_number(command, queue->exchange);
    command_add_number(command, MIN(wanted(queue), MOST_AT_ONCE));
    command_add_text(command, flags);
    command_add_number(command, LEASE_MS);
    command_add_number(command, queue->history_ms);
    command_add_number(command, queue->history_bytes);
}

static void exchange(void *context)
{
    struct queue *queue = context;
    struct connection *connection = link_connection(queue->store->link, LANE_MAIN);
    if (queue->is_exchanging)
        return;
    if (!connection) {
        timer_start(queue->next_exchange, POLL_MS);
        return;
    }
    queue->exchange = ++queue->store->exchanges;
    struct command command = command_script(
        "queue_sync", link_config(queue->store->link)->redis_prefix, slice_of(queue->endpoint));
    /* Going through a long reserve costs more than all the rest. */
    int64_t now_ms = clock_steady_ms();
    bool renews = queue->paused || !pace_ahead(&queue->pace, now_ms) ||
                  now_ms - queue->renewed_ms > BUSY_RENEWAL_MS;
    add_request(&command, queue, renews);
    results_send(queue->results, &command);
    if (renews)
        holdings_describe(&command, queue);
    connection_send(connection, &command, on_exchanged, queue);
    queue->is_exchanging = true;
    queue->has_more_to_say = queue->has_new_results = false;
}

static void on_news(void *context, enum news news)
{
    struct queue *queue = context;
    if (news == NEWS_CHANGED || (!queue->paused && queue->holding_count < queue->limit))
        queue_ask_for_exchange(queue);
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
    TAILQ_INIT(&queue->holdings);
    queue->next_exchange = timer_new(queue->store->loop, exchange, queue);
    queue->next_hand_out = timer_new(queue->store->loop, holdings_hand_out, queue);
    queue->lapse = timer_new(queue->store->loop, holdings_stand_down, queue);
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
    queue->pace = (struct pace){0};
    queue->history_ms = endpoint->history_ms;
    queue->history_bytes = endpoint->history_bytes;
    queue_ask_for_exchange(queue);
}

void queue_close(struct queue *queue)
{
    if (!queue)
        return;
    link_cancel(queue->store->link, queue);
    watch_remove(queue->store->watch, queue);
    holdings_drop_all(queue);
    timer_free(queue->next_exchange);
    timer_free(queue->next_hand_out);
    timer_free(queue->lapse);
    results_close(queue->results);
    free(queue->endpoint);
    free(queue);
}

void queue_set_limit(struct queue *queue, int64_t limit)
{
    if (limit > queue->limit)
        queue_ask_for_exchange(queue);
    else if (limit < queue->limit)
        holdings_revoke_reserve(queue);
    queue->limit = limit;
}

bool queue_is_settled(const struct queue *queue)
{
    return queue->holding_count == 0 && !queue->is_exchanging &&
           results_are_confirmed(queue->results);
}
