#include "dispatch/ways/way.h"
#include "base/clock.h"
#include <signal.h>
#include <sys/param.h>

/* A thread that starts a process is blocked until the program runs, so there are several. */
enum {
    MOST_THREADS = 4
};

void job_ignore_limit(void *context, int64_t limit)
{
    (void)context, (void)limit;
}

void job_ignore_start(const struct job *job)
{
    (void)job;
}

bool way_is_wanted(const struct way_context *shared, const struct way *way)
{
    return shared->way == way && !shared->is_draining;
}

struct pool *way_pool(struct way_context *shared)
{
    if (!shared->pool)
        shared->pool = processes_new_pool(
            shared->processes, (unsigned)MIN(shared->endpoint->concurrency, MOST_THREADS));
    return shared->pool;
}

bool way_has_one_run(const struct way_context *shared)
{
    return !LIST_EMPTY(&shared->runs) && !LIST_NEXT(LIST_FIRST(&shared->runs), next);
}

struct outcome outcome_of_shortage(const char *cause)
{
    return (struct outcome){.result = ATTEMPT_INTERRUPTED, .detail = cause, .is_shortage = true};
}

const char *const cancel_texts[] = {
    [CANCEL_STOP] = "the receiver stopped",
    [CANCEL_TIMEOUT] = "timeout",
    [CANCEL_LEASE_LOST] = "lease lost",
};

struct outcome outcome_of_cancel(enum cancel cancel)
{
    return (struct outcome){.result =
                                cancel == CANCEL_TIMEOUT ? ATTEMPT_RETRY : ATTEMPT_INTERRUPTED,
                            .detail = cancel_texts[cancel]};
}

void run_cancel(struct run *run, enum cancel cancel)
{
    if (cancel == CANCEL_STOP)
        timer_stop(run->deadline);
    run->cancel = MAX(run->cancel, cancel);
    run->way->cancel(run, cancel == CANCEL_TIMEOUT ? GRACE_MS : SHORT_GRACE_MS);
}

bool run_was_stopped(const struct run *run, const struct ending *ending)
{
    if (run->cancel)
        return run->cancel == CANCEL_STOP;
    /* systemd may signal our hooks too, and Ctrl-C reaches one that is still in our group. */
    return run->shared->is_draining && (ending->signal == SIGTERM || ending->signal == SIGINT);
}

static void on_deadline(void *context)
{
    struct run *run = context;
    /* If it was we who stood still, one more turn of the loop finds the hook's result. */
    if (run->is_overdue)
        run_cancel(run, CANCEL_TIMEOUT);
    else
        timer_yield(run->deadline);
    run->is_overdue = true;
}

void run_begin(struct run *run, struct way_context *shared, const struct job *job)
{
    *run = (struct run){.job = *job,
                        .way = shared->way,
                        .shared = shared,
                        .config = config_retain(shared->config),
                        .started_ms = clock_wall_ms(),
                        .started_steady_us = clock_steady_us(),
                        .deadline = timer_new(shared->loop, on_deadline, run)};
    LIST_INSERT_HEAD(&shared->runs, run, next);
    timer_start(run->deadline, shared->endpoint->hook.timeout_ms);
}

void run_finish(struct run *run, struct outcome outcome)
{
    if (run->cancel == CANCEL_LEASE_LOST)
        outcome = (struct outcome){.result = ATTEMPT_INTERRUPTED,
                                   .detail = cancel_texts[run->cancel],
                                   .output = outcome.output};
    run->shared->callbacks->finished(run->shared->context, run, &outcome);
    input_free(run->job.input);
    run_release(run);
}

void run_release(struct run *run)
{
    LIST_REMOVE(run, next);
    timer_free(run->deadline);
    config_release(run->config);
}
