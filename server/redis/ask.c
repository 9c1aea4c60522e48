#include "redis/ask.h"
#include <stdlib.h>

struct command client_script(const struct client *client, const char *name, const char *endpoint)
{
    return command_script(name, client_config(client)->redis_prefix, slice_of(endpoint));
}

struct command client_key_command(const struct client *client, const char *verb,
                                  const char *endpoint, const char *name, int64_t token)
{
    struct command command = command_of(verb);
    command_add_key(&command, client_config(client)->redis_prefix, slice_of(endpoint), name, token);
    return command;
}

redisReply *client_call(struct client *client, struct command command, struct error *err)
{
    return client_send(client, &command, err);
}

static int64_t number_in(const redisReply *reply)
{
    return reply->type == REDIS_REPLY_STRING ? strtoll(reply->str, NULL, 10) : reply->integer;
}

int64_t client_number(struct client *client, struct command command, struct error *err)
{
    redisReply *reply = client_call(client, command, err);
    int64_t number = reply ? number_in(reply) : -1;
    freeReplyObject(reply);
    return number;
}

int client_run(struct client *client, struct command command, struct error *err)
{
    return client_number(client, command, err) < 0 ? -1 : 0;
}

int64_t reply_number_at(const redisReply *array, size_t index)
{
    return number_in(array->element[index]);
}
