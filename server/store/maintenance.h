/* maintenance.h: looks after Redis while we serve: its memory, a private one's cap and append-only
 * file, and the events of endpoints that are no longer configured. */
#ifndef STORE_MAINTENANCE_H
#define STORE_MAINTENANCE_H
#include "redis/link.h"

struct maintenance;

/* has_room is called every so often while Redis is below its cap. */
struct maintenance *maintenance_new(struct event_base *loop, struct link *link,
                                    void (*has_room)(void *context), void *context);
void maintenance_free(struct maintenance *maintenance); /* after the link is closed; accepts NULL */

/* For a new connection or a new configuration. */
void maintenance_apply(struct maintenance *maintenance);
#endif
