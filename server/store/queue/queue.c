/* Connects the state machine in machine.c to Redis, the clock and dispatch. */
#include "store/queue/queue.h"
#include "base/clock.h"
#include "base/memory.h"
#include "store/body/large_body.h"
#include "store/queue/machine.h"
#include "store/queue/results.h"
#include "store/store_parts.h"
#include <sys/param.h>

enum {
    /* After an outage every lease has lapsed; their holders get this long to come back. */
    TAKEOVER_AFTER_MS = 5000,
    MOST_AT_ONCE = 256,
};

struct queue {
    struct machine machine;
    struct store_parts *store;
    const struct queue_callbacks *callbacks;
    void *context;
    char *endpoint;
    struct command settings; /* the endpoint's, as arguments of queue_sync.lua */
    bool may_prefetch, is_failing;
    struct watcher watcher;
    struct results *results;
    struct held_claim *loading;
    struct timer *timer; /* started with 0 whenever the machine has been told something */
};

void queue_finish(struct claim *claim, const struct attempt *attempt)
{
    struct held_claim *held = (struct held_claim *)claim;
    struct queue *queue = held->queue;
    bool is_mirrored =
        results_add(queue->results, claim->token, held->sync, claim->attempt, attempt);
    machine_finish(&queue->machine, held, attempt->result, queue->may_prefetch && is_mirrored,
                   clock_steady_ms());
    timer_start(queue->timer, 0);
}

static void ask_for_sync(struct queue *queue)
{
    machine_ask_for_sync(&queue->machine);
    timer_start(queue->timer, 0);
}

void queue_started(struct claim *claim)
{
    struct held_claim *held = (struct held_claim *)claim;
    held->state = MAX(held->state, CLAIM_STARTED);
    if (!claim->keeps_body) {
        claim->record.body.data = NULL;
        buffer_release(&held->large_body);
    }
    held->queue->machine.has_unreported_start = true;
    if (held->queue->machine.state == QUEUE_PAUSED)
        ask_for_sync(held->queue);
}

static void give_up(struct held_claim *held, const char *why)
{
    log_error("event.unreadable", LOG_TEXT("endpoint", held->queue->endpoint),
              LOG_NUMBER("token", held->claim.token), LOG_TEXT("cause", why));
    queue_finish(
        &held->claim,
        &(struct attempt){.result = ATTEMPT_DEAD, .started_ms = clock_wall_ms(), .detail = why});
}

static void on_piece(void *context, const redisReply *reply)
{
    struct queue *queue = context;
    struct held_claim *held = queue->loading;
    struct slice *body = &held->claim.record.body;
    held->state = CLAIM_WAITING;
    timer_start(queue->timer, 0);
    if (!link_check(queue->store->link, CHANNEL_MAIN, reply)) {
        queue->machine.may_load = false;
    } else if (reply->len == 0) {
        give_up(held, "its body is gone from Redis");
    } else {
        buffer_reserve(&held->large_body, body->bytes - held->large_body.bytes);
        buffer_add_slice(&held->large_body, reply_slice(reply));
        if (held->large_body.bytes >= body->bytes)
            body->data = held->large_body.data;
    }
}

static void load_piece(struct queue *queue, struct connection *connection, struct held_claim *held)
{
    struct body_key key = {link_config(queue->store->link)->redis_prefix, slice_of(queue->endpoint),
                           held->claim.token};
    struct command get = large_body_read_piece(key, held->large_body.bytes);
    queue->loading = held;
    connection_send(connection, &get, on_piece, queue);
}

static void add_claim(struct queue *queue, const redisReply *claimed, int64_t now_ms)
{
    struct slice record = reply_slice(claimed->element[2]);
    struct held_claim *held = memory_resize(NULL, 1, sizeof *held + record.bytes);
    *held = (struct held_claim){
        .claim = {.token = reply_number_at(claimed, 0), .attempt = reply_number_at(claimed, 1) + 1},
        .queue = queue};
    memcpy(held->record_bytes, record.data, record.bytes);
    machine_add(&queue->machine, held, now_ms);
    if (!record_decode((struct slice){held->record_bytes, record.bytes}, &held->claim.record))
        give_up(held, "its record in Redis is missing or damaged");
}

static void on_synced(void *context, const redisReply *reply)
{
    struct queue *queue = context;
    struct machine *machine = &queue->machine;
    int64_t now_ms = clock_steady_ms();
    timer_start(queue->timer, 0);
    if (reply_blames_keys(reply) && !queue->is_failing)
        log_error("queue.failed", LOG_TEXT("endpoint", queue->endpoint),
                  LOG_TEXT("cause", reply->str));
    queue->is_failing = reply_blames_keys(reply);
    if (!link_check(queue->store->link, CHANNEL_MAIN, reply)) {
        machine_fail_sync(machine, now_ms);
        return;
    }
    results_confirm_sent(queue->results);
    const redisReply *lost = reply->element[2], *claimed = reply->element[3];
    for (size_t i = 0; i < lost->elements; i++)
        machine_lose(machine, reply_number_at(lost, i));
    for (size_t i = 0; i < claimed->elements; i++)
        add_claim(queue, claimed->element[i], now_ms);
    if (claimed->elements == MOST_AT_ONCE && machine->claim_count < machine->limit)
        machine_ask_for_sync(machine);
    machine_end_sync(machine, reply_number_at(reply, 0), reply_number_at(reply, 1), now_ms);
}

/* It becomes request.NAME in queue_sync.lua. A 0 is left out, because Lua takes it for true. */
static void add_named(struct command *command, const char *name, int64_t value)
{
    if (value <= 0)
        return;
    command_add_text(command, name);
    command_add_number(command, value);
}

static void send_sync(struct queue *queue, struct connection *connection, struct step step)
{
    struct link *link = queue->store->link;
    struct command command =
        command_script("queue_sync", link_config(link)->redis_prefix, slice_of(queue->endpoint));
    queue->machine.sync = ++queue->store->syncs;
    command_add_text(&command, queue->store->holder);
    command_add_all(&command, &queue->settings);
    add_named(&command, "number", queue->machine.sync);
    add_named(&command, "wanted", MIN(step.wanted, MOST_AT_ONCE));
    add_named(&command, "renews", step.renews);
    add_named(&command, "is_first", queue->machine.state == QUEUE_NEW);
    add_named(&command, "may_take_over", link_up_for_ms(link) >= TAKEOVER_AFTER_MS);
    results_send(queue->results, &command);
    struct held_claim *held = step.renews ? TAILQ_FIRST(&queue->machine.claims) : NULL;
    for (; held; held = TAILQ_NEXT(held, next)) {
        command_add_number(&command, held->claim.token);
        command_add_number(&command, held->state == CLAIM_STARTED);
    }
    connection_send(connection, &command, on_synced, queue);
}

static void take_steps(void *context)
{
    struct queue *queue = context;
    struct step step;
    do {
        struct connection *connection = link_connection(queue->store->link, CHANNEL_MAIN);
        step = machine_next(&queue->machine, connection, clock_steady_ms());
        if (step.kind == STEP_SYNC)
            send_sync(queue, connection, step);
        else if (step.kind == STEP_LOAD)
            load_piece(queue, connection, step.held);
        else if (step.kind == STEP_START)
            queue->callbacks->start(queue->context, &step.held->claim);
        else if (step.kind == STEP_PUT_BACK)
            queue_finish(&step.held->claim, &(struct attempt){.result = ATTEMPT_INTERRUPTED});
        else if (step.kind == STEP_STOP)
            queue->callbacks->lost(queue->context, &step.held->claim);
    } while (step.kind != STEP_WAIT);
    timer_start(queue->timer, step.wait_ms);
}

static void on_news(void *context, enum news news)
{
    const struct machine *machine = &((struct queue *)context)->machine;
    if (news == NEWS_CHANGED ||
        (machine->state != QUEUE_PAUSED && machine->claim_count < machine->limit))
        ask_for_sync(context);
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
    TAILQ_INIT(&queue->machine.claims);
    queue->timer = timer_new(queue->store->loop, take_steps, queue);
    queue->watcher =
        (struct watcher){.endpoint = queue->endpoint, .tell = on_news, .context = queue};
    watch_add(queue->store->watch, &queue->watcher);
    queue_reconfigure(queue, endpoint);
    return queue;
}

void queue_reconfigure(struct queue *queue, const struct endpoint *endpoint)
{
    bool is_shared = !config_has_private_redis(link_config(queue->store->link));
    bool is_strict = endpoint->order == ORDER_STRICT;
    queue->settings.count = 0;
    buffer_clear(&queue->settings.arguments);
    add_named(&queue->settings, "strict", is_strict);
    add_named(&queue->settings, "coalesce", endpoint->coalesce);
    add_named(&queue->settings, "history_ms", endpoint->history_ms);
    add_named(&queue->settings, "history_bytes", endpoint->history_bytes);
    /* With a shared Redis, another receiver could start our reserve sooner, and would never see
     * our mirror of the results. */
    queue->may_prefetch = !is_strict && !endpoint->coalesce && !is_shared;
    queue->machine.prefetch = (struct prefetch){0};
    /* While a shared Redis is away, another receiver may take our events over. Strict order
     * forbids the overlap; otherwise it is better to let the hook finish and keep its result. */
    queue->machine.stops_on_lapse = is_strict && is_shared;
    ask_for_sync(queue);
}

void queue_close(struct queue *queue)
{
    if (!queue)
        return;
    link_cancel(queue->store->link, queue);
    watch_remove(&queue->watcher);
    while (!TAILQ_EMPTY(&queue->machine.claims))
        machine_finish(&queue->machine, TAILQ_FIRST(&queue->machine.claims), ATTEMPT_INTERRUPTED,
                       false, 0);
    timer_free(queue->timer);
    results_close(queue->results);
    buffer_release(&queue->settings.arguments);
    free(queue->endpoint);
    free(queue);
}

void queue_set_limit(struct queue *queue, int64_t limit)
{
    machine_set_limit(&queue->machine, limit);
    timer_start(queue->timer, 0);
}

bool queue_is_settled(const struct queue *queue)
{
    return queue->machine.claim_count == 0 && queue->machine.sync_state == SYNC_WAITING &&
           results_are_confirmed(queue->results);
}
