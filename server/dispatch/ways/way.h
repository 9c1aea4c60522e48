/* way.h: one attempt at an event, whichever way its hook is run: the deadline, and the outcome. */
#ifndef DISPATCH_WAYS_WAY_H
#define DISPATCH_WAYS_WAY_H
#include "dispatch/process/process.h"
#include "os/log.h"
#include "store/queue/queue.h"
#include <sys/queue.h>

/* What the runs of one endpoint share. */
struct runner {
    struct event_base *loop;
    struct processes *processes;
    const struct config *config;
    const struct endpoint *endpoint;
    struct queue *queue;
    struct endpoint_stats *stats;
    struct pool *starter;
    struct log_limit output_limit;
    bool is_closing; /* it takes no more events */
    LIST_HEAD(, run) runs;
};

/* Threads of its own, so that no endpoint waits for another's. */
struct pool *runner_starter(struct runner *runner);

/* Why we end a hook that has not finished. A later one outranks an earlier one. */
enum halt {
    HALT_NONE,
    HALT_STOP,
    HALT_TIMEOUT,
    HALT_LEASE_LOST,
};

enum {
    HALT_GRACE_MS = 5000, /* from SIGTERM to SIGKILL */
    /* So that a stop fits in Docker's 10 s, and a hook is gone before its lease is. */
    HALT_SHORT_GRACE_MS = 1000,
};

const char *halt_text(enum halt halt);

/* The first member of what each mode keeps about an attempt. */
struct run {
    LIST_ENTRY(run) next;
    struct runner *runner;
    struct claim *claim;
    const struct config *config; /* as when it began: a reload changes nothing under way */
    const struct endpoint *endpoint;
    int64_t started_ms, started_steady_us;
    struct timer *deadline;
    bool is_overdue;
    enum halt halt;
    void (*end_hook)(struct run *run, int64_t grace_ms); /* never finishes the run by itself */
};

void run_begin(struct run *run, struct runner *runner, struct claim *claim,
               void (*end_hook)(struct run *run, int64_t grace_ms));
void run_halt(struct run *run, enum halt halt);
/* Whether its hook ended because the receiver is stopping. */
bool run_was_stopped(const struct run *run, const struct ending *ending);
/* Logs and counts the attempt, and gives it to the queue. A last retry becomes dead. */
void run_finish(struct run *run, enum attempt_result result, const char *detail,
                struct slice output);
#endif
