#include "operations/common/redact.h"
#include "base/memory.h"
#include "base/text.h"
#include "handlers/token.h"

/* A signature may be valid though it is not in its endpoint's format, and some senders repeat
 * theirs under several names. Each built-in sender's header has one of these words. */
static bool is_confidential(const struct config *config, struct slice name)
{
    char *text = memory_copy_slice(name);
    bool found = strcasestr(text, "sign") || strcasestr(text, "hmac") || token_is_credential(name);
    free(text);
    for (size_t i = 0; !found && config && i < config->sender_count; i++)
        found = sender_is_signature_header(config->senders[i], name);
    return found;
}

/* Keeps the shape, which often shows the mistake: t=1700000000,v1=[64 characters] */
static void add_masked(struct buffer *out, struct slice value)
{
    const size_t longest_shown = 13; /* a timestamp in milliseconds */
    for (size_t start = 0, end; start < value.bytes; start = end + 1) {
        for (end = start; end < value.bytes && !strchr("=,; ", value.data[end]);)
            end++;
        if (end - start > longest_shown)
            buffer_format(out, "[%zu characters]", end - start);
        else
            buffer_add(out, value.data + start, end - start);
        buffer_add(out, value.data + end, end < value.bytes);
    }
}

static void add_line(struct buffer *lines, const struct config *config, struct header header)
{
    buffer_add_slice(lines, header.name);
    buffer_add_text(lines, ": ");
    (is_confidential(config, header.name) ? add_masked : buffer_add_slice)(lines, header.value);
    buffer_add_text(lines, "\n");
}

static struct header take_line(struct slice *lines)
{
    struct slice line = slice_take_until(lines, '\n'), name = slice_take_until(&line, ':');
    return (struct header){name, slice_trim(line)};
}

void redact_add_headers(struct buffer *lines, const struct config *config,
                        const struct request *request)
{
    for (size_t i = 0; i < request->header_count; i++)
        add_line(lines, config, request->headers[i]);
}

void redact_add_stored_headers(struct buffer *lines, struct slice stored)
{
    while (stored.bytes)
        add_line(lines, NULL, take_line(&stored));
}

void redact_add_headers_member(cJSON *object, struct slice lines)
{
    cJSON *list = cJSON_AddArrayToObject(object, "headers");
    while (lines.bytes) {
        struct header header = take_line(&lines);
        cJSON *item = cJSON_CreateObject();
        text_add_member(item, "name", header.name);
        text_add_member(item, "value", header.value);
        cJSON_AddItemToArray(list, item);
    }
}

void redact_add_body_member(cJSON *object, struct slice body)
{
    if (text_is_utf8(body)) {
        text_add_member(object, "body", body);
        return;
    }
    struct buffer encoded = {0};
    text_add_base64(&encoded, body);
    cJSON_AddStringToObject(object, "body_base64", encoded.data);
    buffer_release(&encoded);
}
