#include "dispatch/dispatch.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "dispatch/runner.h"
#include "dispatch/shortage.h"
#include "store/queue/queue.h"
#include <sys/param.h>

enum {
    SWEEP_MS = 100,
    ORIGINAL_LOOK_MS = 200,
};

/* Joins an endpoint's queue to its runner. That of a removed endpoint stays until it has drained.
 */
struct consumer {
    LIST_ENTRY(consumer) next;
    struct dispatch *dispatch;
    struct allowance allowance;
    struct queue *queue;
    struct runner *runner;
    struct endpoint_stats *stats;
    const struct config *config; /* the runner retains it */
    const struct endpoint *endpoint;
};

struct dispatch {
    struct event_base *loop;
    struct store *store;
    struct processes *processes;
    const struct config *config; /* the latest, which its consumers and the service retain */
    LIST_HEAD(, consumer) consumers;
    struct shortage *shortage;
    bool is_stopping;
    struct timer *sweep, *stop_deadline, *look_at_original;
};

/* The queue is told first, because an attempt that the log shows must not run again after a kill.
 */
static void finish_and_log(const char *endpoint, struct claim *claim, const struct attempt *attempt)
{
    static const struct {
        const char *name;
        enum log_level level;
    } lines[ATTEMPT_RESULTS] = {
        [ATTEMPT_DONE] = {"hook.done", LOG_LEVEL_INFO},
        [ATTEMPT_RETRY] = {"hook.retry", LOG_LEVEL_WARN},
        [ATTEMPT_DEAD] = {"hook.dead", LOG_LEVEL_ERROR},
        [ATTEMPT_INTERRUPTED] = {"hook.interrupted", LOG_LEVEL_WARN},
    };
    struct units_text wait;
    struct log_field detail = {0}, retry_in = {0}; /* a nameless field ends the line */
    if (attempt->result != ATTEMPT_DONE)
        detail = LOG_TEXT("detail", attempt->detail);
    if (attempt->result == ATTEMPT_RETRY) {
        wait = units_duration_text(attempt->retry_wait_ms);
        retry_in = LOG_TEXT("retry_in", wait.text);
    }
    char *id = memory_copy_slice(claim->record.id), *type = memory_copy_slice(claim->record.type);
    int64_t number = claim->attempt;
    queue_finish(claim, attempt);
    log_at(lines[attempt->result].level, lines[attempt->result].name,
           LOG_TEXT("endpoint", endpoint), LOG_TEXT("id", id), LOG_TEXT("type", type),
           LOG_NUMBER("attempt", number), LOG_NUMBER("duration_ms", attempt->duration_ms), detail,
           retry_in);
    free(id);
    free(type);
}

/* Jitter has only to differ between events and attempts. */
static uint32_t jitter_bits(int64_t token, int64_t now_us)
{
    return (uint32_t)((uint64_t)(token ^ now_us) * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static void on_finished(void *context, const struct run *run, const struct outcome *outcome)
{
    struct consumer *consumer = context;
    struct shortage *shortage = consumer->dispatch->shortage;
    struct claim *claim = run->job.context;
    if (outcome->is_shortage) {
        queue_finish(claim, &(struct attempt){.result = ATTEMPT_INTERRUPTED});
        shortage_note_refusal(shortage, &consumer->allowance, consumer->endpoint->name,
                              outcome->detail);
        return;
    }
    shortage_note_end(shortage, &consumer->allowance);
    int64_t now_us = clock_steady_us(), duration_us = now_us - run->started_steady_us;
    struct attempt attempt = {.result = outcome->result,
                              .retry_wait_ms = outcome->wait_ms,
                              .started_ms = run->started_ms,
                              .duration_ms = duration_us / 1000,
                              .detail = outcome->detail,
                              .output = outcome->output};
    if (attempt.result == ATTEMPT_RETRY) {
        int64_t wait_ms = retry_wait_ms(consumer->endpoint->retry, claim->attempt,
                                        jitter_bits(claim->token, now_us));
        attempt.result = wait_ms < 0 ? ATTEMPT_DEAD : ATTEMPT_RETRY;
        attempt.retry_wait_ms = MAX(wait_ms, outcome->wait_ms);
    }
    stats_count_attempt(consumer->stats, attempt.result, duration_us);
    finish_and_log(consumer->endpoint->name, claim, &attempt);
}

static void on_started(const struct job *job)
{
    struct claim *claim = job->context;
    claim->keeps_body = job->keeps_body;
    queue_started(claim);
}

static void set_wanted(void *context, int64_t limit)
{
    struct consumer *consumer = context;
    shortage_set_wanted(consumer->dispatch->shortage, &consumer->allowance, limit);
}

static void make_room(void *context)
{
    struct dispatch *dispatch = context;
    struct consumer *consumer;
    LIST_FOREACH (consumer, &dispatch->consumers, next)
        runner_make_room(consumer->runner);
}

static void set_limit(void *context, int64_t limit)
{
    queue_set_limit(((struct consumer *)context)->queue, limit);
}

static void on_claim(void *context, struct claim *claim)
{
    struct consumer *consumer = context;
    shortage_note_start(&consumer->allowance);
    runner_start(
        consumer->runner,
        &(struct job){.record = &claim->record, .attempt = claim->attempt, .context = claim});
}

static void on_lost(void *context, struct claim *claim)
{
    runner_cancel(((struct consumer *)context)->runner, claim, CANCEL_LEASE_LOST);
}

static struct consumer *consumer_new(struct dispatch *dispatch, const struct endpoint *endpoint)
{
    static const struct queue_callbacks queue_callbacks = {on_claim, on_lost};
    static const struct job_callbacks job_callbacks = {set_wanted, on_started, on_finished};
    struct consumer *consumer = memory_zeroed(sizeof *consumer);
    consumer->dispatch = dispatch;
    consumer->allowance.context = consumer;
    consumer->stats = stats_endpoint(endpoint->name);
    consumer->queue = queue_open(dispatch->store, endpoint, &queue_callbacks, consumer);
    consumer->runner = runner_new(dispatch->loop, dispatch->processes, &job_callbacks, consumer);
    LIST_INSERT_HEAD(&dispatch->consumers, consumer, next);
    return consumer;
}

static bool has_drained(const struct consumer *consumer)
{
    return runner_has_drained(consumer->runner) && queue_is_settled(consumer->queue);
}

static void consumer_free(struct consumer *consumer)
{
    runner_free(consumer->runner);
    shortage_forget(consumer->dispatch->shortage, &consumer->allowance);
    queue_close(consumer->queue);
    LIST_REMOVE(consumer, next);
    free(consumer);
}

/* Frees the consumers of removed endpoints as they drain. */
static void sweep(void *context)
{
    struct dispatch *dispatch = context;
    for (struct consumer *each = LIST_FIRST(&dispatch->consumers), *next; each; each = next) {
        next = LIST_NEXT(each, next);
        if (has_drained(each))
            consumer_free(each);
        else if (each->config != dispatch->config)
            timer_start(dispatch->sweep, SWEEP_MS);
    }
}

static void configure(struct consumer *consumer, const struct endpoint *endpoint)
{
    consumer->config = consumer->dispatch->config;
    consumer->endpoint = endpoint;
    queue_reconfigure(consumer->queue, endpoint);
    runner_configure(consumer->runner, consumer->config, endpoint);
}

void dispatch_reconfigure(struct dispatch *dispatch, const struct config *config)
{
    if (dispatch->is_stopping)
        return;
    dispatch->config = config;
    struct index kept = {0};
    struct consumer *consumer;
    LIST_FOREACH (consumer, &dispatch->consumers, next) {
        const struct endpoint *endpoint = config_endpoint(config, consumer->endpoint->name);
        if (endpoint && endpoint_has_hook(endpoint)) {
            configure(consumer, endpoint);
            index_put(&kept, endpoint->name, consumer);
        } else {
            runner_drain(consumer->runner, false);
        }
    }
    for (size_t i = 0; i < config->endpoint_count; i++) {
        const struct endpoint *endpoint = &config->endpoints[i];
        if (!endpoint_has_hook(endpoint))
            continue;
        if (!index_get(&kept, endpoint->name))
            configure(consumer_new(dispatch, endpoint), endpoint);
    }
    index_release(&kept);
    timer_start(dispatch->sweep, 0);
}

static void on_stop_deadline(void *context)
{
    struct dispatch *dispatch = context;
    struct consumer *consumer;
    LIST_FOREACH (consumer, &dispatch->consumers, next)
        runner_drain(consumer->runner, true);
}

/* The original of a copied state_dir renews its leases only in its own private Redis. */
static void look_at_original(void *context)
{
    struct dispatch *dispatch = context;
    bool runs = processes_original_runs_hooks(dispatch->processes);
    store_spare_lapsed_claims(dispatch->store, runs);
    if (runs)
        timer_start(dispatch->look_at_original, ORIGINAL_LOOK_MS);
}

struct dispatch *dispatch_open(struct event_base *loop, struct store *store,
                               struct processes *processes, const struct config *config)
{
    struct dispatch *dispatch = memory_zeroed(sizeof *dispatch);
    *dispatch = (struct dispatch){.loop = loop,
                                  .store = store,
                                  .processes = processes,
                                  .sweep = timer_new(loop, sweep, dispatch),
                                  .stop_deadline = timer_new(loop, on_stop_deadline, dispatch)};
    static const struct shortage_callbacks callbacks = {set_limit, make_room};
    dispatch->shortage = shortage_new(loop, &callbacks, dispatch);
    dispatch->look_at_original = timer_new(loop, look_at_original, dispatch);
    if (config_has_private_redis(config) && processes_original_runs_hooks(processes)) {
        log_warn("state_dir.copied",
                 LOG_TEXT("note", "the events that the original was running wait here until its "
                                  "hooks have ended"));
        look_at_original(dispatch);
    }
    dispatch_reconfigure(dispatch, config);
    store_set_runs_hooks(store, true);
    return dispatch;
}

void dispatch_close(struct dispatch *dispatch)
{
    if (!dispatch)
        return;
    while (!LIST_EMPTY(&dispatch->consumers))
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow LIST_REMOVE */
        consumer_free(LIST_FIRST(&dispatch->consumers));
    shortage_free(dispatch->shortage);
    timer_free(dispatch->sweep);
    timer_free(dispatch->stop_deadline);
    timer_free(dispatch->look_at_original);
    free(dispatch);
}

void dispatch_stop(struct dispatch *dispatch)
{
    dispatch->is_stopping = true;
    store_set_runs_hooks(dispatch->store, false);
    struct consumer *consumer;
    LIST_FOREACH (consumer, &dispatch->consumers, next)
        runner_drain(consumer->runner, false);
    timer_start(dispatch->stop_deadline, dispatch->config->stop_timeout_ms);
}

bool dispatch_has_stopped(const struct dispatch *dispatch)
{
    const struct consumer *consumer = LIST_FIRST(&dispatch->consumers);
    while (consumer && has_drained(consumer))
        consumer = LIST_NEXT(consumer, next);
    return consumer == NULL;
}
