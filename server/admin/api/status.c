#include "operations/endpoints/status.h"
#include "admin/api/routes.h"
#include "base/clock.h"
#include "base/words.h"
#include "operations/common/json.h"
#include "operations/endpoints/pause.h"
#include "problems/monitor.h"
#include "stats/stats.h"

static const char *const span_names[TRAFFIC_SPANS] = {
    [TRAFFIC_HOUR] = "hour",
    [TRAFFIC_DAY] = "day",
};

static const char *const kind_names[TRAFFIC_KINDS] = {
    [TRAFFIC_ACCEPTED] = "accepted",
    [TRAFFIC_PASSED_OVER] = "passed_over",
    [TRAFFIC_REFUSED] = "refused",
};

/* A delivery is counted at each endpoint that takes it, so a source needs its destinations' too. */
static struct traffic traffic_of(const struct endpoint *endpoint, enum traffic_span span)
{
    int64_t now_ms = clock_wall_ms();
    struct traffic sum = stats_traffic(stats_endpoint(endpoint->name), span, now_ms);
    for (const struct endpoint *each = endpoint->first_destination; each;
         each = each->next_destination) {
        struct traffic part = stats_traffic(stats_endpoint(each->name), span, now_ms);
        for (size_t kind = 0; kind < TRAFFIC_KINDS; kind++)
            for (size_t slot = 0; slot < sum.slots; slot++)
                sum.counts[kind][slot] += part.counts[kind][slot];
    }
    return sum;
}

static cJSON *traffic_json(const struct endpoint *endpoint, enum traffic_span span)
{
    struct traffic traffic = traffic_of(endpoint, span);
    cJSON *object = cJSON_CreateObject();
    json_add_time(object, "start", traffic.start_ms);
    json_add_number(object, "slot_ms", traffic.slot_ms);
    for (size_t kind = 0; kind < TRAFFIC_KINDS; kind++) {
        cJSON *counts = cJSON_AddArrayToObject(object, kind_names[kind]);
        for (size_t slot = 0; slot < traffic.slots; slot++)
            cJSON_AddItemToArray(counts, cJSON_CreateNumber((double)traffic.counts[kind][slot]));
    }
    return object;
}

/* The hook's command stays out: it may hold a credential. */
static cJSON *endpoint_json(const struct endpoint *endpoint, enum traffic_span span)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "endpoint", endpoint->name);
    text_add_member(object, "path", slice_of(endpoint->path));
    cJSON_AddStringToObject(object, "sender", sender_name(endpoint->verifier.sender));
    cJSON_AddBoolToObject(object, "on", endpoint_is_on(endpoint));
    cJSON_AddBoolToObject(object, "delivers", endpoint_has_hook(endpoint));
    cJSON_AddBoolToObject(object, "keeps_rejected",
                          (endpoint->from ? endpoint->from : endpoint)->rejected_bytes > 0);
    if (endpoint->from)
        cJSON_AddStringToObject(object, "from", endpoint->from->name);
    if (endpoint->hook.forward.host)
        text_add_member(object, "forward", slice_of(endpoint->hook.forward.host));
    if (span != TRAFFIC_SPANS)
        cJSON_AddItemToObject(object, "traffic", traffic_json(endpoint, span));
    return object;
}

void api_receiver(struct call *call)
{
    const char *wanted = call_text(call, "traffic");
    enum traffic_span span = wanted ? TRAFFIC_HOUR : TRAFFIC_SPANS;
    while (span != TRAFFIC_SPANS && strcmp(wanted, span_names[span]) != 0)
        span++;
    if (wanted && span == TRAFFIC_SPANS) {
        exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST, "traffic must be hour or day");
        return;
    }
    const struct config *config = call->exchange->config;
    struct process_totals totals = stats_process_totals();
    cJSON *answer = cJSON_CreateObject();
    cJSON_AddStringToObject(answer, "version", VERSION);
    json_add_time(answer, "started_at", call->exchange->started_ms);
    cJSON_AddBoolToObject(answer, "redis_up", totals.gauges[GAUGE_REDIS_UP] != 0);
    json_add_number(answer, "spool_bytes", totals.gauges[GAUGE_SPOOL_BYTES]);
    json_add_number(answer, "spool_limit_bytes", config->spool_bytes);
    cJSON *endpoints = cJSON_AddArrayToObject(answer, "endpoints");
    for (size_t i = 0; i < config->endpoint_count; i++)
        if (words_choose(call->endpoints, config->endpoints[i].name))
            cJSON_AddItemToArray(endpoints, endpoint_json(&config->endpoints[i], span));
    exchange_answer(call->exchange, answer);
}

void api_problems(struct call *call)
{
    struct problems problems = monitor_latest();
    cJSON *answer = problems_json(&problems);
    problems_release(&problems);
    cJSON_AddBoolToObject(answer, "stopping", stats_process_totals().gauges[GAUGE_STOPPING] != 0);
    exchange_answer(call->exchange, answer);
}

void api_status(struct call *call)
{
    struct status status = {0};
    if (call_succeeded(call, status_read(call->client, &status, &call->err))) {
        cJSON *answer = cJSON_CreateObject();
        cJSON *endpoints = cJSON_AddArrayToObject(answer, "endpoints");
        for (size_t i = 0; i < status.endpoint_count; i++)
            cJSON_AddItemToArray(endpoints, status_endpoint_json(&status.endpoints[i]));
        cJSON *memory = cJSON_AddObjectToObject(answer, "memory");
        json_add_number(memory, "used_bytes", status.memory.used_bytes);
        json_add_number(memory, "limit_bytes", status.memory.limit_bytes);
        cJSON_AddBoolToObject(memory, "short", status_memory_is_short(&status.memory));
        json_add_omissions(answer, &status.omissions);
        exchange_answer(call->exchange, answer);
    }
    status_release(&status);
}

static void set_paused(struct call *call, bool paused)
{
    const char *endpoint = call_text(call, "endpoint");
    if (!call_succeeded(call, pause_set(call->client, endpoint, paused, &call->err)))
        return;
    log_info(paused ? "admin.paused" : "admin.resumed", LOG_TEXT("endpoint", endpoint));
    cJSON *answer = cJSON_CreateObject();
    cJSON_AddBoolToObject(answer, "paused", paused);
    exchange_answer(call->exchange, answer);
}

void api_pause(struct call *call)
{
    set_paused(call, true);
}

void api_resume(struct call *call)
{
    set_paused(call, false);
}
