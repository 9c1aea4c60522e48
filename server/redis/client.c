#include "redis/client.h"
#include "base/memory.h"
#include "redis/dial.h"

enum {
    CALL_TIMEOUT_MS = 30000
};

struct client {
    const struct config *config;
    struct private_redis *private_redis;
    struct connection *connection;
    int64_t call_timeout_ms;
    const atomic_bool *stopping; /* or NULL */
};

static int connect_if_needed(struct client *client, int64_t timeout_ms, struct error *err)
{
    if (client->stopping && *client->stopping)
        return error_set(err, "interrupted");
    if (client->connection && !connection_failure(client->connection))
        return 0;
    connection_free(client->connection);
    client->connection =
        dial(client->config, client->private_redis, timeout_ms, &(struct server_check){0}, err);
    if (!client->connection)
        return -1;
    connection_set_timeout(client->connection, client->call_timeout_ms);
    return 0;
}

struct client *client_open(const struct config *config, int64_t timeout_ms, struct error *err)
{
    struct client *client = memory_zeroed(sizeof *client);
    client->config = config_retain(config);
    /* Whoever cannot wait for a connection cannot wait for a frozen Redis either. */
    client->call_timeout_ms = timeout_ms > REDIS_TIMEOUT_MS ? CALL_TIMEOUT_MS : REDIS_TIMEOUT_MS;
    if ((config_has_private_redis(config) &&
         !(client->private_redis = private_redis_join(config->state_dir, false, err))) ||
        connect_if_needed(client, timeout_ms, err) < 0) {
        client_close(client);
        return NULL;
    }
    return client;
}

void client_close(struct client *client)
{
    if (!client)
        return;
    connection_free(client->connection);
    private_redis_leave(client->private_redis);
    config_release(client->config);
    free(client);
}

const struct config *client_config(const struct client *client)
{
    return client->config;
}

void client_heed(struct client *client, const atomic_bool *stopping)
{
    client->stopping = stopping;
}

bool client_is_connected(const struct client *client)
{
    return client->connection && connection_is_usable(client->connection) &&
           !connection_was_closed(client->connection);
}

struct connection *client_connection(struct client *client, struct error *err)
{
    return connect_if_needed(client, 0, err) < 0 ? NULL : client->connection;
}

int client_ask(struct client *client, struct command command, redisReply **reply, struct error *err)
{
    *reply = NULL;
    if (!client_connection(client, err)) {
        buffer_release(&command.arguments);
        return -1;
    }
    connection_ask(client->connection, &command, reply);
    return 0;
}

void client_push(struct client *client)
{
    if (client->connection)
        connection_push(client->connection);
}

void client_wait(struct client *client, redisReply *const *reply)
{
    if (client->connection)
        connection_wait_for(client->connection, reply);
}

int client_check(struct client *client, const redisReply *reply, struct error *err)
{
    if (reply && reply->type != REDIS_REPLY_ERROR)
        return 0;
    struct connection *connection = client->connection;
    const char *failure = connection ? connection_failure(connection) : NULL;
    error_set(err, "Redis: %s", reply ? reply->str : failure ? failure : "the connection was lost");
    if (connection && reply &&
        (reply_is_error(reply, "NOSCRIPT") || reply_is_error(reply, "READONLY")))
        connection_fail(connection, reply->str);
    return -1;
}

redisReply *client_call(struct client *client, struct command command, struct error *err)
{
    redisReply *reply;
    if (client_ask(client, command, &reply, err) < 0)
        return NULL;
    client_wait(client, NULL);
    if (client_check(client, reply, err) == 0)
        return reply;
    freeReplyObject(reply);
    return NULL;
}

struct command client_script(const struct client *client, const char *name, const char *endpoint)
{
    return command_script(name, client_config(client)->redis_prefix, slice_of(endpoint));
}

struct command client_key_command(const struct client *client, const char *verb,
                                  const char *endpoint, const char *name, int64_t token)
{
    return command_on_key(verb, client_config(client)->redis_prefix, slice_of(endpoint), name,
                          token);
}

int64_t client_number(struct client *client, struct command command, struct error *err)
{
    redisReply *reply = client_call(client, command, err);
    int64_t number = reply ? reply_number(reply) : -1;
    freeReplyObject(reply);
    return number;
}

int client_run(struct client *client, struct command command, struct error *err)
{
    return client_number(client, command, err) < 0 ? -1 : 0;
}
