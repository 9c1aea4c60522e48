#include "admin/api/call.h"
#include "base/clock.h"
#include "base/units.h"
#include "base/words.h"
#include "operations/common/json.h"
#include "operations/events/listing.h"
#include <inttypes.h>

/* Every value becomes text, so that a query and a body read alike. A list is joined by commas. */
static bool add_as_text(struct buffer *out, const cJSON *value)
{
    const cJSON *item;
    if (cJSON_IsString(value))
        buffer_add_text(out, value->valuestring);
    else if (cJSON_IsNumber(value)) /* one that was rounded comes out with an exponent, and fails */
        buffer_format(out, "%.15g", value->valuedouble);
    else if (!cJSON_IsArray(value))
        return cJSON_IsNull(value);
    cJSON_ArrayForEach (item, value) {
        if (!cJSON_IsString(item))
            return false;
        buffer_format(out, "%s%s", item == value->child ? "" : ",", item->valuestring);
    }
    return true;
}

static bool add_parameter(struct call *call, const char *accepted, const cJSON *given)
{
    struct exchange *exchange = call->exchange;
    if (!words_include(accepted, given->string))
        return exchange_fail(exchange, MHD_HTTP_BAD_REQUEST,
                             "unknown parameter '%.64s'; this call takes: %s", given->string,
                             *accepted ? accepted : "none");
    if (cJSON_HasObjectItem(call->parameters, given->string))
        return exchange_fail(exchange, MHD_HTTP_BAD_REQUEST, "%s is given twice", given->string);
    struct buffer text = {0};
    bool is_text = add_as_text(&text, given) && text_is_utf8(buffer_slice(&text));
    cJSON_AddStringToObject(call->parameters, given->string, buffer_slice(&text).data);
    buffer_release(&text);
    return is_text || exchange_fail(exchange, MHD_HTTP_BAD_REQUEST,
                                    "%s must be UTF-8 text without NUL", given->string);
}

static enum MHD_Result add_from_query(void *given, enum MHD_ValueKind kind, const char *name,
                                      size_t name_bytes, const char *value, size_t value_bytes)
{
    (void)kind;
    bool is_whole = !value || strlen(value) == value_bytes;
    if (name_bytes)
        cJSON_AddItemToObject(
            given, name, is_whole ? cJSON_CreateString(value ? value : "") : cJSON_CreateFalse());
    return MHD_YES;
}

bool call_read_parameters(struct call *call, const char *accepted)
{
    struct exchange *exchange = call->exchange;
    const char *body = exchange->body.bytes ? exchange->body.data : "{}";
    cJSON *given = json_next_escaped_nul(body) ? NULL : cJSON_ParseWithOpts(body, NULL, true);
    bool is_good =
        cJSON_IsObject(given) || exchange_fail(exchange, MHD_HTTP_BAD_REQUEST,
                                               "the body must be a JSON object, without NUL");
    if (is_good)
        MHD_get_connection_values_n(exchange->connection, MHD_GET_ARGUMENT_KIND, add_from_query,
                                    given);
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, given)
        is_good = is_good && add_parameter(call, accepted, parameter);
    cJSON_Delete(given);
    return is_good;
}

const char *call_text(const struct call *call, const char *name)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItem(call->parameters, name));
    return text && *text ? text : NULL;
}

bool call_parse_number(const char *text, int64_t *value)
{
    return units_parse_count(text, value) && *value > 0;
}

bool call_number(struct call *call, const char *name, int64_t max, int64_t *value)
{
    const char *text = call_text(call, name);
    return !text || (call_parse_number(text, value) && *value <= max) ||
           exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST,
                         "%s must be a whole number from 1 to %" PRId64, name, max);
}

bool call_duration(struct call *call, const char *name, int64_t *value_ms)
{
    const char *text = call_text(call, name);
    return !text || units_parse_duration(text, value_ms) ||
           exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST,
                         "%s must be a duration such as 30s, 5m, 2h or 7d", name);
}

bool call_period(struct call *call, struct period *period)
{
    return period_parse(call_text(call, "since"), call_text(call, "until"), clock_wall_ms(), period,
                        &call->err) == 0 ||
           exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST, "%s", call->err.message);
}

bool call_states(struct call *call, unsigned *states)
{
    const char *list = call_text(call, "state");
    return !list || listing_parse_states(list, states, &call->err) == 0 ||
           exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST, "%s", call->err.message);
}

bool call_page(struct call *call, bool *oldest_first, int64_t *before, int64_t *after,
               int64_t *limit)
{
    const char *order = call_text(call, "order");
    *oldest_first = order && strcmp(order, "oldest") == 0;
    *limit = API_DEFAULT_LIMIT;
    if (order && !*oldest_first && strcmp(order, "newest") != 0)
        return exchange_fail(call->exchange, MHD_HTTP_BAD_REQUEST,
                             "order must be newest or oldest");
    return call_number(call, "before", INT64_MAX, before) &&
           call_number(call, "after", INT64_MAX, after) &&
           call_number(call, "limit", API_MAX_LIMIT, limit);
}

bool call_succeeded(struct call *call, int64_t result)
{
    return result >= 0 ||
           exchange_fail(call->exchange, MHD_HTTP_SERVICE_UNAVAILABLE, "%s", call->err.message);
}

void call_answer(struct call *call, int64_t result, cJSON *document)
{
    if (call_succeeded(call, result))
        exchange_answer(call->exchange, document);
    else
        cJSON_Delete(document);
}

void call_answer_page(struct call *call, int64_t result, cJSON *page, int64_t next)
{
    if (next)
        json_add_digits(page, "next", next);
    else
        cJSON_AddNullToObject(page, "next");
    call_answer(call, result, page);
}
