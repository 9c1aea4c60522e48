/* pool.h: threads for work that would block the event loop. */
#ifndef OS_POOL_H
#define OS_POOL_H
#include "os/loop.h"

struct pool;
typedef void pool_fn(void *context);

/* For the program's start: the threads live until pool_free, so no later shortage affects them.
 * With one thread, jobs run and finish in the order given. */
struct pool *pool_new(struct event_base *loop, unsigned threads);
/* A pool that starts threads as jobs come, and ends them when it is idle. Its results come back
 * through parent, which must outlive it, so it has no descriptor of its own. If it can get no
 * thread at all, a job's work is done by the caller. */
struct pool *pool_new_on_demand(struct pool *parent, unsigned most_threads);
/* Finishes every job first, done included. Accepts NULL. Not from one of its own jobs. */
void pool_free(struct pool *pool);

/* Makes sure of a thread, and keeps all of them until pool_let_go, which must follow even after
 * a failure. Returns -1 with errno set if there is none. */
int pool_hold(struct pool *pool);
void pool_let_go(struct pool *pool);

/* Calls work on a thread, then done, unless NULL, on the loop. */
void pool_run(struct pool *pool, pool_fn *work, pool_fn *done, void *context);

/* Likewise, but no later job begins until work has passed the turn on, which it does once. */
void pool_run_in_turn(struct pool *pool, pool_fn *work, pool_fn *done, void *context);
/* context is the pool. Takes no lock, so that a child of vfork can call it. */
void pool_pass_turn(void *context);
#endif
