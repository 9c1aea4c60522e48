#include "dispatch/ways/way.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/units.h"
#include "config/retry.h"
#include <signal.h>
#include <sys/param.h>

/* A thread stands still until its child runs the program, so there are several. */
enum {
    MOST_STARTER_THREADS = 4
};

struct pool *runner_starter(struct runner *runner)
{
    if (!runner->starter)
        runner->starter = pool_new(
            runner->loop, (unsigned)MIN(runner->endpoint->concurrency, MOST_STARTER_THREADS));
    return runner->starter;
}

const char *halt_text(enum halt halt)
{
    static const char *const texts[] = {
        [HALT_NONE] = "",
        [HALT_STOP] = "the receiver stopped",
        [HALT_TIMEOUT] = "timeout",
        [HALT_LEASE_LOST] = "lease lost",
    };
    return texts[halt];
}

void run_halt(struct run *run, enum halt halt)
{
    if (halt == HALT_STOP)
        timer_stop(run->deadline);
    run->halt = MAX(run->halt, halt);
    run->end_hook(run, halt == HALT_TIMEOUT ? HALT_GRACE_MS : HALT_SHORT_GRACE_MS);
}

bool run_was_stopped(const struct run *run, const struct ending *ending)
{
    if (run->halt)
        return run->halt == HALT_STOP;
    /* A service manager may signal our hooks too, and Ctrl-C one that has yet to leave our group.
     */
    return run->runner->is_closing && (ending->signal == SIGTERM || ending->signal == SIGINT);
}

static void on_deadline(void *context)
{
    struct run *run = context;
    /* If it was we who stood still, one more turn of the loop finds the hook's result. */
    if (run->is_overdue)
        run_halt(run, HALT_TIMEOUT);
    else
        timer_yield(run->deadline);
    run->is_overdue = true;
}

void run_begin(struct run *run, struct runner *runner, struct claim *claim,
               void (*end_hook)(struct run *run, int64_t grace_ms))
{
    *run = (struct run){.runner = runner,
                        .claim = claim,
                        .config = config_retain(runner->config),
                        .endpoint = runner->endpoint,
                        .started_ms = clock_wall_ms(),
                        .started_steady_us = clock_steady_us(),
                        .deadline = timer_new(runner->loop, on_deadline, run),
                        .end_hook = end_hook};
    claim->run = run;
    LIST_INSERT_HEAD(&runner->runs, run, next);
    timer_start(run->deadline, run->endpoint->hook.timeout_ms);
}

/* The line comes second: an attempt that the log shows must not be repeated after a kill. */
static void hand_in_and_log(const struct run *run, const struct attempt *attempt)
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
    const struct record *record = &run->claim->record;
    char *id = memory_checked(strndup(record->id.data, record->id.bytes));
    char *type = memory_checked(strndup(record->type.data, record->type.bytes));
    int64_t number = run->claim->attempt;
    queue_finish(run->claim, attempt);
    log_at(lines[attempt->result].level, lines[attempt->result].name,
           LOG_TEXT("endpoint", run->endpoint->name), LOG_TEXT("id", id), LOG_TEXT("type", type),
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

void run_finish(struct run *run, enum attempt_result result, const char *detail,
                struct slice output)
{
    int64_t now_us = clock_steady_us(), duration_us = now_us - run->started_steady_us;
    bool is_lost = run->halt == HALT_LEASE_LOST;
    struct attempt attempt = {.result = is_lost ? ATTEMPT_INTERRUPTED : result,
                              .started_ms = run->started_ms,
                              .duration_ms = duration_us / 1000,
                              .detail = is_lost ? halt_text(run->halt) : detail,
                              .output = output};
    if (attempt.result == ATTEMPT_RETRY) {
        int64_t wait_ms = retry_wait_ms(run->runner->endpoint->retry, run->claim->attempt,
                                        jitter_bits(run->claim->token, now_us));
        attempt.result = wait_ms < 0 ? ATTEMPT_DEAD : ATTEMPT_RETRY;
        attempt.retry_wait_ms = MAX(wait_ms, 0);
    }
    stats_count_attempt(run->runner->stats, attempt.result, duration_us);
    hand_in_and_log(run, &attempt);

    LIST_REMOVE(run, next);
    timer_free(run->deadline);
    config_release(run->config);
}
