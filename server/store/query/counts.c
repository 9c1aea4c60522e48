#include "store/query/counts.h"
#include "base/memory.h"

static int by_name(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

char **counts_names(struct client *client, struct error *err)
{
    const struct config *config = client_config(client);
    struct command members = command_of("SMEMBERS");
    command_add_joined(&members, slice_of(config->redis_prefix), slice_of(":endpoints"));
    redisReply *stored = client_call(client, members, err);
    if (!stored)
        return NULL;

    char **names = memory_zeroed((config->endpoint_count + stored->elements + 1) * sizeof *names);
    size_t count = 0;
    for (; count < config->endpoint_count; count++)
        names[count] = memory_copy_text(config->endpoints[count].name);
    for (size_t i = 0; i < stored->elements; i++)
        if (!config_endpoint(config, stored->element[i]->str))
            names[count++] = memory_copy_text(stored->element[i]->str);
    qsort(names + config->endpoint_count, count - config->endpoint_count, sizeof *names, by_name);
    freeReplyObject(stored);
    return names;
}

int counts_read(struct client *client, const char *endpoint, struct counts *counts,
                struct error *err)
{
    redisReply *reply = client_call(client, client_script(client, "counts", endpoint), err);
    if (!reply)
        return -1;
    size_t at = 0;
    counts->paused = reply_number_at(reply, at++);
    counts->oldest_wait_ms = reply_number_at(reply, at++);
    counts->newest_ms = reply_number_at(reply, at++);
    for (enum state state = 0; state < STATES; state++)
        counts->counts[state] = reply_number_at(reply, at++);
    freeReplyObject(reply);
    return 0;
}

int counts_memory(struct client *client, struct redis_memory *memory, struct error *err)
{
    redisReply *info = client_call(client, command_of("INFO", "memory"), err);
    if (!info)
        return -1;
    memory->used_bytes = reply_info_number(info, "used_memory") -
                         reply_info_number(info, "mem_not_counted_for_evict");
    memory->limit_bytes = reply_info_number(info, "maxmemory");
    freeReplyObject(info);
    return 0;
}
