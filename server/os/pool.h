/* pool.h: threads for work that would block the event loop. They live until pool_free. */
#ifndef OS_POOL_H
#define OS_POOL_H
#include "os/loop.h"

struct pool;
typedef void pool_fn(void *context);

/* With one thread, jobs run and finish in the order given. */
struct pool *pool_new(struct event_base *loop, unsigned threads);
/* Finishes every job first, done included. Accepts NULL. Not from one of its own jobs. */
void pool_free(struct pool *pool);

/* Calls work on a thread, then done, unless NULL, on the loop. */
void pool_run(struct pool *pool, pool_fn *work, pool_fn *done, void *context);

/* Likewise, but no later job begins until work has passed the turn on, which it does once. */
void pool_run_in_turn(struct pool *pool, pool_fn *work, pool_fn *done, void *context);
/* context is the pool. Takes no lock, so that a child of vfork can call it. */
void pool_pass_turn(void *context);
#endif
