#include "operations/events/destinations.h"
#include "operations/common/attempts.h"
#include "operations/common/json.h"
#include "routing/choice.h"

enum {
    NEARBY_POSITIONS = 1000, /* The events of one delivery are stored in one batch. */
};

struct search {
    const struct stored_event *event;
    cJSON *json;
    bool is_found;
};

static enum walk_step note_if_same(void *context, const struct stored_event *other,
                                   struct error *err)
{
    (void)err;
    struct search *search = context;
    const struct record *a = &search->event->record, *b = &other->record;
    search->is_found = memcmp(&a->id_digest, &b->id_digest, sizeof a->id_digest) == 0;
    if (!search->is_found)
        return WALK_ON;
    cJSON_AddStringToObject(search->json, "state", state_names[other->state]);
    json_add_digits(search->json, "token", other->token);
    attempts_add_last_error_member(search->json, other);
    return WALK_STOP;
}

/* An event outlives its id, and one that was spooled or copied lies elsewhere than its delivery. */
static int find(struct client *client, const char *endpoint, struct search *search,
                struct error *err)
{
    const struct stored_event *event = search->event;
    struct walk nearby = {.endpoint = endpoint,
                          .after = event->position - NEARBY_POSITIONS,
                          .before = event->position + NEARBY_POSITIONS,
                          .parts = EVENT_ATTEMPT_LOG | EVENT_DAMAGED};
    int64_t token = 0;
    if (events_walk(client, &nearby, note_if_same, search, err) < 0 ||
        (!search->is_found && events_token_of(client, endpoint, event->record.id, &token, err) < 0))
        return -1;
    return token ? events_visit(client, endpoint, token, nearby.parts, note_if_same, search, err)
                 : 0;
}

static bool passes_over(const struct endpoint *endpoint, const struct record *record)
{
    struct record copy;
    struct digest key;
    return record->body.data && !choice_takes_stored(endpoint, record, &copy, &key);
}

void destinations_add(cJSON *list, struct client *client, const struct endpoint *endpoint,
                      const struct stored_event *event)
{
    const struct config *config = client_config(client);
    for (size_t i = 0; i < config->endpoint_count; i++) {
        const struct endpoint *each = &config->endpoints[i];
        if (each != endpoint && !(endpoint_has_hook(each) && endpoint_shares_path(each, endpoint)))
            continue;
        struct search search = {event, .json = cJSON_CreateObject()};
        cJSON_AddItemToArray(list, search.json);
        cJSON_AddStringToObject(search.json, "endpoint", each->name);
        /* An endpoint that cannot be read must not hide the others. */
        bool is_read = find(client, each->name, &search, &(struct error){0}) >= 0;
        if (!search.is_found)
            cJSON_AddStringToObject(search.json, "state",
                                    is_read && passes_over(each, &event->record) ? "not_taken"
                                                                                 : "unknown");
    }
}
