/* process.h: a hook's process and its group, from a start off the event loop to the end. */
#ifndef DISPATCH_PROCESS_PROCESS_H
#define DISPATCH_PROCESS_PROCESS_H
#include "config/config.h"
#include "os/pool.h"

struct processes;
struct process;

/* First ends the hooks that an earlier receiver left behind. With a NULL state_dir, which is
 * for a command beside a receiver, it neither ends nor records any. */
struct processes *processes_open(struct event_base *loop, const char *state_dir, struct error *err);
void processes_close(struct processes *processes); /* once each has ended; accepts NULL */
bool processes_original_runs_hooks(struct processes *processes); /* see process_groups.h */
/* A pool for process_start, which holds no thread while it is idle. The caller frees it. */
struct pool *processes_new_pool(struct processes *processes, unsigned most_threads);
/* The caller reaps every child and reports each. One that is not a hook is ignored. */
void processes_child_ended(struct processes *processes, pid_t child, int wait_status);

struct ending {
    int exit_code;          /* -1 unless it exited */
    int signal;             /* 0 unless one killed it */
    bool exited_unprompted; /* it exited before we had sent any signal */
    bool is_shortage;       /* it never ran, for want of descriptors, tasks, memory or room */
    const char *text;       /* "exit 75", "signal SIGSEGV", "cannot start ..." */
};

/* What it points to is borrowed until the first callback. */
struct launch {
    const struct hook *hook;
    const char *folder; /* unless the hook has a sandbox */
    char *const *environment;
    int input, output,
        errors;           /* from descriptors_open_pipe, and taken over; errors may be output */
    struct slice body;    /* its input, where that is -1 */
    bool ends_with_group; /* what it leaves running is ended too */

    void (*started)(void *context); /* may be NULL; not called if it cannot start */
    void (*ended)(void *context, const struct ending *ending); /* the last use of the process */
    void *context;
};

/* Processes of one pool start in order, and killed when it is freed. Callbacks come from the
 * loop, or from process_kill. */
struct process *process_start(struct processes *processes, struct pool *pool,
                              const struct launch *launch);

/* SIGTERM to its group after delay_ms, and SIGKILL grace_ms after that; earlier times stand. It
 * then counts as ended only once the whole group has gone. */
void process_end(struct process *process, int64_t delay_ms, int64_t grace_ms);
/* SIGKILL, and ended at once. Only after pool has been freed. */
void process_kill(struct process *process);
#endif
