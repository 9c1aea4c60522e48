#include "admin/api/routes.h"
#include "operations/common/json.h"
#include "operations/rejected/recovery.h"

static bool read_filter(struct call *call, struct rejected_filter *filter)
{
    *filter = (struct rejected_filter){.endpoints = call->endpoints, .id = call_text(call, "id")};
    return call_period(call, &filter->period);
}

static void add_row(void *rows, const struct rejected_row *row)
{
    cJSON_AddItemToArray(rows, rejected_row_json(row));
}

void api_rejections(struct call *call)
{
    struct rejected_filter filter;
    int64_t limit = API_DEFAULT_LIMIT, total = 0;
    if (!read_filter(call, &filter) || !call_number(call, "limit", API_MAX_LIMIT, &limit))
        return;
    cJSON *page = cJSON_CreateObject(), *rows = cJSON_AddArrayToObject(page, "refusals");
    int result =
        rejected_list(call->exchange->config, &filter, limit, add_row, rows, &total, &call->err);
    json_add_number(page, "total", total);
    call_answer(call, result, page);
}

static int answer_details(void *context, const struct rejection *rejection)
{
    struct exchange *exchange = ((struct call *)context)->exchange;
    exchange_answer(exchange, rejected_details_json(exchange->config, rejection, false));
    return -1;
}

static int answer_body(void *context, const struct rejection *rejection)
{
    call_answer_body(context, rejection->request.body);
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

void api_rejection_body(struct call *call)
{
    visit(call, answer_body);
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
    call_answer(call, result, recovery_json(&recovery));
}
