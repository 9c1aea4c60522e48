/* private_redis.h: the redis-server that lives in state_dir. The receiver and any number of
 * commands share it: whoever finds it missing starts it, and the last to leave stops it. Blocks. */
#ifndef REDIS_PRIVATE_PRIVATE_REDIS_H
#define REDIS_PRIVATE_PRIVATE_REDIS_H
#include "config/config.h"
#include <openssl/bio.h>

struct private_redis;

struct private_redis *private_redis_join(const char *state_dir, struct error *err);
void private_redis_leave(struct private_redis *redis); /* accepts NULL */

/* Connects. If no server runs, starts one for a later try. Sets refused if none is installed. */
BIO *private_redis_connect(struct private_redis *redis, int64_t memory_bytes, bool *refused,
                           struct error *err);
#endif
