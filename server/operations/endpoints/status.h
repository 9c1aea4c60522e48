/* status.h: the receiver at a glance. Like all operations it blocks, and serves both the commands
 * and the admin API. */
#ifndef OPERATIONS_ENDPOINTS_STATUS_H
#define OPERATIONS_ENDPOINTS_STATUS_H
#include "operations/endpoints/spooled.h"
#include "store/query/counts.h"
#include "store/query/omissions.h"
#include <cJSON.h>

struct endpoint_status {
    char *name;
    bool configured; /* otherwise nothing runs its events */
    bool is_served;  /* some receiver on the store runs its hook now, unless it is paused */
    bool is_off;     /* this machine's receiver has no secret for it */
    struct counts counts;
    int64_t redis_bytes;         /* its events, their history and its ids */
    struct spooled_part spooled; /* without the name */
    char *past_redis_share;      /* why its new events wait in the spool, or NULL if they do not */
    bool is_past_spool_share;    /* Its senders get 503. */
};

struct status {
    /* The configured ones come first, in their order. Others appear while they hold anything much.
     */
    struct endpoint_status *endpoints;
    size_t endpoint_count;
    struct redis_memory memory;
    struct omissions omissions;
};

/* The caller releases status, after a failure too. */
int status_read(struct client *client, struct status *status, struct error *err);
/* The same, for a caller who has read the spool. */
int status_read_with(struct client *client, const struct spooled *spooled, struct status *status,
                     struct error *err);
void status_release(struct status *status);

bool status_memory_is_short(const struct redis_memory *memory); /* 70% of the limit is used */

/* The members that docs/commands.md lists. */
cJSON *status_endpoint_json(const struct endpoint_status *endpoint);
#endif
