#include "dispatch/ways/worker_process.h"
#include "base/memory.h"
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    OWN_EXIT_MS = 2000 /* for a worker to exit by itself once a pipe has closed */
};

static void add_file_time(struct buffer *out, const char *folder, const char *name)
{
    char *path = memory_format("%s/%s", name[0] == '/' ? "" : folder, name);
    struct stat found;
    if (stat(path, &found) == 0 && S_ISREG(found.st_mode))
        buffer_add(out, &found.st_ctim, sizeof found.st_ctim);
    free(path);
}

static uint64_t fingerprint_of(const struct runner *runner)
{
    const struct hook *hook = &runner->endpoint->hook;
    struct buffer facts = {0};
    buffer_add(&facts, hook->command, strlen(hook->command) + 1);
    for (char **variable = hook->environment; *variable; variable++)
        buffer_add(&facts, *variable, strlen(*variable) + 1);

    add_file_time(&facts, runner->config->folder, hook->program);
    for (char **word = hook->argv; *word; word++)
        add_file_time(&facts, runner->config->folder, *word);
    char *command = memory_copy_text(hook->command); /* a shell's words are not in argv */
    for (char *rest = command, *word; (word = strsep(&rest, " \t\"';&|"));)
        add_file_time(&facts, runner->config->folder, word);
    free(command);

    uint64_t fingerprint = XXH3_64bits(facts.data, facts.bytes);
    buffer_release(&facts);
    return fingerprint;
}

bool worker_process_is_outdated(const struct worker_process *child, const struct runner *runner)
{
    return child->fingerprint != fingerprint_of(runner);
}

void worker_process_end(struct worker_process *child, int64_t delay_ms, int64_t grace_ms)
{
    child->is_ending = true;
    process_end(child->process, delay_ms, grace_ms);
    child->callbacks->ending(child->context);
}

static void on_pipe_closed(void *context)
{
    worker_process_end(context, OWN_EXIT_MS, HALT_GRACE_MS);
}

void worker_process_dismiss(struct worker_process *child)
{
    worker_input_close(child->input);
    child->input = NULL;
    on_pipe_closed(child);
}

static bool take_answer(void *context, struct slice line)
{
    struct worker_process *child = context;
    struct answer answer;
    return message_read_answer(line, &answer) &&
           child->callbacks->answered(child->context, &answer);
}

static void close_outputs(struct worker_process *child)
{
    output_close(child->answers);
    output_close(child->errors);
    transcript_report(&child->transcript);
}

static void release(struct worker_process *child)
{
    worker_input_close(child->input);
    buffer_release(&child->transcript.tail);
    free(child->environment);
    config_release(child->config);
    free(child);
}

static void on_ended(void *context, const struct ending *ending)
{
    struct worker_process *child = context;
    close_outputs(child);
    child->callbacks->ended(child->context, ending);
    release(child);
}

static int open_pipes(struct worker_process *child, struct event_base *loop, struct launch *launch,
                      struct error *err)
{
    struct transcript *transcript = &child->transcript;
    const struct output_filter filter = {take_answer, on_pipe_closed, child};
    child->input = worker_input_open(loop, on_pipe_closed, child, &launch->input, err);
    if (!child->input)
        return -1;
    child->answers = output_open(loop, transcript, &filter, &launch->output, err);
    if (child->answers)
        child->errors = output_open(loop, transcript, NULL, &launch->errors, err);
    if (child->errors)
        return 0;
    close(launch->input);
    if (child->answers)
        close(launch->output);
    return -1;
}

struct worker_process *worker_process_start(struct runner *runner,
                                            const struct worker_process_callbacks *callbacks,
                                            void *context, struct error *err)
{
    struct worker_process *child = memory_zeroed(sizeof *child);
    *child = (struct worker_process){
        .transcript = {.endpoint = runner->endpoint->name, .limit = &runner->output_limit},
        .config = config_retain(runner->config),
        .environment = message_environment(runner->endpoint, NULL),
        .fingerprint = fingerprint_of(runner),
        .callbacks = callbacks,
        .context = context};
    struct launch launch = {.hook = &runner->endpoint->hook,
                            .folder = runner->config->folder,
                            .environment = child->environment,
                            .ends_with_group = true,
                            .ended = on_ended,
                            .context = child};
    if (open_pipes(child, runner->loop, &launch, err) < 0) {
        close_outputs(child);
        release(child);
        return NULL;
    }
    child->process = process_start(runner->processes, runner_starter(runner), &launch);
    return child;
}
