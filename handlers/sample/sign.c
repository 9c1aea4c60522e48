#include "handlers/sample/sign.h"
#include "base/memory.h"
#include "handlers/signature.h"

_Static_assert(SIGNED_MAX_HEADERS > 3 * MAX_SOURCES + MAX_PIECES, "room for every header");

struct signing {
    const struct sender *sender;
    struct signed_request *out;
    struct buffer entries; /* of the signature header */
};

static void set_header(struct signed_request *out, size_t index, const char *name,
                       struct slice value)
{
    free(out->values[index]);
    out->values[index] = memory_copy_slice(value);
    out->headers[index] = (struct header){slice_of(name), slice_of(out->values[index])};
}

static bool has_item(const struct signing *signing, const char *name)
{
    struct slice entries = buffer_slice(&signing->entries), entry;
    while (slice_take_field(&entries, signing->sender->separator, &entry))
        if (slice_take_prefix(&entry, name) && slice_take_prefix(&entry, "="))
            return true;
    return false;
}

/* The first value for a place stands. */
static void put(void *context, const struct source *source, struct slice value)
{
    struct signing *signing = context;
    struct signed_request *out = signing->out;
    struct slice earlier;
    if (source->kind == SOURCE_HEADER && !request_header(&out->request, source->name, &earlier))
        set_header(out, out->request.header_count++, source->name, value);
    if (source->kind == SOURCE_ITEM && !has_item(signing, source->name))
        buffer_format(&signing->entries, "%s=%.*s%c", source->name, (int)value.bytes, value.data,
                      signing->sender->separator);
}

const char *sign(const struct sender *sender, const struct secret *secret, struct slice body,
                 const struct event_facts *facts, struct signed_request *out)
{
    *out = (struct signed_request){.request = {out->headers, 0, body}};
    struct signing signing = {.sender = sender, .out = out};
    facts_place(sender, facts, false, put, &signing);
    for (size_t i = 0; i < sender->piece_count; i++)
        if (sender->message[i].kind == PIECE_SOURCE)
            put(&signing, &sender->message[i].source, slice_of(facts->id));
    const char *name = sender->signature_headers.list[0].name;
    size_t last = out->request.header_count++;
    set_header(out, last, name, buffer_slice(&signing.entries));

    struct reading reading;
    struct message message;
    reading_start(&reading, sender, &out->request);
    const char *cause = reading_message(&reading, &message);
    if (!cause) {
        unsigned char mac[MAC_MAX_BYTES];
        secret_mac(secret, message.pieces, message.count, mac);
        buffer_add_text(&signing.entries, sender->prefix);
        codec_encode(sender->encoding, mac, mac_bytes(sender->algorithm), &signing.entries);
        set_header(out, last, name, buffer_slice(&signing.entries));
    }
    reading_release(&reading);
    buffer_release(&signing.entries);
    return cause;
}

void signed_request_release(struct signed_request *signed_request)
{
    for (size_t i = 0; i < signed_request->request.header_count; i++)
        free(signed_request->values[i]);
    signed_request->request.header_count = 0;
}
