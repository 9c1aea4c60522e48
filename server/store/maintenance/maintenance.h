/* maintenance.h: looks after Redis while we serve: its memory, a private one's cap and append-only
 * file, and the sweep. */
#ifndef STORE_MAINTENANCE_MAINTENANCE_H
#define STORE_MAINTENANCE_MAINTENANCE_H
#include "redis/link.h"

struct maintenance;

struct maintenance *maintenance_new(struct event_base *loop, struct link *link);
void maintenance_free(struct maintenance *maintenance); /* after the link is closed; accepts NULL */

/* For a new connection or a new configuration. */
void maintenance_apply(struct maintenance *maintenance);
#endif
