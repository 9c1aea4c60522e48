#include "operations/common/attempts.h"
#include "base/memory.h"
#include "operations/common/json.h"
#include <ctype.h>

#define REDACTED "[erased]"

enum {
    LAST_WORDS_BYTES = 160
};

/* NUL becomes \u2400, or it would hide the rest of its string from a search. */
static cJSON *parse_line(struct slice line)
{
    struct buffer copy = {0};
    buffer_add_slice(&copy, line);
    for (char *at = copy.data; (at = json_next_escaped_nul(at));) {
        at[2] = '2';
        at[3] = '4';
    }
    cJSON *parsed = cJSON_ParseWithLengthOpts(copy.data, copy.bytes + 1, NULL, true);
    buffer_release(&copy);
    return parsed;
}

/* The short line of an earlier attempt is a list of these members. Takes it over. */
static cJSON *as_object(cJSON *parsed)
{
    static const char *const names[] = {"attempt", "result", "detail", "started_at", "duration_ms"};
    if (!cJSON_IsArray(parsed))
        return parsed;
    cJSON *object = cJSON_CreateObject();
    for (size_t i = 0; i < COUNT_OF(names); i++)
        cJSON_AddItemToObject(object, names[i], cJSON_DetachItemFromArray(parsed, 0));
    cJSON_AddStringToObject(object, "output", "");
    cJSON_Delete(parsed);
    return object;
}

static const char *text_member(const cJSON *object, const char *name)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, name));
    return text ? text : "";
}

static int64_t number_member(const cJSON *object, const char *name)
{
    const cJSON *member = cJSON_GetObjectItemCaseSensitive(object, name);
    return member ? member->valueint : 0;
}

bool attempts_next(struct slice *log, struct logged_attempt *attempt)
{
    attempts_release(attempt);
    while (log->bytes && !attempt->parsed) {
        attempt->line = slice_take_until(log, '\n');
        attempt->parsed = as_object(parse_line(attempt->line));
    }
    attempt->number = number_member(attempt->parsed, "attempt");
    attempt->duration_ms = number_member(attempt->parsed, "duration_ms");
    attempt->result = text_member(attempt->parsed, "result");
    attempt->detail = text_member(attempt->parsed, "detail");
    attempt->started_at = text_member(attempt->parsed, "started_at");
    attempt->output = text_member(attempt->parsed, "output");
    return attempt->parsed != NULL;
}

void attempts_release(struct logged_attempt *attempt)
{
    cJSON_Delete(attempt->parsed);
    *attempt = (struct logged_attempt){0};
}

static struct slice last_line(struct slice text)
{
    while (text.bytes && isspace((unsigned char)text.data[text.bytes - 1]))
        text.bytes--;
    const char *before = memrchr(text.data, '\n', text.bytes);
    size_t start = before ? (size_t)(before - text.data) + 1 : 0;
    return (struct slice){text.data + start, text.bytes - start};
}

/* A reply with Retry-After uses no attempt. Its detail starts with the status. */
static bool is_told_to_wait(const struct logged_attempt *attempt)
{
    return strcmp(attempt->result, "interrupted") == 0 && isdigit((unsigned char)*attempt->detail);
}

void attempts_add_last_error(struct buffer *out, const struct stored_event *event)
{
    if (event->damage)
        buffer_format(out, "damaged: %s", event->damage);
    bool has_failed = event->state == STATE_RETRYING || event->state == STATE_DEAD;
    if (event->damage || (!has_failed && event->state != STATE_PENDING))
        return;
    struct slice log = last_line(event->attempt_log);
    struct logged_attempt attempt = {0};
    while (attempts_next(&log, &attempt)) {
        if (!has_failed && !is_told_to_wait(&attempt))
            continue;
        struct slice words = last_line(slice_of(attempt.output));
        size_t kept = words.bytes < LAST_WORDS_BYTES ? words.bytes : LAST_WORDS_BYTES;
        while (kept && (words.data[kept] & 0xc0) == 0x80)
            kept--;
        buffer_format(out, "%s%s%.*s%s", attempt.detail, *attempt.detail && kept ? ": " : "",
                      (int)kept, words.data, kept < words.bytes ? "..." : "");
    }
}

void attempts_add_last_error_member(cJSON *json, const struct stored_event *event)
{
    struct buffer last_error = {0};
    attempts_add_last_error(&last_error, event);
    if (last_error.bytes)
        text_add_member(json, "last_error", buffer_slice(&last_error));
    buffer_release(&last_error);
}

void attempts_add_redacted(struct buffer *out, const struct logged_attempt *attempt)
{
    cJSON *copy = cJSON_Duplicate(attempt->parsed, true);
    cJSON_DeleteItemFromObjectCaseSensitive(copy, "detail");
    cJSON_DeleteItemFromObjectCaseSensitive(copy, "output");
    cJSON_AddStringToObject(copy, "detail", REDACTED);
    cJSON_AddStringToObject(copy, "output", "");
    char *line = memory_checked(cJSON_PrintUnformatted(copy));
    buffer_add_text(out, line);
    free(line);
    cJSON_Delete(copy);
}
