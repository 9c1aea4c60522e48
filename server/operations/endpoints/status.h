/* status.h: the receiver at a glance. Like all operations it blocks, and serves both the commands
 * and the admin API. */
#ifndef OPERATIONS_ENDPOINTS_STATUS_H
#define OPERATIONS_ENDPOINTS_STATUS_H
#include "store/query/counts.h"
#include <cJSON.h>

struct endpoint_status {
    char *name;
    bool configured; /* otherwise nothing runs its events */
    bool is_served;  /* some receiver on the store runs its hook now, unless it is paused */
    struct counts counts;
};

struct status {
    struct endpoint_status *endpoints; /* an unconfigured one only while it has events */
    size_t endpoint_count;
    struct redis_memory memory;
};

/* The caller releases status, after a failure too. */
int status_read(struct client *client, struct status *status, struct error *err);
void status_release(struct status *status);

bool status_memory_is_short(const struct redis_memory *memory); /* 70% of the limit is used */

/* endpoint, configured, served, paused, a count under each state's name, oldest_wait_ms, newest_at
 */
cJSON *status_endpoint_json(const struct endpoint_status *endpoint);

/* Whether the configuration or the store knows that name, which is in lower case: 1, 0 or -1. */
int status_knows_endpoint(struct client *client, const char *name, struct error *err);
#endif
