#include "dispatch/ways/forward_headers.h"
#include "base/memory.h"
#include "handlers/formats/codec.h"
#include "handlers/formats/compression.h"
#include <sys/param.h>

enum {
    MOST_ID_BYTES = 255, /* the usual limit on an Idempotency-Key */
};

/* libcurl leaves out a header that ends at its colon, and sends one that ends in ; as empty. */
static void add_line(struct buffer *out, const char *name, struct slice value)
{
    buffer_add_text(out, name);
    buffer_add_text(out, value.bytes ? ": " : ";");
    buffer_add_slice(out, value);
    buffer_add(out, "", 1);
}

static void add_header(struct buffer *out, const char *name, struct slice value)
{
    if (input_fits_header(value)) {
        add_line(out, name, value);
        return;
    }
    char *stand_in = value_stand_in(&(struct value){.parts = {value}, .count = 1});
    add_line(out, name, slice_of(stand_in));
    free(stand_in);
}

/* A dot parts the id from the timestamp in what is signed, and targets differ in how they read
 * anything but ASCII. */
static bool may_be_signed(char c)
{
    return c >= ' ' && c <= '~' && c != '.';
}

/* Returns NULL for an id that can stand for itself. The caller frees the result. */
static char *stand_in_for(struct slice id)
{
    bool fits = id.bytes <= MOST_ID_BYTES && input_fits_header(id);
    for (size_t i = 0; fits && i < id.bytes; i++)
        fits = may_be_signed(id.data[i]);
    if (fits)
        return NULL;
    char *text = value_stand_in(&(struct value){.parts = {id}, .count = 1});
    const char *digest = strrchr(text, '~');
    size_t kept = MIN((size_t)(digest - text), MOST_ID_BYTES - strlen(digest));
    memmove(text + kept, digest, strlen(digest) + 1);
    for (size_t i = 0; i < kept; i++)
        if (!may_be_signed(text[i]) || text[i] == ' ')
            text[i] = '_';
    return text;
}

static void add_signatures(struct buffer *out, const struct forward *forward, struct slice id,
                           struct slice body, int64_t now_ms)
{
    char room[NUMBER_BYTES];
    struct slice timestamp = number_text(now_ms / 1000, room);
    const struct slice message[] = {id, slice_of("."), timestamp, slice_of("."), body};
    add_line(out, "webhook-timestamp", timestamp);
    buffer_add_text(out, "webhook-signature:");
    for (size_t i = 0; i < forward->secret_count; i++) {
        unsigned char mac[MAC_MAX_BYTES];
        size_t bytes = secret_mac(forward->secrets[i], message, COUNT_OF(message), mac);
        buffer_add_text(out, " v1,");
        codec_encode(ENCODING_BASE64, mac, bytes, out);
    }
    buffer_add(out, "", 1);
}

static void add_body_headers(struct buffer *out, const struct forward *forward,
                             const struct record *record)
{
    const char *encoding = compression_name(record->body);
    if (*encoding)
        add_line(out, "Content-Encoding", slice_of(encoding));
    if (forward_has_header(forward, "Content-Type"))
        return;
    /* Given no type, libcurl would call the body a form. */
    bool is_known = record->content_type.bytes && input_fits_header(record->content_type);
    add_line(out, "Content-Type",
             is_known ? record->content_type : slice_of("application/octet-stream"));
}

void forward_add_headers(struct buffer *out, const struct hook *hook, const struct job *job,
                         int64_t now_ms)
{
    const struct record *record = job->record;
    char *stand_in = stand_in_for(record->id), room[NUMBER_BYTES];
    struct slice id = stand_in ? slice_of(stand_in) : record->id;
    add_body_headers(out, &hook->forward, record);
    add_line(out, "webhook-id", id);
    add_line(out, "Idempotency-Key", id);
    if (hook->forward.secret_count)
        add_signatures(out, &hook->forward, id, record->body, now_ms);
    add_header(out, "Webhook-Endpoint", record->endpoint);
    add_header(out, "Webhook-Sender", record->sender);
    add_header(out, "Webhook-Event-Type", record->type);
    add_line(out, "Webhook-Attempt", number_text(job->attempt, room));
    for (char **line = hook->forward.headers; line && *line; line++)
        buffer_add(out, *line, strlen(*line) + 1);
    for (size_t i = 0; job->input && i < job->input->value_count; i++)
        add_line(out, job->input->values[i].name, slice_of(job->input->values[i].text));
    free(stand_in);
}
