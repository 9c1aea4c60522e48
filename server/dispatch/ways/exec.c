#include "dispatch/ways/exec.h"
#include "base/memory.h"
#include "dispatch/process/output.h"
#include "dispatch/ways/message.h"
#include <sysexits.h>

struct exec {
    struct run run;
    char **environment;
    struct transcript transcript;
    struct output *output;
    struct process *process;
};

static void finish(struct exec *exec, enum attempt_result result, const char *detail)
{
    output_close(exec->output);
    transcript_report(&exec->transcript);
    run_finish(&exec->run, result, detail, transcript_since(&exec->transcript, 0));
    buffer_release(&exec->transcript.tail);
    free(exec->environment);
    free(exec);
}

static enum attempt_result result_of(const struct run *run, const struct ending *ending)
{
    if (run_was_stopped(run, ending))
        return ATTEMPT_INTERRUPTED;
    if (run->halt) /* what it exits with after our signal says nothing about the event */
        return ATTEMPT_RETRY;
    if (ending->exit_code == EX_DATAERR)
        return ATTEMPT_DEAD;
    return ending->exit_code == 0 ? ATTEMPT_DONE : ATTEMPT_RETRY;
}

static void on_started(void *context)
{
    struct exec *exec = context;
    queue_started(exec->run.claim);
}

static void on_ended(void *context, const struct ending *ending)
{
    struct exec *exec = context;
    struct run *run = &exec->run;
    if (ending->is_own && run->halt != HALT_LEASE_LOST)
        run->halt = HALT_NONE;
    finish(exec, result_of(run, ending), run->halt ? halt_text(run->halt) : ending->text);
}

static void end_hook(struct run *run, int64_t grace_ms)
{
    process_end(((struct exec *)run)->process, 0, grace_ms);
}

void exec_start(struct runner *runner, struct claim *claim)
{
    struct exec *exec = memory_zeroed(sizeof *exec);
    run_begin(&exec->run, runner, claim, end_hook);
    exec->transcript = (struct transcript){
        .endpoint = runner->endpoint->name, .id = claim->record.id, .limit = &runner->output_limit};

    struct error err;
    int output;
    exec->output = output_open(runner->loop, &exec->transcript, NULL, &output, &err);
    if (!exec->output) {
        finish(exec, ATTEMPT_RETRY, err.message);
        return;
    }
    exec->environment = message_environment(runner->endpoint, claim);
    exec->process = process_start(runner->processes, runner_starter(runner),
                                  &(struct launch){.hook = &runner->endpoint->hook,
                                                   .folder = runner->config->folder,
                                                   .environment = exec->environment,
                                                   .input = -1,
                                                   .body = claim->record.body,
                                                   .output = output,
                                                   .errors = output,
                                                   .started = on_started,
                                                   .ended = on_ended,
                                                   .context = exec});
}

void exec_kill(struct run *run)
{
    process_kill(((struct exec *)run)->process);
}
