#include "dispatch/dispatch.h"
#include "base/memory.h"
#include "dispatch/ways/exec.h"
#include "dispatch/ways/worker.h"

enum {
    SWEEP_MS = 100
};

/* An endpoint of the configuration, or a removed one whose hooks have not finished. */
struct listed_runner {
    LIST_ENTRY(listed_runner) next;
    struct runner runner;
    struct worker *worker;
};

struct dispatch {
    struct event_base *loop;
    struct store *store;
    struct processes *processes;
    LIST_HEAD(, listed_runner) runners;
    int64_t stop_timeout_ms;
    bool is_stopping;
    struct timer *sweep, *stop_deadline;
};

static void on_claim(void *context, struct claim *claim)
{
    struct listed_runner *listed = context;
    if (listed->runner.endpoint->hook.mode == HOOK_MODE_WORKER)
        worker_start(listed->worker, claim);
    else
        exec_start(&listed->runner, claim);
}

static void on_lost(void *context, struct claim *claim)
{
    (void)context;
    run_halt(claim->run, HALT_LEASE_LOST);
}

static struct listed_runner *runner_new(struct dispatch *dispatch, const struct endpoint *endpoint)
{
    static const struct queue_callbacks callbacks = {on_claim, on_lost};
    struct listed_runner *listed = memory_zeroed(sizeof *listed);
    listed->runner =
        (struct runner){.loop = dispatch->loop,
                        .processes = dispatch->processes,
                        .stats = stats_endpoint(endpoint->name),
                        .queue = queue_open(dispatch->store, endpoint, &callbacks, listed)};
    listed->worker = worker_new(&listed->runner);
    LIST_INSERT_HEAD(&dispatch->runners, listed, next);
    return listed;
}

static void runner_configure(struct listed_runner *listed, const struct config *config,
                             const struct endpoint *endpoint)
{
    struct runner *runner = &listed->runner;
    const struct config *previous = runner->config;
    runner->config = config_retain(config);
    runner->endpoint = endpoint;
    runner->is_closing = false;
    config_release(previous);
    queue_reconfigure(runner->queue, endpoint);
    if (endpoint->hook.mode == HOOK_MODE_EXEC)
        queue_set_limit(runner->queue, endpoint->concurrency);
    worker_follow_runner(listed->worker);
}

static void runner_take_no_more(struct listed_runner *listed)
{
    listed->runner.is_closing = true;
    queue_set_limit(listed->runner.queue, 0);
    worker_follow_runner(listed->worker);
}

static void runner_halt(struct listed_runner *listed)
{
    struct run *run;
    LIST_FOREACH (run, &listed->runner.runs, next)
        run_halt(run, HALT_STOP);
    worker_halt(listed->worker);
}

static bool runner_has_closed(const struct listed_runner *listed)
{
    return listed->runner.is_closing && !worker_has_process(listed->worker) &&
           LIST_EMPTY(&listed->runner.runs) && queue_is_settled(listed->runner.queue);
}

static void runner_free(struct listed_runner *listed)
{
    struct runner *runner = &listed->runner;
    runner_take_no_more(listed);
    runner_halt(listed);
    pool_free(runner->starter);
    worker_free(listed->worker);
    while (!LIST_EMPTY(&runner->runs))
        exec_kill(LIST_FIRST(&runner->runs));
    queue_close(runner->queue);
    config_release(runner->config);
    LIST_REMOVE(listed, next);
    free(listed);
}

static void sweep(void *context)
{
    struct dispatch *dispatch = context;
    for (struct listed_runner *listed = LIST_FIRST(&dispatch->runners), *next; listed;
         listed = next) {
        next = LIST_NEXT(listed, next);
        if (runner_has_closed(listed))
            runner_free(listed);
        else if (listed->runner.is_closing)
            timer_start(dispatch->sweep, SWEEP_MS);
    }
}

static struct listed_runner *find_runner(const struct dispatch *dispatch, const char *name)
{
    struct listed_runner *listed = LIST_FIRST(&dispatch->runners);
    while (listed && strcmp(listed->runner.endpoint->name, name) != 0)
        listed = LIST_NEXT(listed, next);
    return listed;
}

void dispatch_reconfigure(struct dispatch *dispatch, const struct config *config)
{
    if (dispatch->is_stopping)
        return;
    dispatch->stop_timeout_ms = config->stop_timeout_ms;
    for (size_t i = 0; i < config->endpoint_count; i++) {
        const struct endpoint *endpoint = &config->endpoints[i];
        struct listed_runner *found = find_runner(dispatch, endpoint->name);
        runner_configure(found ? found : runner_new(dispatch, endpoint), config, endpoint);
    }
    struct listed_runner *listed;
    LIST_FOREACH (listed, &dispatch->runners, next)
        if (listed->runner.config != config)
            runner_take_no_more(listed);
    timer_start(dispatch->sweep, 0);
}

static void on_stop_deadline(void *context)
{
    struct dispatch *dispatch = context;
    struct listed_runner *listed;
    LIST_FOREACH (listed, &dispatch->runners, next)
        runner_halt(listed);
}

struct dispatch *dispatch_open(struct event_base *loop, struct store *store,
                               const struct config *config, struct error *err)
{
    struct processes *processes = processes_open(loop, config->state_dir, err);
    if (!processes)
        return NULL;
    struct dispatch *dispatch = memory_zeroed(sizeof *dispatch);
    *dispatch = (struct dispatch){.loop = loop,
                                  .store = store,
                                  .processes = processes,
                                  .sweep = timer_new(loop, sweep, dispatch),
                                  .stop_deadline = timer_new(loop, on_stop_deadline, dispatch)};
    dispatch_reconfigure(dispatch, config);
    return dispatch;
}

void dispatch_close(struct dispatch *dispatch)
{
    if (!dispatch)
        return;
    for (struct listed_runner *listed = LIST_FIRST(&dispatch->runners), *next; listed;
         listed = next) {
        next = LIST_NEXT(listed, next);
        runner_free(listed);
    }
    timer_free(dispatch->sweep);
    timer_free(dispatch->stop_deadline);
    processes_close(dispatch->processes);
    free(dispatch);
}

void dispatch_stop(struct dispatch *dispatch)
{
    if (dispatch->is_stopping)
        return;
    dispatch->is_stopping = true;
    struct listed_runner *listed;
    LIST_FOREACH (listed, &dispatch->runners, next)
        runner_take_no_more(listed);
    timer_start(dispatch->stop_deadline, dispatch->stop_timeout_ms);
}

bool dispatch_has_stopped(const struct dispatch *dispatch)
{
    const struct listed_runner *listed = LIST_FIRST(&dispatch->runners);
    while (listed && runner_has_closed(listed))
        listed = LIST_NEXT(listed, next);
    return listed == NULL;
}

void dispatch_child_ended(struct dispatch *dispatch, pid_t child, int wait_status)
{
    processes_child_ended(dispatch->processes, child, wait_status);
}
