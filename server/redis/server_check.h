/* server_check.h: may we trust this Redis with events? Blocks. */
#ifndef REDIS_SERVER_CHECK_H
#define REDIS_SERVER_CHECK_H
#include "redis/protocol/connection.h"

struct server_check {
    bool refused;         /* it failed in a way that waiting cannot mend */
    bool fsync_unchecked; /* it hides CONFIG */
};

int server_check_run(struct connection *connection, const struct config *config,
                     struct server_check *server_check, struct error *err);
#endif
