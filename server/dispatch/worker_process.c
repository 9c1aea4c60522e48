#include "dispatch/worker_process.h"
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

static uint64_t fingerprint_of(const struct lane *lane)
{
    const struct hook *hook = &lane->endpoint->hook;
    struct buffer facts = {0};
    buffer_add(&facts, hook->command, strlen(hook->command) + 1);
    for (char **variable = hook->environment; *variable; variable++)
        buffer_add(&facts, *variable, strlen(*variable) + 1);

    add_file_time(&facts, lane->config->folder, hook->program);
    for (char **word = hook->argv; *word; word++)
        add_file_time(&facts, lane->config->folder, *word);
    char *command = memory_copy_text(hook->command); /* a shell's words are not in argv */
    for (char *rest = command, *word; (word = strsep(&rest, " \t\"';&|"));)
        add_file_time(&facts, lane->config->folder, word);
    free(command);

    uint64_t fingerprint = XXH3_64bits(facts.data, facts.bytes);
    buffer_release(&facts);
    return fingerprint;
}

bool resident_is_outdated(const struct resident *resident, const struct lane *lane)
{
    return resident->fingerprint != fingerprint_of(lane);
}

void resident_end(struct resident *resident, int64_t delay_ms, int64_t grace_ms)
{
    resident->is_ending = true;
    process_end(resident->process, delay_ms, grace_ms);
    resident->callbacks->ending(resident->context);
}

static void on_pipe_closed(void *context)
{
    resident_end(context, OWN_EXIT_MS, HALT_GRACE_MS);
}

void resident_dismiss(struct resident *resident)
{
    feed_close(resident->input);
    resident->input = NULL;
    on_pipe_closed(resident);
}

static bool take_answer(void *context, struct slice line)
{
    struct resident *resident = context;
    struct answer answer;
    return message_read_answer(line, &answer) &&
           resident->callbacks->answered(resident->context, &answer);
}

static void close_outputs(struct resident *resident)
{
    output_close(resident->answers);
    output_close(resident->errors);
    transcript_report(&resident->transcript);
}

static void release(struct resident *resident)
{
    feed_close(resident->input);
    buffer_release(&resident->transcript.tail);
    free(resident->environment);
    config_release(resident->config);
    free(resident);
}

static void on_ended(void *context, const struct ending *ending)
{
    struct resident *resident = context;
    close_outputs(resident);
    resident->callbacks->ended(resident->context, ending);
    release(resident);
}

static int open_pipes(struct resident *resident, struct event_base *loop, struct launch *launch,
                      struct error *err)
{
    struct transcript *transcript = &resident->transcript;
    const struct output_filter filter = {take_answer, on_pipe_closed, resident};
    resident->input = feed_open(loop, on_pipe_closed, resident, &launch->input, err);
    if (!resident->input)
        return -1;
    resident->answers = output_open(loop, transcript, &filter, &launch->output, err);
    if (resident->answers)
        resident->errors = output_open(loop, transcript, NULL, &launch->errors, err);
    if (resident->errors)
        return 0;
    close(launch->input);
    if (resident->answers)
        close(launch->output);
    return -1;
}

struct resident *resident_start(struct lane *lane, const struct resident_callbacks *callbacks,
                                void *context, struct error *err)
{
    struct resident *resident = memory_zeroed(sizeof *resident);
    *resident = (struct resident){
        .transcript = {.endpoint = lane->endpoint->name, .limit = &lane->output_limit},
        .config = config_retain(lane->config),
        .environment = message_environment(lane->endpoint, NULL),
        .fingerprint = fingerprint_of(lane),
        .callbacks = callbacks,
        .context = context};
    struct launch launch = {.hook = &lane->endpoint->hook,
                            .folder = lane->config->folder,
                            .environment = resident->environment,
                            .ends_with_group = true,
                            .ended = on_ended,
                            .context = resident};
    if (open_pipes(resident, lane->loop, &launch, err) < 0) {
        close_outputs(resident);
        release(resident);
        return NULL;
    }
    resident->process = process_start(lane->processes, lane_starter(lane), &launch);
    return resident;
}
