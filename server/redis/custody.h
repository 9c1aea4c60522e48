/* custody.h: keeps checking that Redis holds what the receiver acknowledged, in a place where a
 * restart would find it, and that writes wait for the replicas that are there. It lives on the
 * link's main connection, and on the loop. */
#ifndef REDIS_CUSTODY_H
#define REDIS_CUSTODY_H
#include "redis/private/private_redis.h"

struct custody;

/* private_redis is NULL for a shared one. It is borrowed. */
struct custody *custody_new(struct event_base *loop, const struct config *config,
                            struct private_redis *private_redis);
void custody_free(struct custody *custody); /* after its connection; accepts NULL */

/* Call it before anything else is sent on a new connection, and with NULL when that is lost. */
void custody_watch(struct custody *custody, struct connection *connection);

/* A transaction that stores deliveries calls these three in turn. On a connection that is not
 * watched, such as a command's, they do nothing. */

/* Queues the transaction's first command. */
void custody_count(struct connection *connection, reply_fn *queued, void *context);
/* Takes the array that EXEC answered, and returns a receipt for the last step. */
int64_t custody_receipt(struct connection *connection, const redisReply *results);
/* Once any replicas have confirmed the write. If this fails, the write must not be acknowledged. */
int custody_acknowledge(struct connection *connection, int64_t receipt, struct error *err);
#endif
