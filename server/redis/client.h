/* client.h: a blocking connection to the store, for commands and the admin listener's threads.
 * With a private Redis that is not running, it starts one, and its last user stops it. */
#ifndef REDIS_CLIENT_H
#define REDIS_CLIENT_H
#include "base/error.h"
#include "event/record.h"
#include "redis/protocol/command.h"
#include "redis/protocol/reply.h"
#include <stdatomic.h>

struct client;

/* Retains config. Waits up to timeout_ms for a Redis that is starting or loading. */
struct client *client_open(const struct config *config, int64_t timeout_ms, struct error *err);
void client_close(struct client *client); /* accepts NULL */
const struct config *client_config(const struct client *client);
/* Once a thread or a signal handler has set *stopping, every call fails, which ends long work. */
void client_heed(struct client *client, const atomic_bool *stopping);

/* Returns a reply for freeReplyObject, or NULL for a lost connection or an error reply. After a
 * lost connection, the next call connects again. */
redisReply *client_send(struct client *client, struct command *command, struct error *err);

/* Stores records in order, through the same atomic step as intake, and sets is_new for each. */
int client_accept(struct client *client, const struct record *records, size_t count, bool *is_new,
                  struct error *err);
#endif
