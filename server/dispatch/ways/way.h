/* way.h: what a way to deliver must provide, and what all the ways share. A way takes jobs and
 * reports their outcomes. It does not know where a job came from, or whether it will be retried. */
#ifndef DISPATCH_WAYS_WAY_H
#define DISPATCH_WAYS_WAY_H
#include "dispatch/process/process.h"
#include "dispatch/ways/input.h"
#include "event/attempt.h"
#include <sys/queue.h>

struct job {
    const struct record *record; /* borrowed until the job finishes; its body, until it starts */
    int64_t attempt;             /* from 1 */
    void *context;               /* names the job to whoever gave it */
    struct hook_input *input;    /* NULL, or made by the runner and freed when the job finishes */
    const char *alert;           /* its text, if the job is an alert; borrowed like record */
    bool keeps_body;             /* set by a way that reads the body until the job finishes */
};

struct outcome {
    enum attempt_result result;
    const char *detail;
    struct slice output;
    int64_t wait_ms;  /* how long the target asks to be left alone, or 0 */
    bool is_shortage; /* of our own descriptors, tasks or memory: it is no attempt, and we slow down
                       */
};

/* Why we end a run that has not finished. A later reason outranks an earlier one. */
enum cancel {
    CANCEL_NONE,
    CANCEL_STOP,
    CANCEL_TIMEOUT,
    CANCEL_LEASE_LOST,
};
extern const char *const cancel_texts[];

enum {
    ON_LOOP_BYTES = 256 << 10, /* a larger body is read on a thread */
    GRACE_MS = 5000,           /* from SIGTERM to SIGKILL */
    SHORT_GRACE_MS = 1000, /* fits a stop into Docker's 10 s, and ends a hook before its lease */
};

/* A job that is under way. It is the first member of what each way keeps about a job. */
struct run {
    LIST_ENTRY(run) next;
    struct job job;
    const struct way *way;
    struct way_context *shared;
    const struct config *config; /* as when it began, since a reload changes nothing under way */
    int64_t started_ms, started_steady_us;
    struct timer *deadline;
    bool is_overdue;
    enum cancel cancel;
};

/* These may be called from inside a call to the runner, and must not call the runner. */
struct job_callbacks {
    void (*set_limit)(void *context, int64_t limit); /* so many jobs may be under way at once */
    void (*started)(const struct job *job);          /* the target has it; this may never come */
    void (*finished)(void *context, const struct run *run, const struct outcome *outcome);
};

/* For a caller that gives one job at a time. */
void job_ignore_limit(void *context, int64_t limit);
void job_ignore_start(const struct job *job);

/* What the ways of one endpoint share. The runner owns it. */
struct way_context {
    struct event_base *loop;
    struct processes *processes;
    const struct config *config;
    const struct endpoint *endpoint;
    const struct way *way; /* the one that gets new jobs */
    bool is_draining;      /* no new job will come */
    bool is_cancelled;     /* and the time to finish is over */
    const struct job_callbacks *callbacks;
    void *context;
    struct pool *pool;
    struct log_limit output_limit;
    void (*show)(struct slice output); /* if set, what hooks print goes here and not to the log */
    LIST_HEAD(, run) runs;
};

/* A row of the table in runner.c. A way is opened when an endpoint first uses it. It stays open
 * after a reload has chosen another, so that it can finish what it holds. */
struct way {
    void *(*open)(struct way_context *shared); /* makes the state; if NULL, that is shared */
    void (*reconfigure)(void *state);          /* shared has changed; a wanted way sets the limit */
    void (*start)(void *state, const struct job *job); /* calls run_begin, and later run_finish */
    void (*cancel)(struct run *run, int64_t grace_ms); /* must not finish the run in this call */
    bool (*is_idle)(const void *state);                /* NULL if it holds nothing but its runs */
    void (*free)(void *state);      /* finishes its runs at once; they have been cancelled */
    void (*make_room)(void *state); /* gives up what it holds while idle; may be NULL */
};

extern const struct way exec_way, worker_way, forward_way;

bool way_is_wanted(const struct way_context *shared, const struct way *way);
/* Each endpoint has threads of its own, so that it never waits for another's. */
struct pool *way_pool(struct way_context *shared);
/* For descriptors_take: whether the endpoint has just one job under way. */
bool way_has_one_run(const struct way_context *shared);

void run_begin(struct run *run, struct way_context *shared, const struct job *job);
void run_cancel(struct run *run, enum cancel cancel);
/* Whether its hook ended because the receiver is stopping. */
bool run_was_stopped(const struct run *run, const struct ending *ending);
void run_finish(struct run *run, struct outcome outcome); /* the way then frees the run */
void run_release(struct run *run); /* undoes run_begin, for a job that goes on elsewhere */
/* The outcome of a run that was cancelled before its target could answer. */
struct outcome outcome_of_cancel(enum cancel cancel);
/* The outcome of a run that could not start because we were short of something. */
struct outcome outcome_of_shortage(const char *cause);
#endif
