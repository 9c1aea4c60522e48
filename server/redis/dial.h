/* dial.h: from the configuration to a connection that is ready for use: found, logged in, checked
 * and with our scripts loaded. Blocks. */
#ifndef REDIS_DIAL_H
#define REDIS_DIAL_H
#include "redis/private/private_redis.h"
#include "redis/server_check.h"

enum {
    REDIS_TIMEOUT_MS = 2000
};

/* Tries until timeout_ms is over or that Redis is refused, and at least once. private_redis is
 * NULL for a shared one. err names the Redis, and never its password. */
struct connection *dial(const struct config *config, struct private_redis *private_redis,
                        int64_t timeout_ms, struct server_check *server_check, struct error *err);
#endif
