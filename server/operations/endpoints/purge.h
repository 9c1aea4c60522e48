/* purge.h: removes all that is left of an endpoint that is no longer configured. */
#ifndef OPERATIONS_ENDPOINTS_PURGE_H
#define OPERATIONS_ENDPOINTS_PURGE_H
#include "redis/client.h"

struct leftovers {
    int64_t events, unfinished; /* The second are a part of the first, and have not succeeded. */
    int64_t spooled, rejections;
};

/* Fails for an endpoint that the configuration or the running receiver still has. */
int purge_count(struct client *client, const char *endpoint, struct leftovers *leftovers,
                struct error *err);

/* Call purge_count for each first. What Redis held is in its files until aof_rewrite. */
int purge_run(struct client *client, char *const *endpoints, struct error *err);
#endif
