/* server_check.h: may we trust this Redis with events? Blocks. */
#ifndef REDIS_SERVER_CHECK_H
#define REDIS_SERVER_CHECK_H
#include "redis/protocol/connection.h"

struct server_check {
    bool refused;    /* it failed in a way that waiting cannot mend */
    bool is_damaged; /* the private one cannot start; that need not stop the receiver */
    int64_t live_replicas;
};

int server_check_run(struct connection *connection, const struct config *config,
                     struct server_check *server_check, struct error *err);

/* How many replicas an INFO reply shows to be online and keeping up. */
int64_t server_check_live_replicas(const redisReply *info);
#endif
