#include "operations/rejected/rejected.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/sort.h"
#include "operations/common/json.h"
#include "operations/common/redact.h"
#include "operations/endpoints/names.h"

struct selection {
    const struct config *config;
    const struct rejected_filter *filter;
    rejected_visit_fn *visit;
    void *context;
    struct error *err;
    int64_t oldest_ms;
};

static int select_rejection(void *context, const struct rejection *rejection)
{
    const struct selection *selection = context;
    const struct rejected_filter *filter = selection->filter;
    if (rejection->received_ms < selection->oldest_ms ||
        !period_includes(filter->period, rejection->received_ms) ||
        (filter->id && strcasecmp(filter->id, rejection->id) != 0))
        return 0;
    return selection->visit(selection->context, rejection);
}

static int select_folder(void *context, const char *name)
{
    struct selection *selection = context;
    const struct config *config = selection->config;
    const struct endpoint *endpoint = config_endpoint(config, name);
    if (!names_match_path(config, selection->filter->endpoints, name))
        return 0;
    selection->oldest_ms = endpoint ? clock_wall_ms() - endpoint->rejected_ms : 0;
    return rejection_files_each(config->state_dir, name, select_rejection, selection,
                                selection->err);
}

int rejected_each(const struct config *config, const struct rejected_filter *filter,
                  rejected_visit_fn *visit, void *context, struct error *err)
{
    struct selection selection = {config, filter, visit, context, err, 0};
    return rejection_folders_each(config->state_dir, select_folder, &selection, err);
}

static int note_time(void *times, const struct rejection *rejection)
{
    buffer_add(times, &rejection->received_ms, sizeof rejection->received_ms);
    return 0;
}

struct window {
    int64_t from_ms, to_ms;
    size_t passed_over; /* of those that came at from_ms */
    size_t room;
    rejected_visit_fn *visit;
    void *context;
};

static int visit_within(void *context, const struct rejection *rejection)
{
    struct window *window = context;
    if (rejection->received_ms < window->from_ms || rejection->received_ms > window->to_ms ||
        !window->room)
        return 0;
    if (rejection->received_ms == window->from_ms && window->passed_over) {
        window->passed_over--;
        return 0;
    }
    window->room--;
    return window->visit(window->context, rejection);
}

/* A first pass notes only the times, so that the older ones are neither copied nor verified. */
int rejected_each_newest(const struct config *config, const struct rejected_filter *filter,
                         int64_t limit, rejected_visit_fn *visit, void *context, int64_t *total,
                         struct error *err)
{
    struct buffer noted = {0};
    int result = rejected_each(config, filter, note_time, &noted, err);
    int64_t *times = (void *)noted.data;
    size_t count = noted.bytes / sizeof *times;
    *total = (int64_t)count;
    if (result == 0 && count) {
        qsort(times, count, sizeof *times, sort_by_number);
        size_t first = limit && limit < *total ? count - (size_t)limit : 0;
        struct window window = {times[first], times[count - 1], 0, count - first, visit, context};
        while (first > 0 && times[--first] == window.from_ms)
            window.passed_over++;
        result = rejected_each(config, filter, visit_within, &window, err);
    }
    buffer_release(&noted);
    return result;
}

cJSON *rejected_row_json(const struct rejected_row *row)
{
    const struct rejection *rejection = &row->rejection;
    cJSON *json = cJSON_CreateObject();
    text_add_member(json, "id", slice_of(rejection->id));
    text_add_member(json, "endpoint", slice_of(rejection->endpoint));
    json_add_time(json, "received_at", rejection->received_ms);
    cJSON_AddStringToObject(json, "verdict", rejection_verdict_name(rejection->verdict));
    text_add_member(json, "cause", slice_of(rejection->cause));
    text_add_member(json, "client", slice_of(rejection->client));
    json_add_number(json, "body_bytes", (int64_t)rejection->request.body.bytes);
    cJSON_AddStringToObject(json, "standing", reverify_result_name(row->standing.result));
    if (row->standing.result == REVERIFY_STALE)
        json_add_number(json, "clock_error_ms", row->standing.clock_error_ms);
    if (row->standing.event) {
        cJSON *event = cJSON_AddObjectToObject(json, "event");
        text_add_member(event, "endpoint", slice_of(row->standing.event->endpoint));
        json_add_digits(event, "token", row->standing.event->token);
        if (row->event_id)
            text_add_member(event, "id", slice_of(row->event_id));
    }
    return json;
}

cJSON *rejected_details_json(const struct config *config, const struct rejection *rejection,
                             struct standing standing, bool with_body)
{
    struct rejected_row row = {*rejection, standing,
                               .event_id = standing_event_id(config, rejection, standing)};
    cJSON *details = rejected_row_json(&row);
    free(row.event_id);
    char *explanation = standing_explain(config, rejection, standing);
    text_add_member(details, "explanation", slice_of(explanation));
    free(explanation);
    struct buffer headers = {0};
    redact_add_headers(&headers, config, &rejection->request);
    redact_add_headers_member(details, buffer_slice(&headers));
    buffer_release(&headers);
    if (with_body)
        redact_add_body_member(details, rejection->request.body);
    return details;
}
