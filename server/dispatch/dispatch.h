/* dispatch.h: gives the events of each endpoint's queue to its runner, and decides on retries. */
#ifndef DISPATCH_DISPATCH_H
#define DISPATCH_DISPATCH_H
#include "dispatch/process/process.h"
#include "store/store.h"

/* Both borrow config until they are given the next one. */
struct dispatch *dispatch_open(struct event_base *loop, struct store *store,
                               struct processes *processes, const struct config *config);
void dispatch_reconfigure(struct dispatch *dispatch, const struct config *config);
void dispatch_close(struct dispatch *dispatch); /* kills what still runs; accepts NULL */

/* Starts nothing more. Hooks get stop_timeout, and what they have not finished is put back. */
void dispatch_stop(struct dispatch *dispatch);
/* After dispatch_stop: no hook is left, and Redis has every result. */
bool dispatch_has_stopped(const struct dispatch *dispatch);
#endif
