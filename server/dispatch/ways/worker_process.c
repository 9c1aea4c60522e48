#include "dispatch/ways/worker_process.h"
#include "base/memory.h"
#include "os/descriptors.h"
#include <errno.h>
#include <event2/buffer.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    PIPES = 3,
    OWN_EXIT_MS = 2000, /* for a worker to exit by itself once a pipe has closed */
};

static void add_file_time(struct buffer *out, const char *folder, const char *name)
{
    char *path = memory_format("%s/%s", name[0] == '/' ? "" : folder, name);
    struct stat found;
    if (stat(path, &found) == 0 && S_ISREG(found.st_mode))
        buffer_add(out, &found.st_ctim, sizeof found.st_ctim);
    free(path);
}

static void add_sandbox(struct buffer *out, const struct sandbox *sandbox)
{
    buffer_add(out, sandbox->folder, strlen(sandbox->folder) + 1);
    for (char **path = sandbox->readable; path && *path; path++)
        buffer_add(out, *path, strlen(*path) + 1);
    buffer_add(out, &sandbox->hidden->digest, sizeof sandbox->hidden->digest);
}

uint64_t worker_process_fingerprint(const struct way_context *shared)
{
    const struct hook *hook = &shared->endpoint->hook;
    struct buffer facts = {0};
    buffer_add(&facts, hook->command, strlen(hook->command) + 1);
    for (char **variable = hook->environment; *variable; variable++)
        buffer_add(&facts, *variable, strlen(*variable) + 1);
    if (hook->sandbox.folder)
        add_sandbox(&facts, &hook->sandbox);

    add_file_time(&facts, shared->endpoint->folder, hook->program);
    for (char **word = hook->argv; *word; word++)
        add_file_time(&facts, shared->endpoint->folder, *word);
    char *command = memory_copy_text(hook->command); /* a shell's words are not in argv */
    for (char *rest = command, *word; (word = strsep(&rest, " \t\"';&|"));)
        add_file_time(&facts, shared->endpoint->folder, word);
    free(command);

    uint64_t fingerprint = XXH3_64bits(facts.data, facts.bytes);
    buffer_release(&facts);
    return fingerprint;
}

void worker_process_end(struct worker_process *process, int64_t delay_ms, int64_t grace_ms)
{
    process->is_ending = true;
    process_end(process->os_process, delay_ms, grace_ms);
    process->callbacks->ending(process->context);
}

static void on_pipe_closed(void *context)
{
    worker_process_end(context, OWN_EXIT_MS, GRACE_MS);
}

static void close_input(struct worker_process *process)
{
    descriptors_give_back(process->input != NULL);
    loop_close(process->input);
    process->input = NULL;
}

void worker_process_dismiss(struct worker_process *process)
{
    close_input(process);
    on_pipe_closed(process);
}

static void on_writable(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct worker_process *process = context;
    int written = evbuffer_write(process->backlog, fd);
    process->written_bytes += written < 0 ? 0 : (uint64_t)written;
    if (written < 0 && errno != EAGAIN)
        on_pipe_closed(process);
    else if (evbuffer_get_length(process->backlog))
        event_add(process->input, NULL);
}

uint64_t worker_process_send(struct worker_process *process, struct slice bytes)
{
    size_t waiting = evbuffer_get_length(process->backlog);
    if (!waiting)
        event_active(process->input, EV_WRITE, 0);
    if (evbuffer_add(process->backlog, bytes.data, bytes.bytes) < 0)
        memory_checked(NULL);
    return process->written_bytes + waiting;
}

uint64_t worker_process_read_bytes(const struct worker_process *process)
{
    int unread = 0;
    ioctl(event_get_fd(process->input), FIONREAD, &unread);
    return process->written_bytes - (uint64_t)unread;
}

static bool take_answer(void *context, struct slice line)
{
    struct worker_process *process = context;
    struct answer answer;
    return message_read_answer(line, &answer) &&
           process->callbacks->answered(process->context, &answer);
}

static void close_outputs(struct worker_process *process)
{
    output_close(process->answers);
    output_close(process->errors);
    transcript_report(&process->transcript);
}

static void release(struct worker_process *process)
{
    close_input(process);
    evbuffer_free(process->backlog);
    buffer_release(&process->transcript.tail);
    free(process->environment);
    config_release(process->config);
    free(process);
}

static void on_ended(void *context, const struct ending *ending)
{
    struct worker_process *process = context;
    close_outputs(process);
    process->callbacks->ended(process->context, ending);
    release(process);
}

/* A worker that is started only to be ready leaves the last descriptors to those with work. */
static int open_pipes(int pipes[PIPES][2], const struct way_context *shared, struct error *err)
{
    for (int opened = 0; opened < PIPES; opened++) {
        if (descriptors_open_pipe(pipes[opened], !LIST_EMPTY(&shared->runs), err) == 0)
            continue;
        while (opened--) {
            descriptors_close(pipes[opened][0]);
            descriptors_close(pipes[opened][1]);
        }
        return -1;
    }
    fcntl(pipes[STDIN_FILENO][1], F_SETFL, O_NONBLOCK);
    return 0;
}

struct worker_process *worker_process_start(struct way_context *shared,
                                            const struct worker_process_callbacks *callbacks,
                                            void *context, struct error *err)
{
    int pipes[PIPES][2];
    if (open_pipes(pipes, shared, err) < 0)
        return NULL;
    struct worker_process *process = memory_zeroed(sizeof *process);
    *process = (struct worker_process){.transcript = {.endpoint = shared->endpoint->name,
                                                      .limit = &shared->output_limit,
                                                      .show = shared->show},
                                       .config = config_retain(shared->config),
                                       .environment = message_environment(shared->endpoint, NULL),
                                       .backlog = memory_checked(evbuffer_new()),
                                       .callbacks = callbacks,
                                       .context = context};
    const struct output_filter filter = {take_answer, on_pipe_closed, process};
    struct event_base *loop = shared->loop;
    process->input =
        memory_checked(event_new(loop, pipes[STDIN_FILENO][1], EV_WRITE, on_writable, process));
    process->answers = output_open(loop, &process->transcript, &filter, pipes[STDOUT_FILENO][0]);
    process->errors = output_open(loop, &process->transcript, NULL, pipes[STDERR_FILENO][0]);
    const struct launch launch = {.hook = &shared->endpoint->hook,
                                  .folder = shared->endpoint->folder,
                                  .environment = process->environment,
                                  .input = pipes[STDIN_FILENO][0],
                                  .output = pipes[STDOUT_FILENO][1],
                                  .errors = pipes[STDERR_FILENO][1],
                                  .ends_with_group = true,
                                  .ended = on_ended,
                                  .context = process};
    process->os_process = process_start(shared->processes, way_pool(shared), &launch);
    return process;
}
