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

struct held_row {
    struct rejected_row row; /* owns its texts */
    size_t order;
};

struct held_rows {
    const struct config *config;
    struct buffer rows;
};

static int hold_row(void *context, const struct rejection *rejection)
{
    struct held_rows *held = context;
    struct rejection copy = {
        .id = memory_copy_text(rejection->id),
        .endpoint = memory_copy_text(rejection->endpoint),
        .received_ms = rejection->received_ms,
        .verdict = rejection->verdict,
        .cause = memory_copy_text(rejection->cause),
        .client = memory_copy_text(rejection->client),
        .request.body.bytes = rejection->request.body.bytes,
    };
    struct held_row row = {{copy, reverify(held->config, rejection)}, held->rows.bytes};
    buffer_add(&held->rows, &row, sizeof row);
    return 0;
}

static int newest_first(const void *left, const void *right)
{
    const struct held_row *a = left, *b = right;
    int by_time = sort_by_number(&b->row.rejection.received_ms, &a->row.rejection.received_ms);
    return by_time ? by_time : a->order > b->order ? -1 : 1;
}

int rejected_list(const struct config *config, const struct rejected_filter *filter, int64_t limit,
                  void (*visit)(void *context, const struct rejected_row *row), void *context,
                  int64_t *total, struct error *err)
{
    struct held_rows held = {.config = config};
    int result = rejected_each_newest(config, filter, limit, hold_row, &held, total, err);
    struct held_row *rows = (void *)held.rows.data;
    size_t count = held.rows.bytes / sizeof *rows;
    if (count)
        qsort(rows, count, sizeof *rows, newest_first);
    for (size_t i = 0; i < count; i++) {
        if (result == 0)
            visit(context, &rows[i].row);
        free((char *)rows[i].row.rejection.id);
        free((char *)rows[i].row.rejection.endpoint);
        free((char *)rows[i].row.rejection.cause);
        free((char *)rows[i].row.rejection.client);
    }
    buffer_release(&held.rows);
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
    cJSON_AddStringToObject(json, "standing", reverify_result_name(row->reverified));
    return json;
}

cJSON *rejected_details_json(const struct config *config, const struct rejection *rejection,
                             bool with_body)
{
    cJSON *details =
        rejected_row_json(&(struct rejected_row){*rejection, reverify(config, rejection)});
    char *explanation = reverify_explain(config, rejection);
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
