/* worker.h: hook_mode = worker: one long-lived process takes an endpoint's events. Each runner has
 * a worker, which starts no process and leaves the queue's limit alone in the other mode. */
#ifndef DISPATCH_WAYS_WORKER_H
#define DISPATCH_WAYS_WORKER_H
#include "dispatch/ways/way.h"

struct worker;

struct worker *worker_new(struct runner *runner);
/* Kills its process and finishes its runs. Only once the runner is closing and its starter freed.
 */
void worker_free(struct worker *worker);

/* The runner is new, has new settings or is closing. A process that no longer fits them is replaced
 * or dismissed, once it has answered what it holds. */
void worker_follow_runner(struct worker *worker);
void worker_start(struct worker *worker, struct claim *claim);
void worker_halt(struct worker *worker); /* stop_timeout is over */
bool worker_has_process(const struct worker *worker);
#endif
