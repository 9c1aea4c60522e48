/* sweep.h: visits each endpoint of the store in turn, configured or not. It expires history, counts
 * the ids that have expired, and clears away records that are in no state. */
#ifndef STORE_MAINTENANCE_SWEEP_H
#define STORE_MAINTENANCE_SWEEP_H
#include "redis/link.h"

struct sweep;

struct sweep *sweep_new(struct event_base *loop, struct link *link);
void sweep_free(struct sweep *sweep); /* after the link is closed */

/* For a new connection or a new configuration. The link must be up. */
void sweep_configure(struct sweep *sweep);
/* Whether the append-only file has held a duplicate, perhaps of an erased event, for half a day.
 * The caller then has it rewritten. The link must be up. */
bool sweep_take_rewrite(struct sweep *sweep);
#endif
