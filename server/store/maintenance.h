/* maintenance.h: looks after Redis while we serve: its memory, a private one's cap and append-only
 * file, and the events of endpoints that are no longer configured. */
#ifndef STORE_MAINTENANCE_H
#define STORE_MAINTENANCE_H
#include "store/group_commit.h"

struct maintenance;

/* Tells commit every so often that Redis is below its memory limit. */
struct maintenance *maintenance_new(struct event_base *loop, struct link *link,
                                    struct group_commit *commit);
void maintenance_free(struct maintenance *maintenance); /* after the link is closed; accepts NULL */

/* For a new connection or a new configuration. */
void maintenance_apply(struct maintenance *maintenance);
#endif
