#include "operations/events/details.h"
#include "base/clock.h"
#include "base/memory.h"
#include "operations/common/attempts.h"
#include "operations/common/json.h"
#include "operations/common/redact.h"
#include "operations/events/listing.h"

/* An id that Redis no longer remembers. */
struct sought {
    struct digest digest;
    int64_t *token;
};

struct scan {
    struct sought *sought; /* in order of digest */
    size_t count, left;
};

static int by_digest(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct digest));
}

static bool is_sought(void *context, const struct stored_event *event)
{
    const struct scan *scan = context;
    return bsearch(&event->record.id_digest, scan->sought, scan->count, sizeof *scan->sought,
                   by_digest);
}

static enum walk_step note_if_sought(void *context, const struct stored_event *event,
                                     struct error *err)
{
    (void)err;
    struct scan *scan = context;
    const struct digest *digest = &event->record.id_digest;
    struct sought *sought = bsearch(digest, scan->sought, scan->count, sizeof *sought, by_digest);
    if (!sought || *sought->token)
        return WALK_ON;

    /* The same id may have been asked for more than once. */
    while (sought > scan->sought && by_digest(sought - 1, digest) == 0)
        sought--;
    for (; sought < scan->sought + scan->count && by_digest(sought, digest) == 0; sought++) {
        *sought->token = event->token;
        scan->left--;
    }
    return scan->left ? WALK_ON : WALK_STOP;
}

int details_find(struct client *client, const char *endpoint, const struct slice *ids, size_t count,
                 int64_t *tokens, struct error *err)
{
    struct scan scan = {.sought = memory_resize(NULL, count + 1, sizeof *scan.sought)};
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        result = events_token_of(client, endpoint, ids[i], &tokens[i], err);
        if (!tokens[i])
            scan.sought[scan.count++] = (struct sought){identity_digest(ids[i]), &tokens[i]};
    }
    scan.left = scan.count;
    if (result == 0 && scan.left) {
        qsort(scan.sought, scan.count, sizeof *scan.sought, by_digest);
        struct walk walk = {.endpoint = endpoint, .parts = EVENT_DAMAGED, .keeps = is_sought};
        result = events_walk(client, &walk, note_if_sought, &scan, err);
    }
    free(scan.sought);
    return result;
}

static void add_attempt_log(cJSON *json, struct slice log)
{
    cJSON *list = cJSON_AddArrayToObject(json, "attempt_log");
    for (struct logged_attempt attempt = {0}; attempts_next(&log, &attempt);) {
        char *line = *attempt.line.data == '['
                         ? memory_checked(cJSON_PrintUnformatted(attempt.parsed))
                         : memory_copy_slice(attempt.line);
        cJSON_AddItemToArray(list, cJSON_CreateRaw(line));
        free(line);
    }
}

static void add_waiting(cJSON *json, struct waiting waiting)
{
    if (waiting.reason == WAITING_NONE) {
        cJSON_AddNullToObject(json, "waiting");
        return;
    }
    cJSON *member = cJSON_AddObjectToObject(json, "waiting");
    struct buffer text = {0};
    waiting_explain(&text, waiting);
    cJSON_AddStringToObject(member, "reason", waiting_name(waiting));
    if (waiting.until_ms)
        cJSON_AddStringToObject(member, "until", clock_text(waiting.until_ms).text);
    else
        cJSON_AddNullToObject(member, "until");
    cJSON_AddStringToObject(member, "text", text.data);
    buffer_release(&text);
}

cJSON *details_json(const struct stored_event *event, bool with_body)
{
    cJSON *json = listing_event_json(event);
    struct buffer headers = {0};
    redact_add_stored_headers(&headers, event->record.headers);
    redact_add_headers_member(json, buffer_slice(&headers));
    buffer_release(&headers);
    text_add_member(json, "query", event->record.query);
    add_attempt_log(json, event->attempt_log);
    add_waiting(json, event->waiting);
    json_add_number(json, "body_bytes", (int64_t)event->record.body.bytes);
    if (with_body && !event->damage)
        redact_add_body_member(json, event->record.body);
    return json;
}
