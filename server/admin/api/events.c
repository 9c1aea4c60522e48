#include "admin/api/parts.h"
#include "admin/api/routes.h"
#include "base/memory.h"
#include "event/record_reading.h"
#include "operations/common/json.h"
#include "operations/endpoints/spooled.h"
#include "operations/events/destinations.h"
#include "operations/events/details.h"
#include "operations/events/writer.h"
#include "operations/export/export.h"
#include "os/file.h"
#include <sys/param.h>

enum {
    SEARCH_TIMEOUT_MS = 1000, /* then the caller gets a cursor, and may lose interest */
    LARGE_FORM_BYTES = 1 << 20,
    LARGE_FORMS_BYTES = 4 << 20, /* in one answer, since an open dashboard asks again and again */
};

/* What the events of one answer have in common. */
struct answer {
    struct call *call;
    cJSON *events;       /* for a list */
    struct sender *made; /* see record_sender */
    size_t loaded_bytes; /* of large bodies */
};

static bool read_filters(struct call *call, struct listing *listing)
{
    *listing = (struct listing){
        .endpoints = call->endpoints,
        .type = call_text(call, "type"),
        .search = call_text(call, "search"),
    };
    return call_period(call, &listing->period) && call_states(call, &listing->states);
}

static const struct endpoint *endpoint_of(const struct answer *answer, const struct record *record)
{
    return index_find(&answer->call->exchange->config->by_name, record->endpoint);
}

static const struct sender *sender_of(struct answer *answer, const struct record *record)
{
    return record_sender(record, answer->call->exchange->config, endpoint_of(answer, record),
                         &answer->made);
}

static void add_writer(struct answer *answer, cJSON *json, const struct record *record)
{
    const struct sender *sender = sender_of(answer, record);
    if (!sender)
        return;
    struct record_reading read;
    record_reading_start(&read, sender, NULL, record,
                         MAX(RECORD_INLINE_BODY_BYTES, (int64_t)record->body.bytes));
    writer_add_members(json, &read.reading);
    record_reading_release(&read);
}

struct row {
    struct answer *answer;
    cJSON *json;
};

static enum walk_step add_loaded_writer(void *context, const struct stored_event *event,
                                        struct error *err)
{
    (void)err;
    struct row *row = context;
    add_writer(row->answer, row->json, &event->record);
    return WALK_STOP;
}

/* The writer is a guess, so an event does without it where its body is costly or cannot be read. */
static void add_own_members(struct answer *answer, cJSON *json, const struct stored_event *event)
{
    const struct record *record = &event->record;
    json_add_digits(json, "version", event->version);
    if (record->body.data) {
        add_writer(answer, json, record);
    } else if (!event->damage && record->body.bytes <= LARGE_FORM_BYTES &&
               answer->loaded_bytes < LARGE_FORMS_BYTES) {
        answer->loaded_bytes += record->body.bytes;
        char *endpoint = memory_copy_slice(record->endpoint);
        events_visit(answer->call->client, endpoint, event->token, EVENT_BODY, add_loaded_writer,
                     &(struct row){answer, json}, &(struct error){0});
        free(endpoint);
    }
}

static enum walk_step add_event(void *context, const struct stored_event *event, struct error *err)
{
    (void)err;
    struct answer *answer = context;
    cJSON *json = listing_event_json(event);
    add_own_members(answer, json, event);
    cJSON_AddItemToArray(answer->events, json);
    return WALK_ON;
}

void api_events(struct call *call)
{
    struct listing listing;
    if (!read_filters(call, &listing) ||
        !call_page(call, &listing.oldest_first, &listing.before, &listing.after, &listing.limit))
        return;
    cJSON *page = cJSON_CreateObject();
    struct answer answer = {call, .events = cJSON_AddArrayToObject(page, "events")};
    struct omissions omissions = {0};
    listing.omissions = &omissions;
    listing.timeout_ms = SEARCH_TIMEOUT_MS;
    listing.parts = EVENT_ATTEMPT_LOG | EVENT_DAMAGED;
    int64_t next = 0;
    int result = listing_run(call->client, &listing, add_event, &answer, &next, &call->err);
    json_add_omissions(page, &omissions);
    if (spooled_any(call->exchange->config, call->endpoints))
        cJSON_AddTrueToObject(page, "has_spooled");
    omissions_release(&omissions);
    sender_free(answer.made);
    call_answer_page(call, result, page, next);
}

/* It is written to a file first, so that it takes no memory, and is sent whole or not at all. */
void api_export(struct call *call)
{
    struct exchange *exchange = call->exchange;
    const char *format = call_text(call, "format");
    struct export export = {0};
    if (!read_filters(call, &export.listing))
        return;
    if (format && !export_parse_format(format, &export.format)) {
        exchange_fail(exchange, MHD_HTTP_BAD_REQUEST, "format must be jsonl or csv");
        return;
    }
    export.out = file_open_nameless(exchange->config->state_dir, &call->err);
    if (call_succeeded(call, export.out ? export_run(call->client, &export, &call->err) : -1)) {
        exchange->file = export.out;
        exchange_answer_download(exchange);
    } else if (export.out) {
        fclose(export.out);
    }
}

static enum walk_step answer_details(void *context, const struct stored_event *event,
                                     struct error *err)
{
    (void)err;
    struct answer *answer = context;
    const struct endpoint *endpoint = endpoint_of(answer, &event->record);
    cJSON *json = details_json(event, false);
    add_own_members(answer, json, event);
    cJSON *destinations = cJSON_AddArrayToObject(json, "destinations");
    if (endpoint)
        destinations_add(destinations, answer->call->client, endpoint, event);
    if (endpoint && endpoint->hook.forward.host)
        text_add_member(json, "forward", slice_of(endpoint->hook.forward.host));
    exchange_answer(answer->call->exchange, json);
    return WALK_STOP;
}

static enum walk_step answer_part(void *context, const struct stored_event *event,
                                  struct error *err)
{
    (void)err;
    struct answer *answer = context;
    if (event->damage) {
        exchange_fail(answer->call->exchange, MHD_HTTP_CONFLICT, "%s",
                      events_explain_damage(event).message);
        return WALK_STOP;
    }
    struct request request = {.body = event->record.body, .query = event->record.query};
    struct header *headers = request_split_headers(event->record.headers, &request.header_count);
    request.headers = headers;
    parts_answer(answer->call, sender_of(answer, &event->record), &request);
    free(headers);
    return WALK_STOP;
}

static void visit(struct call *call, int64_t token, unsigned parts, event_visit_fn *describe)
{
    const char *endpoint = call_text(call, "endpoint");
    struct answer answer = {.call = call};
    int found = token ? events_visit(call->client, endpoint, token, parts | EVENT_DAMAGED, describe,
                                     &answer, &call->err)
                      : 0;
    sender_free(answer.made);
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

void api_event_part(struct call *call)
{
    int64_t token = 0;
    if (call_number(call, "token", INT64_MAX, &token))
        visit(call, token, EVENT_BODY, answer_part);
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
