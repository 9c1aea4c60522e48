#include "dispatch/ways/worker.h"
#include "base/memory.h"
#include "dispatch/ways/worker_process.h"
#include <sys/param.h>

enum {
    FIRST_SEQ = 1000000001, /* so that a stray "200 ok" in its output answers nothing */
    ENCODE_ON_LOOP_BYTES = 256 << 10,
    FIRST_REST_MS = 100, /* after a worker that ended without reading; it doubles */
    LONGEST_REST_MS = 5000,
    IDLE_RESTART_MS = 200, /* an event starts it sooner, and keeps the output if it fails */
    DETAIL_BYTES = 256,
};

struct task {
    struct run run;
    TAILQ_ENTRY(task) next;
    struct worker *worker;
    int64_t seq;
    struct buffer line; /* until it is handed over */
    bool is_encoding, is_handed;
    bool had_company;              /* a crash cannot be laid at its door */
    uint64_t line_start, line_end; /* in the worker's input */
    uint64_t output_start;
};
TAILQ_HEAD(tasks, task);

struct worker {
    struct runner *runner;
    struct worker_process *child;   /* NULL between lives */
    bool has_answered, is_outdated; /* of the worker process */
    struct tasks waiting, handed;
    int64_t next_seq;
    int64_t suspects; /* so many events are still to run one at a time */
    int64_t rest_ms;
    bool is_resting;
    struct timer *review, *restart;
};

static bool is_wanted(const struct worker *worker)
{
    return !worker->runner->is_closing && worker->runner->endpoint->hook.mode == HOOK_MODE_WORKER;
}

static bool takes_events(const struct worker *worker)
{
    const struct worker_process *child = worker->child;
    return is_wanted(worker) &&
           (child ? !child->is_ending && !worker->is_outdated : !worker->is_resting);
}

static void on_change(void *context)
{
    struct worker *worker = context;
    int64_t limit = worker->suspects ? 1 : worker->runner->endpoint->concurrency;
    if (is_wanted(worker))
        queue_set_limit(worker->runner->queue, takes_events(worker) ? limit : 0);
    timer_start(worker->review, 0);
}

static void finish(struct task *task, enum attempt_result result, const char *detail)
{
    struct worker *worker = task->worker;
    /* Output cannot be told apart by event, so a success among others keeps none. */
    struct slice output = slice_of("");
    if (task->is_handed && (result != ATTEMPT_DONE || !task->had_company)) {
        transcript_report(&worker->child->transcript);
        output = transcript_since(&worker->child->transcript, task->output_start);
    }
    TAILQ_REMOVE(task->is_handed ? &worker->handed : &worker->waiting, task, next);
    run_finish(&task->run, result, detail, output);
    buffer_release(&task->line);
    free(task);
    if (worker->suspects && result != ATTEMPT_INTERRUPTED && --worker->suspects == 0)
        on_change(worker);
    timer_start(worker->review, 0);
}

static bool on_answered(void *context, const struct answer *answer)
{
    struct worker *worker = context;
    struct task *task = TAILQ_FIRST(&worker->handed);
    while (task && task->seq != answer->seq)
        task = TAILQ_NEXT(task, next);
    if (!task || task->line_end > worker_input_written_bytes(worker->child->input))
        return false;

    worker->has_answered = true;
    if (answer->result != ATTEMPT_DONE)
        output_catch_up(worker->child->errors);
    char why[DETAIL_BYTES] = "";
    memcpy(why, answer->why.data, MIN(answer->why.bytes, sizeof why - 1));
    finish(task, answer->result, why);
    return true;
}

static bool is_to_blame(const struct task *task, const struct ending *ending, uint64_t read_bytes)
{
    const struct run *run = &task->run;
    if (task->had_company || run_was_stopped(run, ending))
        return false;
    /* One that was never read counts only against a worker that does not work at all. */
    return read_bytes > task->line_start || !task->worker->has_answered;
}

static void rest(struct worker *worker, bool did_no_work)
{
    int64_t longer_ms = MIN(MAX(2 * worker->rest_ms, FIRST_REST_MS), LONGEST_REST_MS);
    worker->rest_ms = did_no_work ? longer_ms : 0;
    worker->is_resting = did_no_work;
    timer_start(worker->restart, did_no_work ? worker->rest_ms : IDLE_RESTART_MS);
    on_change(worker);
}

static void on_ended(void *context, const struct ending *ending)
{
    struct worker *worker = context;
    const struct worker_input *input = worker->child->input;
    uint64_t read_bytes = input ? worker_input_read_bytes(input) : 0;
    log_at(input ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, "worker.ended",
           LOG_TEXT("endpoint", worker->runner->endpoint->name), LOG_TEXT("detail", ending->text));

    char *crash = memory_format("worker ended: %s", ending->text);
    for (struct task *task = TAILQ_FIRST(&worker->handed), *next; task; task = next) {
        next = TAILQ_NEXT(task, next);
        worker->suspects += task->had_company;
        finish(task, is_to_blame(task, ending, read_bytes) ? ATTEMPT_RETRY : ATTEMPT_INTERRUPTED,
               task->run.halt ? halt_text(task->run.halt) : crash);
    }
    free(crash);
    worker->child = NULL;
    rest(worker, input && read_bytes == 0);
}

static void ensure_resident(struct worker *worker)
{
    static const struct worker_process_callbacks callbacks = {on_answered, on_change, on_ended};
    if (worker->child || !takes_events(worker))
        return;
    struct error err;
    struct log_field endpoint = LOG_TEXT("endpoint", worker->runner->endpoint->name);
    worker->has_answered = worker->is_outdated = false;
    worker->child = worker_process_start(worker->runner, &callbacks, worker, &err);
    if (worker->child) {
        log_info("worker.started", endpoint);
    } else {
        log_warn("worker.ended", endpoint, LOG_TEXT("detail", err.message));
        rest(worker, true);
    }
}

static void on_restart(void *context)
{
    struct worker *worker = context;
    if (worker->is_resting)
        timer_start(worker->restart, IDLE_RESTART_MS);
    else if (endpoint_is_on(worker->runner->endpoint))
        ensure_resident(worker);
    worker->is_resting = false;
    on_change(worker);
}

static void hand_over(struct worker *worker, struct task *task)
{
    struct task *first = TAILQ_FIRST(&worker->handed);
    if (first)
        first->had_company = task->had_company = true;
    TAILQ_REMOVE(&worker->waiting, task, next);
    TAILQ_INSERT_TAIL(&worker->handed, task, next);
    task->is_handed = true;
    task->line_start = worker_input_add(worker->child->input, buffer_slice(&task->line));
    task->line_end = task->line_start + task->line.bytes;
    /* Its first event also gets what it printed as it started. */
    task->output_start = task->line_start ? worker->child->transcript.total_bytes : 0;
    buffer_release(&task->line);
    queue_started(task->run.claim);
}

static void review(void *context)
{
    struct worker *worker = context;
    for (struct task *task = TAILQ_FIRST(&worker->waiting), *next; task && !task->is_encoding;
         task = next) {
        next = TAILQ_NEXT(task, next);
        enum halt halt = task->run.halt;
        ensure_resident(worker);
        if (halt)
            finish(task, halt == HALT_TIMEOUT ? ATTEMPT_RETRY : ATTEMPT_INTERRUPTED,
                   halt_text(halt));
        else if (takes_events(worker))
            hand_over(worker, task);
        else
            finish(task, ATTEMPT_INTERRUPTED, "no worker is running");
    }
    if (worker->child && !worker->child->is_ending && !takes_events(worker) &&
        TAILQ_EMPTY(&worker->handed))
        worker_process_dismiss(worker->child);
}

static void end_hook(struct run *run, int64_t grace_ms)
{
    const struct task *task = (struct task *)run;
    if (task->is_handed)
        worker_process_end(task->worker->child, 0, grace_ms);
}

static void encode(void *context)
{
    struct task *task = context;
    message_add_line(&task->line, task->seq, task->run.claim);
}

static void on_encoded(void *context)
{
    struct task *task = context;
    task->is_encoding = false;
    timer_start(task->worker->review, 0);
}

void worker_start(struct worker *worker, struct claim *claim)
{
    struct task *task = memory_zeroed(sizeof *task);
    run_begin(&task->run, worker->runner, claim, end_hook);
    task->worker = worker;
    task->seq = worker->next_seq++;
    task->is_encoding = true;
    TAILQ_INSERT_TAIL(&worker->waiting, task, next);
    if (claim->record.body.bytes > ENCODE_ON_LOOP_BYTES) {
        pool_run(runner_starter(worker->runner), encode, on_encoded, task);
    } else {
        encode(task);
        on_encoded(task);
    }
}

void worker_follow_runner(struct worker *worker)
{
    if (worker->child && is_wanted(worker))
        worker->is_outdated = worker_process_is_outdated(worker->child, worker->runner);
    worker->is_resting = false;
    on_restart(worker);
}

void worker_halt(struct worker *worker)
{
    if (worker->child)
        worker_process_end(worker->child, 0, HALT_SHORT_GRACE_MS);
}

bool worker_has_process(const struct worker *worker)
{
    return worker->child != NULL;
}

struct worker *worker_new(struct runner *runner)
{
    struct worker *worker = memory_zeroed(sizeof *worker);
    worker->runner = runner;
    worker->next_seq = FIRST_SEQ;
    TAILQ_INIT(&worker->waiting);
    TAILQ_INIT(&worker->handed);
    worker->review = timer_new(runner->loop, review, worker);
    worker->restart = timer_new(runner->loop, on_restart, worker);
    return worker;
}

void worker_free(struct worker *worker)
{
    if (worker->child)
        process_kill(worker->child->process);
    review(worker);
    timer_free(worker->review);
    timer_free(worker->restart);
    free(worker);
}
