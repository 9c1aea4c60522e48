/* runner.h: runs the jobs of one endpoint, in the way that its settings choose. It needs no queue
 * and no Redis. */
#ifndef DISPATCH_RUNNER_H
#define DISPATCH_RUNNER_H
#include "dispatch/ways/way.h"

/* It must be configured before any other call. */
struct runner *runner_new(struct event_base *loop, struct processes *processes,
                          const struct job_callbacks *callbacks, void *context);
void runner_free(struct runner *runner); /* first kills and finishes what still runs */
/* What hooks print then goes to show, and not to the log. */
void runner_show_output(struct runner *runner, void (*show)(struct slice output));
/* Retains config, which holds endpoint. A runner that was draining takes jobs again. */
void runner_configure(struct runner *runner, const struct config *config,
                      const struct endpoint *endpoint);

/* Copies job, which may finish before this returns. The caller keeps to the limit. */
void runner_start(struct runner *runner, const struct job *job);
/* Cancels the job that has this context, or with NULL every job. */
void runner_cancel(struct runner *runner, const void *job_context, enum cancel cancel);

/* Gives up what it holds only to be ready, such as an idle worker. */
void runner_make_room(struct runner *runner);

/* Sets the limit to 0, and lets what is under way finish, or with must_cancel cuts it short. */
void runner_drain(struct runner *runner, bool must_cancel);
bool runner_has_drained(const struct runner *runner);
#endif
