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

bool client_is_connected(const struct client *client);
/* Connects again if the connection was lost. Returns NULL if that fails. */
struct connection *client_connection(struct client *client, struct error *err);

/* Starts a call of NAME.lua on that endpoint's keys. */
struct command client_script(const struct client *client, const char *name, const char *endpoint);
/* Starts VERB with one of that endpoint's keys, named as for command_add_key. */
struct command client_key_command(const struct client *client, const char *verb,
                                  const char *endpoint, const char *name, int64_t token);

/* Each of these sends the command, and fails for a lost connection or an error reply. */
redisReply *client_call(struct client *client, struct command command,
                        struct error *err); /* for freeReplyObject */
/* For answers that are never negative. Nil reads as 0. */
int64_t client_number(struct client *client, struct command command, struct error *err);
int client_run(struct client *client, struct command command, struct error *err);

/* The steps of client_call, for work that goes on while Redis answers. client_ask queues a command,
 * and client_push lets the queued ones leave. Once client_wait or any call has returned, *reply is
 * there for client_check and freeReplyObject. Until then, the place for it must stay valid. */
int client_ask(struct client *client, struct command command, redisReply **reply,
               struct error *err);
void client_push(struct client *client);
void client_wait(struct client *client, redisReply *const *reply); /* with NULL, for all */
/* Fails for an error reply, and for the NULL that a lost connection leaves. */
int client_check(struct client *client, const redisReply *reply, struct error *err);
#endif
