/* ask.h: the calls that operations make on a client. */
#ifndef REDIS_ASK_H
#define REDIS_ASK_H
#include "redis/client.h"

/* Starts a call of lua/NAME.lua on that endpoint's keys. */
struct command ask_script(const struct client *client, const char *name, const char *endpoint);
/* Starts VERB with one of that endpoint's keys, named as for command_add_key. */
struct command ask_key(const struct client *client, const char *verb, const char *endpoint,
                       const char *name, int64_t token);

/* Each sends the command. ask_number is for answers that are never negative; nil reads as 0. */
redisReply *ask(struct client *client, struct command command, struct error *err);
int64_t ask_number(struct client *client, struct command command, struct error *err);
int ask_done(struct client *client, struct command command, struct error *err);

/* A member of an array, be it an integer or digits. */
int64_t ask_number_at(const redisReply *array, size_t index);
#endif
