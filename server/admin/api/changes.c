#include "admin/api/routes.h"
#include "base/memory.h"
#include "operations/common/json.h"
#include "operations/events/bulk.h"

/* Returns the count of the numbers, or 0 after answering. */
static size_t read_list(struct call *call, const char *name, int64_t numbers[API_MAX_LIMIT])
{
    const char *text = call_text(call, name);
    char *list = memory_copy_text(text ? text : ""), *rest = list;
    size_t count = 0;
    bool is_good = true;
    while (is_good && rest)
        is_good = count < API_MAX_LIMIT && call_parse_number(strsep(&rest, ","), &numbers[count++]);
    free(list);
    if (!is_good)
        exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST,
                      "%s must be up to %d events' %s, as strings", name, API_MAX_LIMIT, name);
    return is_good ? count : 0;
}

static bool change_versions(struct call *call, enum change change, const int64_t *tokens,
                            size_t count, int64_t *outcomes)
{
    int64_t versions[API_MAX_LIMIT];
    if (read_list(call, "versions", versions) != count)
        return exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST, "give a version for each token");
    return call_succeeded(call,
                          bulk_change_versions(call->client, change, call_text(call, "endpoint"),
                                               tokens, versions, count, outcomes, &call->err));
}

/* Checks all the tokens before any is used. */
static bool change_tokens(struct call *call, enum change change, int64_t *outcomes)
{
    int64_t tokens[API_MAX_LIMIT];
    enum change_outcome each[API_MAX_LIMIT];
    size_t count = read_list(call, "tokens", tokens);
    if (count && cJSON_HasObjectItem(call->parameters, "versions"))
        return change_versions(call, change, tokens, count, outcomes);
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
    if (!call_states(call, &states))
        return false;
    if (cJSON_HasObjectItem(call->parameters, "versions"))
        return exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST, "versions go with tokens");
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
    int64_t outcomes[CHANGE_OUTCOMES] = {0};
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
    if (call_text(call, "versions"))
        json_add_number(answer, "outdated", outcomes[OUTCOME_OUTDATED]);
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
