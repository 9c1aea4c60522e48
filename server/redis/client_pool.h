/* client_pool.h: clients that the receiver's threads use in turn, so that a metrics scrape or an
 * API call need not dial Redis. Any thread. */
#ifndef REDIS_CLIENT_POOL_H
#define REDIS_CLIENT_POOL_H
#include "redis/client.h"

/* Fails at once while Redis is away: the receiver is already trying to reach it. */
struct client *client_pool_take(const struct config *config, struct error *err);
void client_pool_give(struct client *client); /* accepts NULL */

/* Closes the idle ones. The link calls this when it loses Redis, and when it closes. */
void client_pool_empty(void);
#endif
