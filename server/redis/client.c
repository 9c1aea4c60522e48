#include "redis/client.h"
#include "base/memory.h"
#include "redis/dial.h"
#include "store/accept/batch.h"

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
         !(client->private_redis = private_redis_join(config->state_dir, err))) ||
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

redisReply *client_send(struct client *client, struct command *command, struct error *err)
{
    if (connect_if_needed(client, 0, err) < 0) {
        buffer_release(&command->arguments);
        return NULL;
    }
    redisReply *reply = connection_call(client->connection, command, err);
    if (reply && reply->type != REDIS_REPLY_ERROR)
        return reply;
    error_set(err, "Redis: %s", reply ? reply->str : err->message);
    if (reply && (reply_is_error(reply, "NOSCRIPT") || reply_is_error(reply, "READONLY")))
        connection_fail(client->connection, reply->str);
    freeReplyObject(reply);
    return NULL;
}

static void on_stored(void *context, struct batch_item *const *items, size_t count,
                      const char *failure)
{
    (void)items, (void)count;
    if (failure)
        error_set(context, "Redis: %s", failure);
}

int client_accept(struct client *client, const struct record *records, size_t count, bool *is_new,
                  struct error *err)
{
    if (connect_if_needed(client, 0, err) < 0)
        return -1;
    struct batch_item *items = memory_resize(NULL, count, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = (struct batch_item){.record = &records[i]};

    struct error failure = {0};
    for (size_t stored = 0; stored < count && !failure.message[0];) {
        struct batch *batch = batch_new(client->connection, client->config);
        batch_add_in_order(batch, items + stored, count - stored);
        batch_send(batch, on_stored, &failure);
        connection_wait(client->connection, err);
        for (; stored < count && items[stored].state != BATCH_ITEM_UNSTORED; stored++)
            is_new[stored] = items[stored].state == BATCH_ITEM_NEW;
    }
    free(items);
    return failure.message[0] ? error_set(err, "%s", failure.message) : 0;
}
