#include "store/queue/rekey.h"
#include "redis/client_pool.h"
#include "routing/choice.h"
#include "store/body/separate_body.h"

/* A damaged event counts as lacking the value. It dies when its turn comes. */
static int add_key(struct client *client, const struct endpoint *endpoint, int64_t token,
                   const redisReply *stored, struct command *rekey, struct error *err)
{
    struct record record;
    redisReply *body = NULL;
    if (!stored->str || !record_decode(reply_slice(stored), &record)) {
        record = (struct record){.body = slice_of("")};
    } else if (!record.body.data) {
        struct body_key key = {client_config(client)->redis_prefix, slice_of(endpoint->name),
                               token};
        if (!(body = client_call(client, separate_body_read(key), err)))
            return -1;
        record.body = body->str ? reply_slice(body) : slice_of("");
    }
    struct digest key = choice_key_of(endpoint, &record);
    command_add_number(rekey, token);
    command_add(rekey, (struct slice){(const char *)key.bytes, sizeof key.bytes});
    freeReplyObject(body);
    return 0;
}

int rekey_events(const struct config *config, const struct endpoint *endpoint,
                 const int64_t *tokens, size_t count, struct error *err)
{
    struct client *client = client_pool_take(config, err);
    if (!client)
        return -1;
    struct command read = client_key_command(client, "HMGET", endpoint->name, "events", 0);
    for (size_t i = 0; i < count; i++)
        command_add_number(&read, tokens[i]);
    redisReply *records = client_call(client, read, err);

    struct command rekey = client_script(client, "rekey", endpoint->name);
    int result = records ? 0 : -1;
    for (size_t i = 0; i < count && result == 0; i++)
        result = add_key(client, endpoint, tokens[i], records->element[i], &rekey, err);
    if (result == 0)
        result = client_run(client, rekey, err);
    else
        buffer_release(&rekey.arguments);
    freeReplyObject(records);
    client_pool_give(client);
    return result;
}
