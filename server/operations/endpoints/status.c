#include "operations/endpoints/status.h"
#include "base/memory.h"
#include "config/off_list.h"
#include "operations/common/json.h"
#include "operations/endpoints/names.h"
#include "store/query/runners.h"
#include <sys/param.h>

enum {
    SHORT_PERCENT = 70,
    USUAL_EVENT_BYTES = 1000,
};

static void add_endpoint(struct status *status, struct endpoint_status endpoint,
                         struct usage *usage, const struct spooled *spooled)
{
    const struct account *account = usage_account(usage, slice_of(endpoint.name));
    endpoint.redis_bytes = usage_held_bytes(account);
    endpoint.spooled = spooled_part_of(spooled, endpoint.name);
    endpoint.spooled.endpoint = NULL;
    bool holds_much = usage->limit_bytes && endpoint.redis_bytes > usage->limit_bytes / 100;
    if (!endpoint.configured && !endpoint.counts.newest_ms && !endpoint.spooled.events &&
        !holds_much && !counts_are_partial(&endpoint.counts))
        return;

    /* Redis's memory wavers, so room for little more than the next spooled event is not room. */
    const struct spooled_part *waiting = &endpoint.spooled;
    int64_t next_bytes = waiting->events
                             ? MIN(waiting->bytes, waiting->first_bytes + usage->limit_bytes / 16)
                             : USUAL_EVENT_BYTES;
    if (!usage_allows(usage, account, next_bytes + USAGE_EVENT_BYTES + USAGE_ID_BYTES))
        endpoint.past_redis_share = usage_explain(usage, account);
    endpoint.is_past_spool_share = spooled_is_past_share(spooled, &endpoint.spooled);
    if (counts_are_partial(&endpoint.counts))
        omissions_add(&status->omissions, &endpoint.counts.fault);
    endpoint.name = memory_copy_text(endpoint.name);
    status->endpoints[status->endpoint_count++] = endpoint;
}

static struct index index_of(char **names)
{
    struct index index = {0};
    for (; *names; names++)
        index_put(&index, *names, *names);
    return index;
}

static char **read_served(struct client *client, struct status *status, struct error *err)
{
    char **served = runners_endpoints(client, err);
    if (served || !strstr(err->message, "WRONGTYPE"))
        return served;
    const char *prefix = client_config(client)->redis_prefix;
    error_set(
        err,
        "another program has written over the key %s:runners or %s:runner_endpoints in Redis, "
        "so it is not known whose hooks run. Delete that key.",
        prefix, prefix);
    omissions_add(&status->omissions, err);
    return words_split("", " ");
}

int status_read_with(struct client *client, const struct spooled *spooled, struct status *status,
                     struct error *err)
{
    *status = (struct status){0};
    char **names = omissions_read_names(&status->omissions, client, err);
    char **served = names ? read_served(client, status, err) : NULL;
    if (!served) {
        words_free(names);
        return -1;
    }
    char **off = off_list_read(client_config(client));
    struct index is_served = index_of(served), is_off = index_of(off);
    names_add_spooled(&names, spooled);
    size_t count = words_count(names);
    struct store_counts store = {names,
                                 .counts = memory_resize(NULL, count + 1, sizeof *store.counts)};
    int result = counts_read_store(client, &store, err);
    status->endpoints = memory_resize(NULL, count + 1, sizeof *status->endpoints);
    status->memory = store.memory;
    if (store.fault.message[0])
        omissions_add(&status->omissions, &store.fault);
    for (size_t i = 0; result == 0 && i < count; i++) {
        bool is_configured = config_endpoint(client_config(client), names[i]);
        add_endpoint(status,
                     (struct endpoint_status){.name = names[i],
                                              .configured = is_configured,
                                              .is_served = index_get(&is_served, names[i]) != NULL,
                                              .is_off = index_get(&is_off, names[i]) != NULL,
                                              .counts = store.counts[i]},
                     &store.usage, spooled);
    }
    usage_release(&store.usage);
    free(store.counts);
    index_release(&is_served);
    index_release(&is_off);
    words_free(served);
    words_free(off);
    words_free(names);
    return result;
}

int status_read(struct client *client, struct status *status, struct error *err)
{
    struct spooled spooled;
    struct error unread;
    bool has_spool = spooled_read(client_config(client), SPOOLED_GLANCE, &spooled, &unread) == 0;
    int result = status_read_with(client, &spooled, status, err);
    if (!has_spool)
        omissions_add(&status->omissions, &unread);
    spooled_release(&spooled);
    return result;
}

void status_release(struct status *status)
{
    for (size_t i = 0; i < status->endpoint_count; i++) {
        free(status->endpoints[i].name);
        free(status->endpoints[i].past_redis_share);
    }
    free(status->endpoints);
    omissions_release(&status->omissions);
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
    cJSON_AddBoolToObject(json, "off", endpoint->is_off);
    cJSON_AddBoolToObject(json, "paused", endpoint->counts.paused);
    for (enum state state = 0; state < STATES; state++)
        json_add_number(json, state_names[state], endpoint->counts.counts[state]);
    json_add_number(json, "oldest_wait_ms", endpoint->counts.oldest_wait_ms);
    json_add_time(json, "newest_at", endpoint->counts.newest_ms);
    json_add_number(json, "redis_bytes", endpoint->redis_bytes);
    cJSON_AddBoolToObject(json, "past_redis_share", endpoint->past_redis_share != NULL);
    json_add_number(json, "spooled", endpoint->spooled.events);
    cJSON_AddBoolToObject(json, "spooled_is_estimate", endpoint->spooled.uncounted_bytes != 0);
    json_add_number(json, "spool_bytes", endpoint->spooled.bytes);
    cJSON_AddBoolToObject(json, "past_spool_share", endpoint->is_past_spool_share);
    if (counts_are_partial(&endpoint->counts))
        text_add_member(json, "error", slice_of(endpoint->counts.fault.message));
    return json;
}
