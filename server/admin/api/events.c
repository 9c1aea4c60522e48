#include "admin/api/routes.h"
#include "base/memory.h"
#include "operations/common/json.h"
#include "operations/events/bulk.h"
#include "operations/events/details.h"
#include "operations/events/listing.h"

enum {
    SEARCH_TIMEOUT_MS = 1000, /* then the caller gets a cursor, and may lose interest */
};

static bool read_states(struct call *call, unsigned *states)
{
    const char *list = call_text(call, "state");
    return !list || listing_parse_states(list, states, &call->err) == 0 ||
           exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST, "%s", call->err.message);
}

static bool read_listing(struct call *call, struct listing *listing)
{
    const char *order = call_text(call, "order");
    *listing = (struct listing){
        .endpoints = call->endpoints,
        .type = call_text(call, "type"),
        .search = call_text(call, "search"),
        .oldest_first = order && strcmp(order, "oldest") == 0,
        .limit = API_DEFAULT_LIMIT,
        .timeout_ms = SEARCH_TIMEOUT_MS,
        .parts = EVENT_ATTEMPT_LOG | EVENT_DAMAGED,
    };
    if (order && !listing->oldest_first && strcmp(order, "newest") != 0)
        return exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST,
                             "order must be newest or oldest");
    return call_period(call, &listing->period) && read_states(call, &listing->states) &&
           call_number(call, "before", INT64_MAX, &listing->before) &&
           call_number(call, "after", INT64_MAX, &listing->after) &&
           call_number(call, "limit", API_MAX_LIMIT, &listing->limit);
}

static enum walk_step add_event(void *events, const struct stored_event *event, struct error *err)
{
    (void)err;
    cJSON_AddItemToArray(events, listing_event_json(event));
    return WALK_ON;
}

void api_events(struct call *call)
{
    struct listing listing;
    if (!read_listing(call, &listing))
        return;
    cJSON *page = cJSON_CreateObject(), *events = cJSON_AddArrayToObject(page, "events");
    struct omissions omissions = {0};
    listing.omissions = &omissions;
    int64_t next = 0;
    int result = listing_run(call->client, &listing, add_event, events, &next, &call->err);
    if (next)
        json_add_digits(page, "next", next);
    else
        cJSON_AddNullToObject(page, "next");
    json_add_omissions(page, &omissions);
    omissions_release(&omissions);
    call_answer(call, result, page);
}

static enum walk_step answer_details(void *context, const struct stored_event *event,
                                     struct error *err)
{
    (void)err;
    call_answer(context, 0, details_json(event, false));
    return WALK_STOP;
}

static enum walk_step answer_body(void *context, const struct stored_event *event,
                                  struct error *err)
{
    (void)err;
    struct call *call = context;
    if (event->damage)
        exchange_fail(call->exchange, MHD_HTTP_CONFLICT, "%s",
                      events_explain_damage(event).message);
    else
        call_answer_body(call, event->record.body);
    return WALK_STOP;
}

static void visit(struct call *call, int64_t token, unsigned parts, event_visit_fn *answer)
{
    const char *endpoint = call_text(call, "endpoint");
    int found = token ? events_visit(call->client, endpoint, token, parts | EVENT_DAMAGED, answer,
                                     call, &call->err)
                      : 0;
    if (call_succeeded(call, found) && !found)
        exchange_fail(call->exchange, MHD_HTTP_NOT_FOUND,
                      "%s has no such event; it may have been deleted, or have left the history",
                      endpoint);
}

void api_event(struct call *call)
{
    int64_t token = 0;
    if (call_number(call, "token", INT64_MAX, &token))
        visit(call, token, EVENT_ATTEMPT_LOG | EVENT_WAITING, answer_details);
}

void api_event_body(struct call *call)
{
    int64_t token = 0;
    if (call_number(call, "token", INT64_MAX, &token))
        visit(call, token, EVENT_BODY, answer_body);
}

void api_event_by_id(struct call *call)
{
    if (!call_text(call, "id")) {
        exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST, "give the event's id");
        return;
    }
    struct slice id = slice_of(call_text(call, "id"));
    int64_t token = 0;
    if (call_succeeded(call, details_find(call->client, call_text(call, "endpoint"), &id, 1, &token,
                                          &call->err)))
        visit(call, token, EVENT_ATTEMPT_LOG | EVENT_WAITING, answer_details);
}

/* Checks all the tokens before any is used. Returns their count, or 0 after answering. */
static size_t read_tokens(struct call *call, int64_t tokens[API_MAX_LIMIT])
{
    char *list = memory_copy_text(call_text(call, "tokens")), *rest = list;
    size_t count = 0;
    bool is_good = true;
    while (is_good && rest)
        is_good = count < API_MAX_LIMIT && call_parse_number(strsep(&rest, ","), &tokens[count++]);
    free(list);
    if (!is_good)
        exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST,
                      "tokens must be up to %d events' tokens, as strings", API_MAX_LIMIT);
    return is_good ? count : 0;
}

static bool change_tokens(struct call *call, enum change change, int64_t *outcomes)
{
    int64_t tokens[API_MAX_LIMIT];
    enum change_outcome each[API_MAX_LIMIT];
    size_t count = read_tokens(call, tokens);
    if (!count ||
        !call_succeeded(call, bulk_change_tokens(call->client, change, call_text(call, "endpoint"),
                                                 tokens, count, each, &outcomes[OUTCOME_CHANGED],
                                                 NULL, &call->err)))
        return false;
    for (size_t i = 0; i < count; i++)
        outcomes[each[i]] += each[i] != OUTCOME_CHANGED;
    return true;
}

static bool change_states(struct call *call, enum change change, int64_t *changed)
{
    unsigned states = 0;
    if (!read_states(call, &states))
        return false;
    if (states & 1U << STATE_RUNNING)
        return exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST,
                             "running events cannot be changed");
    return call_succeeded(call,
                          bulk_change_states(call->client, change, call_text(call, "endpoint"),
                                             states, changed, NULL, &call->err));
}

static void change_events(struct call *call, enum change change, const char *happening)
{
    /* An empty list beside a state must not come to mean all of them. */
    bool by_state = call_text(call, "state");
    if (by_state ? cJSON_HasObjectItem(call->parameters, "tokens") : !call_text(call, "tokens")) {
        exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST, "give either tokens or state");
        return;
    }
    int64_t outcomes[OUTCOME_MISSING + 1] = {0};
    bool is_done = by_state ? change_states(call, change, &outcomes[OUTCOME_CHANGED])
                            : change_tokens(call, change, outcomes);
    if (outcomes[OUTCOME_CHANGED])
        log_info(happening, LOG_TEXT("endpoint", call_text(call, "endpoint")),
                 LOG_NUMBER("events", outcomes[OUTCOME_CHANGED]));
    if (!is_done)
        return;
    cJSON *answer = cJSON_CreateObject();
    json_add_number(answer, "changed", outcomes[OUTCOME_CHANGED]);
    json_add_number(answer, "running", outcomes[OUTCOME_RUNNING]);
    json_add_number(answer, "missing", outcomes[OUTCOME_MISSING]);
    exchange_answer(call->exchange, answer);
}

void api_replay(struct call *call)
{
    change_events(call, CHANGE_REPLAY, "admin.replayed");
}

void api_delete(struct call *call)
{
    change_events(call, CHANGE_DELETE, "admin.deleted");
}
