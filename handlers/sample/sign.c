#include "handlers/sample/sign.h"
#include "base/memory.h"
#include "handlers/formats/sha256.h"
#include "handlers/formats/urlencoded.h"
#include "handlers/message.h"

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
    if (source->kind == SOURCE_QUERY)
        urlencoded_put(&out->query, source->name, value);
    if (source->kind == SOURCE_ITEM && !has_item(signing, source->name))
        buffer_format(&signing->entries, "%s=%.*s%c", source->name, (int)value.bytes, value.data,
                      signing->sender->separator);
}

const struct secret *sign_secret(const struct verifier *verifier)
{
    for (size_t i = 0; i < verifier->secret_count; i++)
        if (!secret_is_public(verifier->secrets[i]))
            return verifier->secrets[i];
    return NULL;
}

static void put_token(struct signing *signing, struct slice token)
{
    const struct sender *sender = signing->sender;
    const struct source *header = sender->signature_headers.list;
    if (sender->signature_headers.count == 0) {
        urlencoded_put(&signing->out->query, sender->token_parameter, token);
        return;
    }
    bool is_bearer = !*sender->prefix && strcasecmp(header->name, "Authorization") == 0;
    buffer_add_text(&signing->entries, is_bearer ? "Bearer " : sender->prefix);
    buffer_add_slice(&signing->entries, token);
    put(signing, header, buffer_slice(&signing->entries));
}

static void put_body_digest(struct signed_request *out)
{
    struct sha256 digest = sha256_of(&out->request.body, 1);
    struct buffer hex = {0};
    codec_encode(ENCODING_HEX, digest.bytes, sizeof digest.bytes, &hex);
    urlencoded_put(&out->query, message_digest_parameter, buffer_slice(&hex));
    buffer_release(&hex);
}

static const char *put_signature(struct signing *signing, const struct verifier *verifier,
                                 const struct secret *secret)
{
    const struct sender *sender = signing->sender;
    struct signed_request *out = signing->out;
    if (description_signs(sender, PIECE_PARAMS) && json_is_valid(out->request.body))
        put_body_digest(out);
    out->request.query = buffer_slice(&out->query);
    const char *name = sender->signature_headers.list[0].name;
    size_t last = out->request.header_count++;
    set_header(out, last, name, buffer_slice(&signing->entries));

    struct message message;
    const char *cause = message_read(&message, verifier, &out->request, false);
    if (!cause) {
        unsigned char signature[SIGNATURE_MAX_BYTES];
        size_t bytes = secret_sign(secret, message.pieces, message.count, signature);
        buffer_add_text(&signing->entries, sender->prefix);
        codec_encode(sender->encoding, signature, bytes, &signing->entries);
        set_header(out, last, name, buffer_slice(&signing->entries));
    }
    message_release(&message);
    return cause;
}

const char *sign(const struct verifier *verifier, struct slice body,
                 const struct event_facts *facts, struct signed_request *out)
{
    const struct sender *sender = verifier->sender;
    const struct secret *secret = sign_secret(verifier);
    *out = (struct signed_request){.request = {.headers = out->headers, .body = body}};
    if (!secret)
        return "only the sender has the private key. Make a key for tests with `openssl genpkey`, "
               "and give it to the endpoint as one more secret_file";
    struct signing signing = {.sender = sender, .out = out};
    facts_place(sender, facts, false, put, &signing);
    for (size_t i = 0; i < sender->piece_count; i++)
        if (sender->message[i].kind == PIECE_SOURCE)
            put(&signing, &sender->message[i].source, slice_of(facts->id));
    const char *cause = NULL;
    if (sender_uses_token(sender))
        put_token(&signing, secret_text(secret));
    else
        cause = put_signature(&signing, verifier, secret);
    out->request.query = buffer_slice(&out->query);
    buffer_release(&signing.entries);
    return cause;
}

const char *sign_with_placeholder(const struct sender *sender, struct slice body,
                                  const struct event_facts *facts, struct signed_request *out)
{
    const char *ignored;
    struct secret *secret = secret_new(sender, slice_of("PUT-THE-TOKEN-HERE"), &ignored);
    struct verifier verifier = {
        .sender = sender, .secrets = &secret, .secret_count = secret != NULL};
    const char *cause = sign(&verifier, body, facts, out);
    secret_free(secret);
    return cause;
}

void signed_request_release(struct signed_request *signed_request)
{
    for (size_t i = 0; i < signed_request->request.header_count; i++)
        free(signed_request->values[i]);
    signed_request->request.header_count = 0;
    buffer_release(&signed_request->query);
}
