/* ask.h: the calls that operations make on a client. */
#ifndef REDIS_ASK_H
#define REDIS_ASK_H
#include "redis/client.h"

/* Starts a call of NAME.lua on that endpoint's keys. */
struct command client_script(const struct client *client, const char *name, const char *endpoint);
/* Starts VERB with one of that endpoint's keys, named as for command_add_key. */
struct command client_key_command(const struct client *client, const char *verb,
                                  const char *endpoint, const char *name, int64_t token);

/* Each sends the command. client_number is for answers that are never negative; nil reads as 0. */
redisReply *client_call(struct client *client, struct command command, struct error *err);
int64_t client_number(struct client *client, struct command command, struct error *err);
int client_run(struct client *client, struct command command, struct error *err);

/* A member of an array, be it an integer or digits. */
int64_t reply_number_at(const redisReply *array, size_t index);
#endif
