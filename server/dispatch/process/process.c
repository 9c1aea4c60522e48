#include "dispatch/process/process.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/words.h"
#include "dispatch/process/process_groups.h"
#include "dispatch/process/ruleset.h"
#include "dispatch/process/tmpdir.h"
#include "os/descriptors.h"
#include "os/file.h"
#include "os/spawn.h"
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ENDING_POLL_MS = 10,
    LEFTOVER_GRACE_MS = 1000,
    UNKILLABLE_MS = 250, /* stuck in the kernel, or another user's: we stop waiting */
};

struct process {
    LIST_ENTRY(process) next;
    struct processes *processes;
    struct launch launch;
    struct pool *pool;
    struct group *group; /* NULL if it cannot start */
    pid_t pid;           /* -1 if it could not start; the pool's thread owns it while is_starting */
    struct error detail; /* likewise */
    bool is_shortage;    /* likewise */
    char *tmpdir;        /* likewise; NULL without a sandbox */
    bool is_starting, is_reaped, is_terminated;
    int wait_status;
    struct timer *ending; /* NULL until we end it */
    int64_t terminate_ms, kill_ms;
};

struct processes {
    struct event_base *loop;
    struct groups *groups;
    struct pool *parent_pool; /* it has no threads */
    char *tmpdirs;            /* where sandboxed processes get theirs */
    LIST_HEAD(, process) all;
};

struct processes *processes_open(struct event_base *loop, const char *state_dir, struct error *err)
{
    struct groups *groups = groups_open(state_dir, err);
    if (!groups)
        return NULL;
    /* An orphan that nobody reaps would keep its group in being. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct processes *processes = memory_zeroed(sizeof *processes);
    *processes =
        (struct processes){.loop = loop, .groups = groups, .parent_pool = pool_new(loop, 0)};
    processes->tmpdirs = memory_format("%s/tmp", state_dir ? state_dir : "");
    if (state_dir)
        tmpdir_remove(processes->tmpdirs);
    return processes;
}

bool processes_original_runs_hooks(struct processes *processes)
{
    return groups_original_runs_hooks(processes->groups);
}

struct pool *processes_new_pool(struct processes *processes, unsigned most_threads)
{
    return pool_new_on_demand(processes->parent_pool, most_threads);
}

void processes_close(struct processes *processes)
{
    if (!processes)
        return;
    pool_free(processes->parent_pool);
    groups_close(processes->groups);
    free(processes->tmpdirs);
    free(processes);
}

static struct ending describe_ending(struct process *process)
{
    struct ending ending = {
        .exit_code = -1, .is_shortage = process->is_shortage, .text = process->detail.message};
    if (process->pid < 0)
        return ending;
    if (process->is_reaped && WIFEXITED(process->wait_status)) {
        ending.exit_code = WEXITSTATUS(process->wait_status);
        ending.exited_unprompted = !process->is_terminated;
        error_set(&process->detail, "exit %d", ending.exit_code);
        return ending;
    }
    ending.signal = process->is_reaped ? WTERMSIG(process->wait_status) : SIGKILL;
    if (sigabbrev_np(ending.signal))
        error_set(&process->detail, "signal SIG%s", sigabbrev_np(ending.signal));
    else
        error_set(&process->detail, "signal %d", ending.signal);
    return ending;
}

static void finish(struct process *process)
{
    LIST_REMOVE(process, next);
    if (process->group)
        *process->group = (struct group){0};
    timer_free(process->ending);
    struct ending ending = describe_ending(process);
    process->launch.ended(process->launch.context, &ending);
    free(process);
}

static bool is_over(const struct process *process)
{
    if (process->pid < 0)
        return true;
    bool group_counts = process->is_terminated || process->launch.ends_with_group;
    return process->is_reaped && (!group_counts || kill(-process->pid, 0) < 0);
}

/* Returns whether there is still a point in waiting. */
static bool send_due_signals(struct process *process)
{
    int64_t now_ms = clock_steady_ms();
    if (now_ms >= process->terminate_ms && !process->is_terminated) {
        process->is_terminated = true;
        kill(-process->pid, SIGTERM);
        kill(-process->pid, SIGCONT);
    }
    if (now_ms >= process->kill_ms)
        kill(-process->pid, SIGKILL);
    return now_ms < process->kill_ms + UNKILLABLE_MS;
}

static void remove_tmpdir(void *path)
{
    tmpdir_remove(path);
    free(path);
}

static void let_go_and_finish(struct process *process)
{
    if (process->tmpdir)
        pool_run(process->pool, remove_tmpdir, NULL, process->tmpdir);
    pool_let_go(process->pool);
    finish(process);
}

static void advance(void *context)
{
    struct process *process = context;
    if (process->is_starting)
        return;
    if (is_over(process) || (process->ending && !send_due_signals(process)))
        let_go_and_finish(process);
    else if (process->is_reaped && !process->is_terminated)
        process_end(process, 0, LEFTOVER_GRACE_MS);
    else if (process->ending)
        timer_start(process->ending, ENDING_POLL_MS);
}

void processes_child_ended(struct processes *processes, pid_t child, int wait_status)
{
    /* By the announced id: a quick child ends before its thread has reported. */
    struct process *process;
    LIST_FOREACH (process, &processes->all, next) {
        if (process->group && process->group->id == child && !process->is_reaped) {
            process->is_reaped = true;
            process->wait_status = wait_status;
            advance(process);
            return;
        }
    }
}

/* A file in memory, not a pipe: nothing is left to feed, whether the hook reads it or not. */
static int hold_body(struct slice body, struct error *err)
{
    int fd = memfd_create("body", MFD_CLOEXEC);
    if (fd >= 0 && file_write_all(fd, body) == 0 && lseek(fd, 0, SEEK_SET) == 0)
        return fd;
    error_errno(err, "cannot hold the body for the hook");
    file_close(fd);
    return -1;
}

static bool is_shortage(int cause)
{
    return cause == EAGAIN || cause == EMFILE || cause == ENFILE || cause == ENOMEM ||
           cause == ENOSPC || cause == EDQUOT;
}

/* What a start needs only until the program runs. */
struct preparation {
    int body, ruleset;  /* or -1 */
    char **environment; /* NULL for the launch's own; it owns only its first two variables */
};

/* The folder is also the hook's HOME, unless `env` gives one. */
static char **with_tmpdir(const struct launch *launch, const char *tmpdir)
{
    const char *home = hook_variable(launch->hook, "HOME");
    char **list = memory_zeroed((words_count(launch->environment) + 3) * sizeof *list),
         **end = list;
    *end++ = memory_format("TMPDIR=%s", tmpdir);
    *end++ = memory_format("HOME=%s", home ? home : tmpdir);
    for (char *const *given = launch->environment; *given; given++) {
        struct slice variable = slice_of(*given), name = slice_take_until(&variable, '=');
        if (!slice_is(name, "TMPDIR") && !slice_is(name, "HOME"))
            *end++ = *given;
    }
    return list;
}

static int prepare(struct process *process, struct preparation *prepared)
{
    const struct launch *launch = &process->launch;
    struct error *err = &process->detail;
    if (launch->input < 0 && (prepared->body = hold_body(launch->body, err)) < 0)
        return -1;
    if (!launch->hook->sandbox.folder)
        return 0;
    if (!(process->tmpdir = tmpdir_make(process->processes->tmpdirs, err)) ||
        (prepared->ruleset = ruleset_build(&launch->hook->sandbox, process->tmpdir, err)) < 0)
        return -1;
    prepared->environment = with_tmpdir(launch, process->tmpdir);
    return 0;
}

static pid_t spawn_prepared(struct process *process, const struct preparation *prepared)
{
    const struct launch *launch = &process->launch;
    const char *sandbox = launch->hook->sandbox.folder;
    group_stamp(process->group);
    return spawn(
        &(struct spawn){.program = launch->hook->program,
                        .argv = launch->hook->argv,
                        .environment = sandbox ? prepared->environment : launch->environment,
                        .folder = sandbox ? sandbox : launch->folder,
                        .input = MAX(launch->input, prepared->body),
                        .output = launch->output,
                        .errors = launch->errors,
                        .ruleset = sandbox ? &prepared->ruleset : NULL,
                        .announce = &process->group->id,
                        .born = pool_pass_turn,
                        .context = process->pool},
        &process->detail);
}

static void start_program(struct process *process)
{
    struct preparation prepared = {.body = -1, .ruleset = -1};
    if (prepare(process, &prepared) == 0)
        process->pid = spawn_prepared(process, &prepared);
    else
        pool_pass_turn(process->pool);
    process->is_shortage = process->pid < 0 && is_shortage(errno);
    file_close(prepared.body);
    file_close(prepared.ruleset);
    for (size_t i = 0; prepared.environment && i < 2; i++)
        free(prepared.environment[i]);
    free(prepared.environment);
}

static void start_on_thread(void *context)
{
    struct process *process = context;
    const struct launch *launch = &process->launch;
    if (process->group)
        start_program(process);
    else
        pool_pass_turn(process->pool);
    descriptors_close(launch->input);
    if (launch->errors != launch->output)
        descriptors_close(launch->errors);
    descriptors_close(launch->output);
}

static void on_started(void *context)
{
    struct process *process = context;
    process->is_starting = false;
    if (process->pid > 0 && process->launch.started)
        process->launch.started(process->launch.context);
    advance(process);
}

struct process *process_start(struct processes *processes, struct pool *pool,
                              const struct launch *launch)
{
    struct process *process = memory_zeroed(sizeof *process);
    *process = (struct process){.processes = processes,
                                .launch = *launch,
                                .pool = pool,
                                .pid = -1,
                                .is_starting = true,
                                .terminate_ms = INT64_MAX,
                                .kill_ms = INT64_MAX};
    /* A process is killed when the thread that started it ends. */
    if (pool_hold(pool) < 0)
        error_errno(&process->detail, "cannot start a thread for the hook");
    else
        process->group = groups_reserve(processes->groups, &process->detail);
    process->is_shortage = !process->group;
    LIST_INSERT_HEAD(&processes->all, process, next);
    pool_run_in_turn(pool, start_on_thread, on_started, process);
    return process;
}

void process_end(struct process *process, int64_t delay_ms, int64_t grace_ms)
{
    int64_t terminate_ms = clock_steady_ms() + delay_ms;
    process->terminate_ms = MIN(process->terminate_ms, terminate_ms);
    process->kill_ms = MIN(process->kill_ms, terminate_ms + grace_ms);
    if (!process->ending)
        process->ending = timer_new(process->processes->loop, advance, process);
    timer_start(process->ending, 0);
}

void process_kill(struct process *process)
{
    kill(-process->pid, SIGKILL);
    if (process->tmpdir)
        remove_tmpdir(process->tmpdir);
    finish(process);
}
