#include "dispatch/ways/message.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/words.h"
#include "handlers/formats/compression.h"
#include <ctype.h>

enum {
    SEQ_MAX_DIGITS = 18
};

/* A value is cut at a NUL, so that a header cannot start another variable. */
static void add_variable(struct buffer *out, const char *name, struct slice value)
{
    buffer_add_text(out, name);
    buffer_add_text(out, "=");
    buffer_add(out, value.data, value.bytes ? strnlen(value.data, value.bytes) : 0);
    buffer_add(out, "", 1);
}

static void add_event_variables(struct buffer *out, const struct job *job)
{
    const struct record *record = job->record;
    add_variable(out, "WEBHOOK_SENDER", record->sender);
    add_variable(out, "WEBHOOK_EVENT_ID", record->id);
    add_variable(out, "WEBHOOK_EVENT_TYPE", record->type);
    add_variable(out, "WEBHOOK_RECEIVED_AT", slice_of(clock_text(record->received_ms).text));
    add_variable(out, "WEBHOOK_CONTENT_TYPE", record->content_type);
    const char *encoding = compression_name(record->body);
    if (*encoding)
        add_variable(out, "WEBHOOK_CONTENT_ENCODING", slice_of(encoding));
    if (job->alert)
        add_variable(out, "WEBHOOK_ALERT", slice_of(job->alert));
    buffer_add_text(out, "WEBHOOK_ATTEMPT=");
    buffer_add_number(out, job->attempt);
    buffer_add(out, "", 1);
    for (size_t i = 0; job->input && i < job->input->value_count; i++)
        add_variable(out, job->input->values[i].name, slice_of(job->input->values[i].text));
}

char **message_environment(const struct endpoint *endpoint, const struct job *job)
{
    struct buffer ours = {0};
    add_variable(&ours, "WEBHOOK_ENDPOINT", slice_of(endpoint->name));
    if (job)
        add_event_variables(&ours, job);

    size_t given = words_count(endpoint->hook.environment), added = 0;
    for (size_t at = 0; at < ours.bytes; at += strlen(ours.data + at) + 1)
        added++;

    size_t list_bytes = (given + added + 1) * sizeof(char *);
    char **list = memory_zeroed(list_bytes + ours.bytes);
    memcpy(list, endpoint->hook.environment, given * sizeof(char *));
    char *text = memcpy((char *)list + list_bytes, ours.data, ours.bytes);
    for (size_t i = 0; i < added; i++, text += strlen(text) + 1)
        list[given + i] = text;
    buffer_release(&ours);
    return list;
}

static void add_member(struct buffer *out, const char *name, struct slice value)
{
    buffer_add_text(out, ",\"");
    buffer_add_text(out, name);
    buffer_add_text(out, "\":");
    text_add_json(out, value);
}

static void add_values(struct buffer *out, const struct hook_input *input)
{
    for (size_t i = 0; i < input->value_count; i++) {
        buffer_add_text(out, i ? "," : ",\"values\":{");
        text_add_json(out, slice_of(input->values[i].name));
        buffer_add_text(out, ":");
        text_add_json(out, slice_of(input->values[i].text));
    }
    buffer_add_text(out, input->value_count ? "}" : "");
}

void message_add_line(struct buffer *out, int64_t seq, const struct job *job)
{
    const struct record *record = job->record;
    buffer_add_text(out, "{\"seq\":");
    buffer_add_number(out, seq);
    add_member(out, "endpoint", record->endpoint);
    add_member(out, "sender", record->sender);
    add_member(out, "id", record->id);
    add_member(out, "type", record->type);
    buffer_add_text(out, ",\"attempt\":");
    buffer_add_number(out, job->attempt);
    add_member(out, "received_at", slice_of(clock_text(record->received_ms).text));
    add_member(out, "content_type", record->content_type);
    const char *encoding = compression_name(record->body);
    if (*encoding)
        add_member(out, "content_encoding", slice_of(encoding));
    if (job->input)
        add_values(out, job->input);
    if (text_is_utf8(record->body)) {
        add_member(out, "body", record->body);
    } else {
        buffer_add_text(out, ",\"body_base64\":\"");
        text_add_base64(out, record->body);
        buffer_add_text(out, "\"");
    }
    buffer_add_text(out, "}\n");
}

/* Takes the leading bytes that belong, then the blanks after them. */
static struct slice take_word(struct slice *text, int (*belongs)(int))
{
    struct slice word = {text->data, 0};
    while (word.bytes < text->bytes && belongs((unsigned char)text->data[word.bytes]))
        word.bytes++;
    size_t taken = word.bytes;
    while (taken < text->bytes && isblank((unsigned char)text->data[taken]))
        taken++;
    *text = (struct slice){text->data + taken, text->bytes - taken};
    return word;
}

bool message_read_answer(struct slice line, struct answer *answer)
{
    static const char *const verbs[] = {
        [ATTEMPT_DONE] = "ok", [ATTEMPT_RETRY] = "retry", [ATTEMPT_DEAD] = "dead"};

    take_word(&line, isblank);
    struct slice digits = take_word(&line, isdigit);
    if (!digits.bytes || digits.bytes > SEQ_MAX_DIGITS || line.data == digits.data + digits.bytes)
        return false;
    answer->seq = strtoll(digits.data, NULL, 10); /* a blank ends them */

    struct slice verb = take_word(&line, isgraph);
    answer->why = line.bytes ? line : verb;
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        answer->result = (enum attempt_result)i;
        if (slice_is_any_case(verb, verbs[i]))
            return true;
    }
    return false;
}
