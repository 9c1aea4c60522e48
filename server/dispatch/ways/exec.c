/* hook_mode = exec: a process is started for each job. */
#include "base/memory.h"
#include "dispatch/process/output.h"
#include "dispatch/ways/message.h"
#include "os/descriptors.h"
#include <sysexits.h>

struct exec_run {
    struct run run;
    char **environment;
    struct transcript transcript;
    struct output *output;
    struct process *process;
};

static void finish(struct exec_run *exec, struct outcome outcome)
{
    output_close(exec->output);
    transcript_report(&exec->transcript);
    outcome.output = transcript_since(&exec->transcript, 0);
    run_finish(&exec->run, outcome);
    buffer_release(&exec->transcript.tail);
    free(exec->environment);
    free(exec);
}

static enum attempt_result result_of(const struct run *run, const struct ending *ending)
{
    if (run_was_stopped(run, ending))
        return ATTEMPT_INTERRUPTED;
    if (run->cancel) /* what it exits with after our signal says nothing about the event */
        return ATTEMPT_RETRY;
    if (ending->exit_code == EX_DATAERR)
        return ATTEMPT_DEAD;
    return ending->exit_code == 0 ? ATTEMPT_DONE : ATTEMPT_RETRY;
}

static void on_started(void *context)
{
    const struct run *run = context;
    run->shared->callbacks->started(&run->job);
}

static void on_ended(void *context, const struct ending *ending)
{
    struct exec_run *exec = context;
    struct run *run = &exec->run;
    if (ending->exited_unprompted && run->cancel != CANCEL_LEASE_LOST)
        run->cancel = CANCEL_NONE;
    const char *detail = run->cancel ? cancel_texts[run->cancel] : ending->text;
    finish(exec, ending->is_shortage
                     ? outcome_of_shortage(ending->text)
                     : (struct outcome){.result = result_of(run, ending), .detail = detail});
}

static void cancel(struct run *run, int64_t grace_ms)
{
    process_end(((struct exec_run *)run)->process, 0, grace_ms);
}

static void start(void *state, const struct job *job)
{
    struct way_context *shared = state;
    struct exec_run *exec = memory_zeroed(sizeof *exec);
    run_begin(&exec->run, shared, job);
    exec->transcript = (struct transcript){.endpoint = shared->endpoint->name,
                                           .id = job->record->id,
                                           .limit = &shared->output_limit,
                                           .show = shared->show};

    struct error err;
    int ends[2];
    if (descriptors_open_pipe(ends, way_has_one_run(shared), &err) < 0) {
        finish(exec, outcome_of_shortage(err.message));
        return;
    }
    exec->output = output_open(shared->loop, &exec->transcript, NULL, ends[0]);
    exec->environment = message_environment(shared->endpoint, job);
    exec->process = process_start(shared->processes, way_pool(shared),
                                  &(struct launch){.hook = &shared->endpoint->hook,
                                                   .folder = shared->endpoint->folder,
                                                   .environment = exec->environment,
                                                   .input = -1,
                                                   .body = job->record->body,
                                                   .output = ends[1],
                                                   .errors = ends[1],
                                                   .started = on_started,
                                                   .ended = on_ended,
                                                   .context = exec});
}

static void reconfigure(void *state)
{
    struct way_context *shared = state;
    if (way_is_wanted(shared, &exec_way))
        shared->callbacks->set_limit(shared->context, shared->endpoint->concurrency);
}

static void free_way(void *state)
{
    struct way_context *shared = state;
    for (struct run *run = LIST_FIRST(&shared->runs), *next; run; run = next) {
        next = LIST_NEXT(run, next);
        if (run->way == &exec_way)
            process_kill(((struct exec_run *)run)->process);
    }
}

const struct way exec_way = {
    .reconfigure = reconfigure, .start = start, .cancel = cancel, .free = free_way};
