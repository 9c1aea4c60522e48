#include "store/query/counts.h"
#include "base/memory.h"
#include "redis/protocol/connection.h"

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static struct command command_on_store(const struct client *client, const char *verb,
                                       const char *key)
{
    struct command command = command_of(verb);
    command_add_joined(&command, slice_of(client_config(client)->redis_prefix), slice_of(key));
    return command;
}

char **counts_configured_names(const struct config *config)
{
    char **names = memory_zeroed((config->endpoint_count + 1) * sizeof *names);
    for (size_t i = 0; i < config->endpoint_count; i++)
        names[i] = memory_copy_text(config->endpoints[i].name);
    return names;
}

char **counts_names(struct client *client, struct error *err)
{
    const struct config *config = client_config(client);
    redisReply *stored =
        client_call(client, command_on_store(client, "SMEMBERS", ":endpoints"), err);
    if (!stored)
        return NULL;

    size_t count = config->endpoint_count;
    char **names =
        memory_resize(counts_configured_names(config), count + stored->elements + 1, sizeof *names);
    for (size_t i = 0; i < stored->elements; i++)
        if (!config_endpoint(config, stored->element[i]->str))
            names[count++] = memory_copy_text(stored->element[i]->str);
    names[count] = NULL;
    qsort(names + config->endpoint_count, count - config->endpoint_count, sizeof *names, by_name);
    freeReplyObject(stored);
    return names;
}

static void take_counts(const redisReply *reply, const char *endpoint, struct counts *counts)
{
    size_t at = 0;
    const char *wrong_key = reply->element[at++]->str;
    *counts = (struct counts){0};
    if (*wrong_key)
        error_set(&counts->fault,
                  "endpoint %s cannot be used: another program has written over its key %s in "
                  "Redis. Delete that key.",
                  endpoint, wrong_key);
    counts->paused = reply_number_at(reply, at++);
    counts->oldest_wait_ms = reply_number_at(reply, at++);
    counts->newest_ms = reply_number_at(reply, at++);
    for (enum state state = 0; state < STATES; state++)
        counts->counts[state] = reply_number_at(reply, at++);
}

int counts_read(struct client *client, const char *endpoint, struct counts *counts,
                struct error *err)
{
    redisReply *reply = client_call(client, client_script(client, "counts", endpoint), err);
    if (!reply)
        return -1;
    take_counts(reply, endpoint, counts);
    freeReplyObject(reply);
    return 0;
}

struct pipeline {
    const char *prefix;
    struct store_counts *store;
    size_t counted;
    struct error failure;
};

static bool has_succeeded(struct pipeline *pipeline, const redisReply *reply)
{
    if (reply && reply_is_error(reply, ""))
        error_set(&pipeline->failure, "%s", reply->str);
    return reply && !reply_is_error(reply, "");
}

static void on_memory(void *context, const redisReply *info)
{
    struct store_counts *store = ((struct pipeline *)context)->store;
    if (!has_succeeded(context, info))
        return;
    store->memory.used_bytes = reply_info_number(info, "used_memory") -
                               reply_info_number(info, "mem_not_counted_for_evict");
    store->memory.limit_bytes = reply_info_number(info, "maxmemory");
    usage_read_memory(&store->usage, info);
}

static void on_accounts(void *context, const redisReply *fields)
{
    struct pipeline *pipeline = context;
    if (reply_blames_keys(fields))
        error_set(&pipeline->store->fault,
                  "another program has written over the key %s:accounts in Redis. Delete that key.",
                  pipeline->prefix);
    else if (has_succeeded(pipeline, fields))
        usage_read_accounts(&pipeline->store->usage, fields);
}

static void on_counts(void *context, const redisReply *reply)
{
    struct pipeline *pipeline = context;
    size_t at = pipeline->counted++;
    if (has_succeeded(pipeline, reply))
        take_counts(reply, pipeline->store->endpoints[at], &pipeline->store->counts[at]);
}

/* Each endpoint has a call of its own, so that Redis can serve deliveries between them. */
int counts_read_store(struct client *client, struct store_counts *store, struct error *err)
{
    struct connection *connection = client_connection(client, err);
    if (!connection)
        return -1;
    struct pipeline pipeline = {.prefix = client_config(client)->redis_prefix, .store = store};
    struct command command = command_of("INFO", "memory");
    connection_send(connection, &command, on_memory, &pipeline);
    command = command_on_store(client, "HGETALL", ":accounts");
    connection_send(connection, &command, on_accounts, &pipeline);
    for (char *const *name = store->endpoints; name && *name; name++) {
        command = client_script(client, "counts", *name);
        connection_send(connection, &command, on_counts, &pipeline);
    }
    if (connection_wait(connection, err) < 0)
        return error_set(err, "Redis: %s", err->message);
    if (!pipeline.failure.message[0])
        return 0;
    connection_fail(connection, pipeline.failure.message); /* Dialling loads the scripts again. */
    return error_set(err, "Redis: %s", pipeline.failure.message);
}

int counts_is_in_use(struct client *client, const char *endpoint, struct error *err)
{
    struct command get = command_on_store(client, "HGET", ":meta");
    command_add_text(&get, "configured");
    redisReply *names = client_call(client, get, err);
    int is_in_use = names ? names->str && words_include(names->str, endpoint) : -1;
    freeReplyObject(names);
    return is_in_use;
}
