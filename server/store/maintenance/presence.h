/* presence.h: tells Redis which endpoints' hooks this receiver runs, so that `status` can tell. */
#ifndef STORE_MAINTENANCE_PRESENCE_H
#define STORE_MAINTENANCE_PRESENCE_H
#include "redis/link.h"

struct presence;

/* Borrows identity. */
struct presence *presence_new(struct event_base *loop, struct link *link, const char *identity);
void presence_free(struct presence *presence); /* after the link is closed */

void presence_set(struct presence *presence, bool runs_hooks);
/* For a new connection or a new configuration. */
void presence_announce(struct presence *presence);
#endif
