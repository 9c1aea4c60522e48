/* hook_mode = worker: one long-lived process takes the jobs as lines, and answers each. */
#include "base/memory.h"
#include "dispatch/ways/worker_process.h"
#include <sys/param.h>

enum {
    FIRST_SEQ = 1000000001, /* so that a stray "200 ok" in its output answers nothing */
    FIRST_BACKOFF_MS = 100, /* after a worker that ended without reading; it doubles */
    LONGEST_BACKOFF_MS = 5000,
    IDLE_RESTART_MS = 200, /* an event starts it sooner, and keeps the output if it fails */
    DETAIL_BYTES = 256,
};

struct worker_run {
    struct run base;
    TAILQ_ENTRY(worker_run) next;
    struct worker *worker;
    int64_t seq;
    struct buffer line; /* until it is handed over */
    bool is_encoding, is_handed;
    bool has_overlapped;           /* with another, so a crash may not be its fault */
    uint64_t line_start, line_end; /* in the worker's input */
    uint64_t output_start;
};
TAILQ_HEAD(worker_runs, worker_run);

struct worker {
    struct way_context *shared;
    struct worker_process *process; /* NULL while none is running */
    bool has_answered, is_outdated; /* of the worker process */
    uint64_t fingerprint;           /* of the settings that it started with */
    struct worker_runs waiting, handed;
    int64_t next_seq;
    int64_t suspects; /* after a crash, so many jobs are still to run one at a time */
    int64_t backoff_ms;
    bool is_backing_off;
    bool is_dormant; /* since a shortage: only a job starts a process */
    struct timer *advance, *restart;
};

static bool takes_jobs(const struct worker *worker)
{
    const struct worker_process *process = worker->process;
    return way_is_wanted(worker->shared, &worker_way) &&
           (process ? !process->is_ending && !worker->is_outdated : !worker->is_backing_off);
}

static void on_change(void *context)
{
    struct worker *worker = context;
    int64_t limit = worker->suspects ? 1 : worker->shared->endpoint->concurrency;
    if (way_is_wanted(worker->shared, &worker_way))
        worker->shared->callbacks->set_limit(worker->shared->context,
                                             takes_jobs(worker) ? limit : 0);
    timer_start(worker->advance, 0);
}

static void finish_with(struct worker_run *run, struct outcome outcome)
{
    struct worker *worker = run->worker;
    enum attempt_result result = outcome.result;
    /* Output cannot be told apart by event, so a success among others keeps none. */
    outcome.output = slice_of("");
    if (run->is_handed && (result != ATTEMPT_DONE || !run->has_overlapped)) {
        transcript_report(&worker->process->transcript);
        outcome.output = transcript_since(&worker->process->transcript, run->output_start);
    }
    TAILQ_REMOVE(run->is_handed ? &worker->handed : &worker->waiting, run, next);
    run_finish(&run->base, outcome);
    buffer_release(&run->line);
    free(run);
    if (worker->suspects && result != ATTEMPT_INTERRUPTED && --worker->suspects == 0)
        on_change(worker);
    timer_start(worker->advance, 0);
}

static void finish(struct worker_run *run, enum attempt_result result, const char *detail)
{
    finish_with(run, (struct outcome){.result = result, .detail = detail});
}

static bool on_answered(void *context, const struct answer *answer)
{
    struct worker *worker = context;
    struct worker_run *run = TAILQ_FIRST(&worker->handed);
    while (run && run->seq != answer->seq)
        run = TAILQ_NEXT(run, next);
    if (!run || run->line_end > worker->process->written_bytes)
        return false;

    worker->has_answered = true;
    if (answer->result != ATTEMPT_DONE)
        output_catch_up(worker->process->errors);
    char why[DETAIL_BYTES] = "";
    memcpy(why, answer->why.data, MIN(answer->why.bytes, sizeof why - 1));
    finish(run, answer->result, why);
    return true;
}

static bool is_to_blame(const struct worker_run *run, const struct ending *ending,
                        uint64_t read_bytes)
{
    if (run->has_overlapped || run_was_stopped(&run->base, ending))
        return false;
    /* One that was never read counts only against a worker that does not work at all. */
    return read_bytes > run->line_start || !run->worker->has_answered;
}

static void schedule_restart(struct worker *worker, bool did_no_work)
{
    int64_t longer_ms = MIN(MAX(2 * worker->backoff_ms, FIRST_BACKOFF_MS), LONGEST_BACKOFF_MS);
    worker->backoff_ms = did_no_work ? longer_ms : 0;
    worker->is_backing_off = did_no_work;
    timer_start(worker->restart, did_no_work ? worker->backoff_ms : IDLE_RESTART_MS);
    on_change(worker);
}

static void on_shortage(struct worker *worker, const char *cause)
{
    for (struct worker_run *run = TAILQ_FIRST(&worker->handed), *next; run; run = next) {
        next = TAILQ_NEXT(run, next);
        finish_with(run, outcome_of_shortage(cause));
    }
    worker->process = NULL;
    worker->is_dormant = true;
    on_change(worker);
}

static void on_ended(void *context, const struct ending *ending)
{
    struct worker *worker = context;
    if (ending->is_shortage) {
        on_shortage(worker, ending->text);
        return;
    }
    bool is_unexpected = worker->process->input != NULL; /* we had not dismissed it */
    uint64_t read_bytes = is_unexpected ? worker_process_read_bytes(worker->process) : 0;
    log_at(is_unexpected ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, "worker.ended",
           LOG_TEXT("endpoint", worker->shared->endpoint->name), LOG_TEXT("detail", ending->text));

    char *crash = memory_format("worker ended: %s", ending->text);
    for (struct worker_run *run = TAILQ_FIRST(&worker->handed), *next; run; run = next) {
        next = TAILQ_NEXT(run, next);
        worker->suspects += run->has_overlapped;
        finish(run, is_to_blame(run, ending, read_bytes) ? ATTEMPT_RETRY : ATTEMPT_INTERRUPTED,
               run->base.cancel ? cancel_texts[run->base.cancel] : crash);
    }
    free(crash);
    worker->process = NULL;
    schedule_restart(worker, is_unexpected && read_bytes == 0);
}

/* Fails only in a shortage. */
static int ensure_process(struct worker *worker, struct error *err)
{
    static const struct worker_process_callbacks callbacks = {on_answered, on_change, on_ended};
    if (worker->process || !takes_jobs(worker))
        return 0;
    worker->has_answered = worker->is_outdated = false;
    worker->fingerprint = worker_process_fingerprint(worker->shared);
    worker->process = worker_process_start(worker->shared, &callbacks, worker, err);
    worker->is_dormant = !worker->process;
    if (!worker->process)
        return -1;
    log_info("worker.started", LOG_TEXT("endpoint", worker->shared->endpoint->name));
    return 0;
}

static void on_restart(void *context)
{
    struct worker *worker = context;
    if (worker->is_backing_off)
        timer_start(worker->restart, IDLE_RESTART_MS);
    else if (endpoint_is_on(worker->shared->endpoint) && !worker->is_dormant)
        ensure_process(worker, &(struct error){0});
    worker->is_backing_off = false;
    on_change(worker);
}

static void hand_over(struct worker *worker, struct worker_run *run)
{
    struct worker_run *first = TAILQ_FIRST(&worker->handed);
    if (first)
        first->has_overlapped = run->has_overlapped = true;
    TAILQ_REMOVE(&worker->waiting, run, next);
    TAILQ_INSERT_TAIL(&worker->handed, run, next);
    run->is_handed = true;
    run->line_start = worker_process_send(worker->process, buffer_slice(&run->line));
    run->line_end = run->line_start + run->line.bytes;
    /* An event gets no output from before it began, which may be about somebody since erased. */
    output_keep_unended_line(worker->process->answers);
    output_keep_unended_line(worker->process->errors);
    run->output_start = worker->process->transcript.total_bytes;
    buffer_release(&run->line);
    worker->shared->callbacks->started(&run->base.job);
}

/* Hands over the jobs that wait, in order, and dismisses a process that has no more to do. */
static void advance(void *context)
{
    struct worker *worker = context;
    for (struct worker_run *run = TAILQ_FIRST(&worker->waiting), *next; run && !run->is_encoding;
         run = next) {
        next = TAILQ_NEXT(run, next);
        enum cancel reason = run->base.cancel;
        struct error err;
        bool is_short = ensure_process(worker, &err) < 0;
        if (reason)
            finish_with(run, outcome_of_cancel(reason));
        else if (is_short)
            finish_with(run, outcome_of_shortage(err.message));
        else if (worker->process && takes_jobs(worker))
            hand_over(worker, run);
        else
            finish(run, ATTEMPT_INTERRUPTED, "no worker is running");
    }
    if (worker->process && !worker->process->is_ending && !takes_jobs(worker) &&
        TAILQ_EMPTY(&worker->handed))
        worker_process_dismiss(worker->process);
}

static void cancel(struct run *base, int64_t grace_ms)
{
    const struct worker_run *run = (struct worker_run *)base;
    if (run->is_handed)
        worker_process_end(run->worker->process, 0, grace_ms);
}

static void encode(void *context)
{
    struct worker_run *run = context;
    message_add_line(&run->line, run->seq, &run->base.job);
}

static void on_encoded(void *context)
{
    struct worker_run *run = context;
    run->is_encoding = false;
    timer_start(run->worker->advance, 0);
}

static void start(void *state, const struct job *job)
{
    struct worker *worker = state;
    struct worker_run *run = memory_zeroed(sizeof *run);
    run_begin(&run->base, worker->shared, job);
    run->worker = worker;
    run->seq = worker->next_seq++;
    run->is_encoding = true;
    TAILQ_INSERT_TAIL(&worker->waiting, run, next);
    if (job->record->body.bytes > ON_LOOP_BYTES) {
        pool_run(way_pool(worker->shared), encode, on_encoded, run);
    } else {
        encode(run);
        on_encoded(run);
    }
}

/* A process that no longer fits the settings is ended once it has answered what it holds. */
static void reconfigure(void *state)
{
    struct worker *worker = state;
    if (worker->process && worker->shared->is_cancelled)
        worker_process_end(worker->process, 0, SHORT_GRACE_MS);
    if (worker->process && way_is_wanted(worker->shared, &worker_way))
        worker->is_outdated = worker->fingerprint != worker_process_fingerprint(worker->shared);
    worker->is_backing_off = false;
    on_restart(worker);
}

static void make_room(void *state)
{
    struct worker *worker = state;
    if (!worker->process || worker->process->is_ending || !LIST_EMPTY(&worker->shared->runs))
        return;
    worker->is_dormant = true;
    worker_process_dismiss(worker->process);
}

static bool is_idle(const void *state)
{
    return !((const struct worker *)state)->process;
}

static void *open_way(struct way_context *shared)
{
    struct worker *worker = memory_zeroed(sizeof *worker);
    *worker = (struct worker){.shared = shared, .next_seq = FIRST_SEQ};
    TAILQ_INIT(&worker->waiting);
    TAILQ_INIT(&worker->handed);
    worker->advance = timer_new(shared->loop, advance, worker);
    worker->restart = timer_new(shared->loop, on_restart, worker);
    return worker;
}

static void free_way(void *state)
{
    struct worker *worker = state;
    if (worker->process)
        process_kill(worker->process->os_process);
    advance(worker);
    timer_free(worker->advance);
    timer_free(worker->restart);
    free(worker);
}

const struct way worker_way = {open_way, reconfigure, start, cancel, is_idle, free_way, make_room};
