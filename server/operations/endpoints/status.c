#include "operations/endpoints/status.h"
#include "base/memory.h"
#include "operations/common/json.h"
#include "store/query/runners.h"

enum {
    SHORT_PERCENT = 70
};

int status_read(struct client *client, struct status *status, struct error *err)
{
    *status = (struct status){0};
    char **names = counts_names(client, err);
    char **served = names ? runners_endpoints(client, err) : NULL;
    struct index is_served = {0};
    for (char **name = served; name && *name; name++)
        index_put(&is_served, *name, *name);
    int result = served ? counts_memory(client, &status->memory, err) : -1;
    for (char **name = names; result == 0 && *name; name++) {
        struct endpoint_status endpoint = {
            .configured = config_endpoint(client_config(client), *name) != NULL,
            .is_served = index_get(&is_served, *name) != NULL,
        };
        result = counts_read(client, *name, &endpoint.counts, err);
        if (!endpoint.configured && !endpoint.counts.newest_ms)
            continue;
        endpoint.name = memory_copy_text(*name);
        status->endpoints =
            memory_resize(status->endpoints, status->endpoint_count + 1, sizeof endpoint);
        status->endpoints[status->endpoint_count++] = endpoint;
    }
    index_release(&is_served);
    words_free(served);
    words_free(names);
    return result;
}

void status_release(struct status *status)
{
    for (size_t i = 0; i < status->endpoint_count; i++)
        free(status->endpoints[i].name);
    free(status->endpoints);
    *status = (struct status){0};
}

bool status_memory_is_short(const struct redis_memory *memory)
{
    return memory->limit_bytes && memory->used_bytes >= memory->limit_bytes / 100 * SHORT_PERCENT;
}

cJSON *status_endpoint_json(const struct endpoint_status *endpoint)
{
    cJSON *json = cJSON_CreateObject();
    text_add_member(json, "endpoint", slice_of(endpoint->name));
    cJSON_AddBoolToObject(json, "configured", endpoint->configured);
    cJSON_AddBoolToObject(json, "served", endpoint->is_served);
    cJSON_AddBoolToObject(json, "paused", endpoint->counts.paused);
    for (enum state state = 0; state < STATES; state++)
        json_add_number(json, state_names[state], endpoint->counts.counts[state]);
    json_add_number(json, "oldest_wait_ms", endpoint->counts.oldest_wait_ms);
    json_add_time(json, "newest_at", endpoint->counts.newest_ms);
    return json;
}

int status_knows_endpoint(struct client *client, const char *name, struct error *err)
{
    char **names = counts_names(client, err);
    int known = names ? 0 : -1;
    for (char **candidate = names; known == 0 && *candidate; candidate++)
        known = strcmp(*candidate, name) == 0;
    words_free(names);
    return known;
}
