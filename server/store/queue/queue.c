/* Connects the state machine in machine.c to Redis, the clock and dispatch. */
#include "store/queue/queue.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/damage.h"
#include "os/pool.h"
#include "store/queue/loader.h"
#include "store/queue/rekey.h"
#include "store/queue/results.h"
#include "store/queue/rules.h"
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
    int64_t settings_version, sent_version, synced_version;
    int64_t sent_us;     /* of the sync under way */
    struct rekey *rekey; /* NULL unless one is under way */
    struct watcher watcher;
    struct results *results;
    struct loader loader;
    struct timer *timer; /* started with 0 whenever the machine has been told something */
};

void queue_finish(struct claim *claim, const struct attempt *attempt)
{
    struct held_claim *held = (struct held_claim *)claim;
    struct queue *queue = held->queue;
    bool is_mirrored = results_add(queue->results, claim->token, held->sync, claim->attempt,
                                   held->stored_bytes, attempt);
    int64_t now_us = clock_steady_us();
    if (!queue->may_prefetch || !is_mirrored)
        prefetch_reset(&queue->machine.prefetch);
    else if (held->given_us)
        prefetch_note_hook(&queue->machine.prefetch, now_us - held->given_us, now_us / 1000);
    machine_finish(&queue->machine, held, attempt->result, now_us / 1000);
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
        buffer_release(&held->separate_body);
    }
    held->queue->machine.has_unreported_start = true;
    if (held->queue->machine.state == QUEUE_PAUSED)
        ask_for_sync(held->queue);
}

struct damage_note {
    const struct config *config;
    char *endpoint;
};

static void record_damage(void *context)
{
    struct damage_note *note = context;
    damage_record(note->config->state_dir, note->endpoint,
                  "A stored event failed its checksum or was missing, so it was not run and is now "
                  "dead. Check the disk, then restore the event from a backup or delete it.");
    config_release(note->config);
    free(note->endpoint);
    free(note);
}

/* A damaged event dies without running. */
static void give_up(struct held_claim *held, const char *why)
{
    struct queue *queue = held->queue;
    log_error("event.unreadable", LOG_TEXT("endpoint", queue->endpoint),
              LOG_NUMBER("token", held->claim.token), LOG_TEXT("cause", why));
    held->stored_bytes = 0;
    struct damage_note *note = memory_zeroed(sizeof *note);
    *note = (struct damage_note){config_retain(link_config(queue->store->link)),
                                 memory_copy_text(queue->endpoint)};
    pool_run(queue->store->pool, record_damage, NULL, note);
    queue_finish(
        &held->claim,
        &(struct attempt){.result = ATTEMPT_DEAD, .started_ms = clock_wall_ms(), .detail = why});
}

/* Keys that are being worked out on the store's thread. */
struct rekey {
    struct queue *queue; /* NULL once that is closed */
    const struct config *config;
    const struct endpoint *endpoint;
    bool has_failed;
    size_t count;
    int64_t tokens[];
};

static void rekey(void *context)
{
    struct rekey *job = context;
    struct error err;
    job->has_failed = rekey_events(job->config, job->endpoint, job->tokens, job->count, &err) < 0;
    if (job->has_failed)
        log_warn("queue.failed", LOG_TEXT("endpoint", job->endpoint->name),
                 LOG_TEXT("cause", err.message));
}

static void on_rekeyed(void *context)
{
    struct rekey *job = context;
    if (job->queue)
        job->queue->rekey = NULL;
    if (job->queue && !job->has_failed)
        ask_for_sync(job->queue);
    config_release(job->config);
    free(job);
}

static void start_rekey(struct queue *queue, const redisReply *tokens)
{
    const struct config *config = link_config(queue->store->link);
    const struct endpoint *endpoint = config_endpoint(config, queue->endpoint);
    if (queue->rekey || !endpoint || !endpoint->key)
        return;
    struct rekey *job = memory_zeroed(sizeof *job + tokens->elements * sizeof *job->tokens);
    *job = (struct rekey){queue, config_retain(config), endpoint, .count = tokens->elements};
    for (size_t i = 0; i < job->count; i++)
        job->tokens[i] = reply_number_at(tokens, i);
    queue->rekey = job;
    pool_run(queue->store->pool, rekey, on_rekeyed, job);
}

static void on_synced(void *context, const redisReply *reply)
{
    struct queue *queue = context;
    struct machine *machine = &queue->machine;
    int64_t now_ms = clock_steady_ms();
    timer_start(queue->timer, 0);
    if (reply && reply_is_error(reply, "EXECABORT")) { /* as a full Redis does; alone it works */
        machine_fail_sync(machine, now_ms);
        machine_ask_for_sync(machine);
        return;
    }
    if (reply && reply_blames_keys(reply) && !queue->is_failing)
        log_error("queue.failed", LOG_TEXT("endpoint", queue->endpoint),
                  LOG_TEXT("cause", reply->str));
    queue->is_failing = reply_blames_keys(reply);
    if (!link_check(queue->store->link, CHANNEL_MAIN, reply) || !reply) {
        machine_fail_sync(machine, now_ms);
        return;
    }
    results_confirm_sent(queue->results);
    const redisReply *lost = reply->element[2], *claimed = reply->element[3];
    queue->synced_version = queue->sent_version;
    if (claimed->elements)
        prefetch_note_sync(&machine->prefetch, clock_steady_us() - queue->sent_us);
    if (reply->element[4]->elements)
        start_rekey(queue, reply->element[4]);
    for (size_t i = 0; i < lost->elements; i++)
        machine_lose(machine, reply_number_at(lost, i));
    if (loader_add_claims(&queue->loader, queue, claimed, now_ms) == MOST_AT_ONCE &&
        machine->claim_count < machine->limit)
        machine_ask_for_sync(machine);
    machine_end_sync(machine, reply_number_at(reply, 0), reply_number_at(reply, 5),
                     reply_number_at(reply, 1), now_ms);
}

static void send_sync(struct queue *queue, struct connection *connection, struct step step)
{
    struct link *link = queue->store->link;
    struct command command =
        command_script("queue_sync", link_config(link)->redis_prefix, slice_of(queue->endpoint));
    queue->machine.sync = ++queue->store->syncs;
    command_add_text(&command, queue->store->holder);
    command_add_all(&command, &queue->settings);
    rules_add_named(&command, "number", queue->machine.sync);
    rules_add_named(&command, "wanted", MIN(step.wanted, MOST_AT_ONCE));
    rules_add_named(&command, "renews", step.renews);
    rules_add_named(&command, "is_first", queue->machine.state == QUEUE_NEW);
    rules_add_named(&command, "spares_lapsed", queue->store->spares_lapsed_claims);
    rules_add_named(&command, "may_take_over", link_up_for_ms(link) >= TAKEOVER_AFTER_MS);
    rules_add_named(&command, "is_reconfigured", queue->synced_version != queue->settings_version);
    int64_t line_bytes = results_line_bytes(queue->results);
    rules_add_named(&command, "logs_may_grow",
                    line_bytes && shares_take(queue->store->shares, queue->endpoint, line_bytes));
    results_send(queue->results, &command);
    queue->sent_version = queue->settings_version;
    queue->sent_us = clock_steady_us();
    struct held_claim *held = step.renews ? TAILQ_FIRST(&queue->machine.claims) : NULL;
    for (; held; held = TAILQ_NEXT(held, next)) {
        command_add_number(&command, held->claim.token);
        command_add_number(&command, held->state == CLAIM_STARTED);
    }
    connection_send(connection, &command, on_synced, queue);
}

static void start(struct queue *queue, struct held_claim *held)
{
    held->given_us = clock_steady_us();
    queue->callbacks->start(queue->context, &held->claim);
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
            loader_load_piece(&queue->loader, step.held);
        else if (step.kind == STEP_START)
            start(queue, step.held);
        else if (step.kind == STEP_PUT_BACK)
            queue_finish(&step.held->claim, &(struct attempt){.result = ATTEMPT_INTERRUPTED});
        else if (step.kind == STEP_STOP)
            queue->callbacks->lost(queue->context, &step.held->claim);
    } while (step.kind != STEP_WAIT);
    timer_start(queue->timer, step.wait_ms);
}

static void join_batch(struct queue *queue)
{
    struct connection *connection = link_connection(queue->store->link, CHANNEL_MAIN);
    if (!connection)
        return;
    struct step step = machine_join_batch(&queue->machine, clock_steady_ms());
    if (step.kind == STEP_SYNC)
        send_sync(queue, connection, step);
}

static void on_news(void *context, enum news news)
{
    struct queue *queue = context;
    if (news == NEWS_CHANGED)
        machine_ask_for_sync(&queue->machine);
    else
        machine_note_arrival(&queue->machine, clock_steady_ms());
    if (queue->machine.sync_due_ms == 0)
        timer_start(queue->timer, 0);
    if (news == NEWS_ARRIVING)
        join_batch(queue);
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
    queue->loader = (struct loader){.link = queue->store->link,
                                    .endpoint = queue->endpoint,
                                    .machine = &queue->machine,
                                    .wake = queue->timer,
                                    .give_up = give_up};
    STAILQ_INIT(&queue->loader.awaited);
    queue->watcher =
        (struct watcher){.endpoint = queue->endpoint, .tell = on_news, .context = queue};
    watch_add(queue->store->watch, &queue->watcher);
    queue_reconfigure(queue, endpoint);
    return queue;
}

void queue_reconfigure(struct queue *queue, const struct endpoint *endpoint)
{
    const struct config *config = link_config(queue->store->link);
    struct command settings = {0};
    rules_add(&settings, config, endpoint);
    rules_add_named(&settings, "history_ms", endpoint->history_ms);
    rules_add_named(&settings, "history_bytes", endpoint->history_bytes);
    if (!slice_equal(buffer_slice(&settings.arguments), buffer_slice(&queue->settings.arguments)))
        machine_revoke_reserve(&queue->machine); /* It was chosen by the old rules. */
    buffer_release(&queue->settings.arguments);
    queue->settings = settings;
    queue->settings_version++;
    queue->may_prefetch = rules_allow_prefetch(config, endpoint);
    /* While a shared Redis is away, another receiver may take our events over. Unless that overlap
     * is forbidden, it is better to let the hook finish and keep its result. */
    queue->machine.stops_on_lapse =
        rules_forbid_overlap(endpoint) && !config_has_private_redis(config);
    ask_for_sync(queue);
}

void queue_close(struct queue *queue)
{
    if (!queue)
        return;
    link_cancel(queue->store->link, queue);
    link_cancel(queue->store->link, &queue->loader);
    watch_remove(&queue->watcher);
    if (queue->rekey)
        queue->rekey->queue = NULL;
    while (!TAILQ_EMPTY(&queue->machine.claims))
        machine_finish(&queue->machine, TAILQ_FIRST(&queue->machine.claims), ATTEMPT_INTERRUPTED,
                       0);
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
