/* private_redis.h: the redis-server that lives in state_dir. The receiver and any number of
 * commands share it: whoever finds it missing starts it, and the last to leave stops it. Blocks. */
#ifndef REDIS_PRIVATE_PRIVATE_REDIS_H
#define REDIS_PRIVATE_PRIVATE_REDIS_H
#include "redis/aof/aof_repair.h"
#include "redis/protocol/connection.h"

struct private_redis;

/* The receiver replaces a server that runs without our password, as an earlier release leaves it.
 * A command uses such a server as it is, since that release's receiver may still need it. */
struct private_redis *private_redis_join(const char *state_dir, bool is_receiver,
                                         struct error *err);
void private_redis_leave(struct private_redis *redis); /* accepts NULL */

struct private_start {
    int64_t memory_bytes;
    struct aof_counter acknowledged;
    bool refused;    /* set if no suitable server is installed */
    bool is_damaged; /* set if none can start on these files */
};

/* Connects and logs in. If no server runs, starts one for a later try. */
struct connection *private_redis_connect(struct private_redis *redis, struct private_start *start,
                                         int64_t timeout_ms, struct error *err);

/* The server has loaded its files, so earlier failures are past. */
void private_redis_note_ready(struct private_redis *redis);

/* Stops a server that was left running. Fails while a receiver or a command uses it. */
int private_redis_repair(struct private_redis *redis, struct aof_counter acknowledged,
                         struct aof_repair *repair, struct error *err);

enum private_place {
    PRIVATE_IN_PLACE,
    PRIVATE_FILES_GONE,  /* a rewrite brings them back */
    PRIVATE_FOLDER_GONE, /* or replaced; that server is of no more use */
};

/* While connected: would the next start find what the server writes? Unless is_thorough, this
 * usually costs one stat. */
enum private_place private_redis_place(struct private_redis *redis, bool is_thorough);
void private_redis_kill(const struct private_redis *redis); /* while connected */

/* See aof_follow. Any thread. */
bool private_redis_follow(const struct private_redis *redis);
#endif
