#include "admin/api/parts.h"
#include "admin/api/routes.h"
#include "operations/common/json.h"
#include "operations/rejected/advice.h"
#include "operations/rejected/rejected_list.h"

static bool read_filter(struct call *call, struct rejected_filter *filter)
{
    const char *standings = call_text(call, "standing");
    *filter = (struct rejected_filter){.endpoints = call->endpoints, .id = call_text(call, "id")};
    if (standings && standing_parse(standings, &filter->standings, &call->err) < 0)
        return exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST, "%s", call->err.message);
    return call_period(call, &filter->period);
}

static void add_row(void *rows, const struct rejected_row *row)
{
    cJSON *json = rejected_row_json(row);
    json_add_digits(json, "position", row->position);
    cJSON_AddItemToArray(rows, json);
}

void api_rejections(struct call *call)
{
    struct rejected_list list = {0};
    if (!read_filter(call, &list.filter) ||
        !call_page(call, &list.oldest_first, &list.before, &list.after, &list.limit))
        return;
    cJSON *page = cJSON_CreateObject(), *rows = cJSON_AddArrayToObject(page, "refusals");
    int result = rejected_list_run(call->exchange->config, &list, add_row, rows, &call->err);
    json_add_number(page, "total", list.total);
    json_add_time(page, "newest_at", list.newest_ms);
    json_add_number(page, "clock_error_ms", list.clock_error_ms);
    cJSON *counts = cJSON_AddObjectToObject(page, "counts");
    for (enum reverify_result each = 0; each < REVERIFY_RESULTS; each++)
        json_add_number(counts, reverify_result_name(each), list.counts[each]);
    call_answer_page(call, result, page, list.next);
}

static int answer_details(void *context, const struct rejection *rejection)
{
    struct exchange *exchange = ((struct call *)context)->exchange;
    struct recovered recovered = recovered_read(exchange->config->state_dir);
    struct standing standing = standing_of(exchange->config, &recovered, rejection);
    cJSON *details = rejected_details_json(exchange->config, rejection, standing, false);
    const char *advice =
        standing.result < REVERIFY_STALE ? advice_on_reload(exchange->config, rejection) : NULL;
    cJSON_AddBoolToObject(details, "needs_reload", advice != NULL);
    if (advice)
        cJSON_ReplaceItemInObject(details, "explanation", cJSON_CreateString(advice));
    exchange_answer(exchange, details);
    recovered_release(&recovered);
    return -1;
}

static int answer_part(void *context, const struct rejection *rejection)
{
    struct call *call = context;
    const struct endpoint *endpoint = config_endpoint(call->exchange->config, rejection->endpoint);
    parts_answer(call, endpoint ? endpoint->verifier.sender : NULL, &rejection->request);
    return -1;
}

/* A visitor stops the walk once it has answered, and a failure never replaces an answer. */
static void visit(struct call *call, rejected_visit_fn *answer)
{
    struct rejected_filter filter;
    if (read_filter(call, &filter) &&
        call_succeeded(call,
                       rejected_each(call->exchange->config, &filter, answer, call, &call->err)))
        exchange_fail(call->exchange, MHD_HTTP_NOT_FOUND,
                      "there is no such rejected request; it may have made room for newer ones");
}

void api_rejection(struct call *call)
{
    visit(call, answer_details);
}

void api_rejection_part(struct call *call)
{
    visit(call, answer_part);
}

void api_recover(struct call *call)
{
    struct rejected_filter filter;
    int64_t tolerance_ms = 0;
    if (!read_filter(call, &filter) || !call_duration(call, "tolerance", &tolerance_ms))
        return;
    struct recovery recovery = {0};
    int result = recovery_run(call->client, &filter, tolerance_ms, &recovery, &call->err);
    if (recovery.counts[RECOVERY_RECOVERED])
        log_info("admin.recovered", LOG_NUMBER("events", recovery.counts[RECOVERY_RECOVERED]));
    cJSON *answer = recovery_json(&recovery);
    if (result == 0)
        cJSON_AddItemToObject(answer, "advice",
                              advice_after(call->exchange->config, &filter, &recovery));
    call_answer(call, result, answer);
}
