#include "dispatch/runner.h"
#include "base/memory.h"
#include "dispatch/preparation.h"

static const struct way *const ways[] = {
    [HOOK_MODE_EXEC] = &exec_way,
    [HOOK_MODE_WORKER] = &worker_way,
    [HOOK_MODE_FORWARD] = &forward_way,
};

struct runner {
    struct way_context shared;
    struct preparations preparations;
    void *states[COUNT_OF(ways)]; /* NULL for a way that the endpoint has never used */
};

static void start_prepared(void *context, const struct job *job)
{
    struct runner *runner = context;
    runner->shared.way->start(runner->states[runner->shared.endpoint->hook.mode], job);
}

struct runner *runner_new(struct event_base *loop, struct processes *processes,
                          const struct job_callbacks *callbacks, void *context)
{
    struct runner *runner = memory_zeroed(sizeof *runner);
    runner->shared = (struct way_context){
        .loop = loop, .processes = processes, .callbacks = callbacks, .context = context};
    runner->preparations = (struct preparations){
        .shared = &runner->shared, .start = start_prepared, .context = runner};
    TAILQ_INIT(&runner->preparations.waiting);
    return runner;
}

void runner_show_output(struct runner *runner, void (*show)(struct slice output))
{
    runner->shared.show = show;
}

static void reconfigure_ways(struct runner *runner)
{
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (runner->states[i])
            ways[i]->reconfigure(runner->states[i]);
}

void runner_configure(struct runner *runner, const struct config *config,
                      const struct endpoint *endpoint)
{
    struct way_context *shared = &runner->shared;
    const struct config *previous = shared->config;
    shared->config = config_retain(config);
    config_release(previous);
    shared->endpoint = endpoint;
    shared->way = ways[endpoint->hook.mode];
    shared->is_draining = shared->is_cancelled = false;
    if (!runner->states[endpoint->hook.mode])
        runner->states[endpoint->hook.mode] =
            shared->way->open ? shared->way->open(shared) : shared;
    reconfigure_ways(runner);
}

void runner_start(struct runner *runner, const struct job *job)
{
    preparations_add(&runner->preparations, job);
}

void runner_cancel(struct runner *runner, const void *job_context, enum cancel cancel)
{
    struct run *run;
    LIST_FOREACH (run, &runner->shared.runs, next)
        if (!job_context || run->job.context == job_context)
            run_cancel(run, cancel);
}

void runner_make_room(struct runner *runner)
{
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (runner->states[i] && ways[i]->make_room)
            ways[i]->make_room(runner->states[i]);
}

void runner_drain(struct runner *runner, bool must_cancel)
{
    runner->shared.is_draining = true;
    runner->shared.is_cancelled = must_cancel;
    runner->shared.callbacks->set_limit(runner->shared.context, 0);
    if (must_cancel)
        runner_cancel(runner, NULL, CANCEL_STOP);
    reconfigure_ways(runner);
}

bool runner_has_drained(const struct runner *runner)
{
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (runner->states[i] && ways[i]->is_idle && !ways[i]->is_idle(runner->states[i]))
            return false;
    return runner->shared.is_draining && LIST_EMPTY(&runner->shared.runs);
}

void runner_free(struct runner *runner)
{
    runner_drain(runner, true);
    pool_free(runner->shared.pool);
    for (size_t i = 0; i < COUNT_OF(ways); i++)
        if (runner->states[i])
            ways[i]->free(runner->states[i]);
    config_release(runner->shared.config);
    free(runner);
}
