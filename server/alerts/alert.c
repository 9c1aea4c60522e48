#include "alerts/alert.h"
#include "base/memory.h"
#include "base/text.h"
#include <inttypes.h>
#include <sys/param.h>

enum {
    MOST_NAMED = 20
};

static const char *const cleared_texts[ALERTED_KINDS] = {
    [PROBLEM_STORE] = "Redis takes events again",
    [PROBLEM_DAMAGED] = "the damage has been acknowledged",
    [PROBLEM_FULL] = "there is room again",
    [PROBLEM_STUCK] = "events are no longer stuck",
    [PROBLEM_DEAD] = "no dead events are left",
    [PROBLEM_REFUSED] = "signed requests are no longer being refused",
    [PROBLEM_SILENT] = "the sender no longer counts as silent",
    [PROBLEM_PAUSED] = "events no longer wait in a long pause",
};

static void add_names(struct buffer *text, const struct notice *notice)
{
    for (size_t i = 0; i < MIN(notice->count, MOST_NAMED); i++) {
        const char *name = notice->entries[i]->endpoint;
        buffer_format(text, "%s%s", i ? ", " : "", *name ? name : "the receiver");
    }
    if (notice->count > MOST_NAMED)
        buffer_format(text, " and %zu more", notice->count - MOST_NAMED);
}

static void add_text(struct buffer *text, const struct notice *notice)
{
    const struct ledger_entry *first = notice->entries[0];
    if (notice->news == NEWS_CLEARED) {
        buffer_format(text, "Cleared: %s", cleared_texts[first->kind]);
        if (notice->count > 1 || *first->endpoint) {
            buffer_add_text(text, " at ");
            add_names(text, notice);
        }
        buffer_add_text(text, ".");
        return;
    }
    buffer_add_text(text, notice->news == NEWS_REMINDER ? "Still open: " : "");
    if (notice->count > 1) {
        buffer_format(text, "%zu endpoints have the problem \"%s\": ", notice->count,
                      problem_names[first->kind]);
        add_names(text, notice);
        buffer_add_text(text, ". `status --check` gives each cause. The first: ");
    }
    buffer_add_text(text, *first->text ? first->text : "See `status --check`.");
}

/* Takes object over, which has the members before these. */
static void finish(struct alert *alert, cJSON *object, const char *state, int64_t now_ms)
{
    cJSON_AddStringToObject(object, "state", state);
    text_add_member(object, "text", buffer_slice(&alert->text));
    alert->body = memory_checked(cJSON_PrintUnformatted(object));
    cJSON_Delete(object);
    const struct slice none = slice_of("");
    alert->record = (struct record){.endpoint = slice_of("alerts"),
                                    .sender = slice_of("webhook-receiver"),
                                    .id = buffer_slice(&alert->id),
                                    .type = slice_of("alert"),
                                    .content_type = slice_of("application/json"),
                                    .headers = none,
                                    .query = none,
                                    .key = none,
                                    .body = slice_of(alert->body),
                                    .received_ms = now_ms};
}

static cJSON *object_about(const char *problem, const char *endpoint)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "problem", problem);
    cJSON_AddItemToObject(object, "endpoint",
                          *endpoint ? cJSON_CreateString(endpoint) : cJSON_CreateNull());
    return object;
}

void alert_of_notice(struct alert *alert, const struct notice *notice, int64_t now_ms)
{
    const struct ledger_entry *first = notice->entries[0];
    const char *kind = problem_names[first->kind];
    const char *state = notice->news == NEWS_CLEARED ? "cleared" : "open";
    *alert = (struct alert){0};
    add_text(&alert->text, notice);
    /* A retry has the same id, so that a target can drop a copy. */
    buffer_format(&alert->id, "alert-%s-%s-%" PRId64 "-%zu-%s", kind, state, first->state.at_ms,
                  notice->count, first->endpoint);

    cJSON *object = object_about(kind, notice->count == 1 ? first->endpoint : "");
    cJSON *names = notice->count > 1 ? cJSON_AddArrayToObject(object, "endpoints") : NULL;
    for (size_t i = 0; names && i < notice->count; i++)
        if (*notice->entries[i]->endpoint)
            cJSON_AddItemToArray(names, cJSON_CreateString(notice->entries[i]->endpoint));
    finish(alert, object, state, now_ms);
}

void alert_for_test(struct alert *alert, int64_t now_ms)
{
    *alert = (struct alert){0};
    buffer_add_text(&alert->text, "This is a test alert from webhook-receiver. Nothing is wrong.");
    buffer_format(&alert->id, "alert-test-%" PRId64, now_ms);
    finish(alert, object_about("test", ""), "open", now_ms);
}

struct job alert_job(const struct alert *alert, int64_t attempt)
{
    return (struct job){.record = &alert->record, .attempt = attempt, .alert = alert->text.data};
}

void alert_release(struct alert *alert)
{
    buffer_release(&alert->text);
    buffer_release(&alert->id);
    free(alert->body);
    *alert = (struct alert){0};
}
