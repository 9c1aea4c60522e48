/* Any request against a built-in sender. The input is a byte that picks the sender, a line with the
 * query string, "Name: value" lines, an empty line and the body. With no secret at hand, nothing
 * may pass. */
#include "base/memory.h"
#include "handlers/explain/explain.h"
#include "handlers/handshake.h"
#include "handlers/identify.h"
#include "handlers/token.h"
#include "tests/unit/secret_for.h"

static const int64_t now_ms = 1700000000000;

static void read_as_authentic(const struct verifier *verifier, const struct request *request)
{
    struct reading reading;
    struct identity identity;
    struct handshake handshake;
    const char *cause;
    reading_start(&reading, verifier->sender, NULL, request, verifier->max_body_bytes);
    identify(verifier, &reading, &identity);
    if (!*identity.id || !text_is_utf8(slice_of(identity.id)) ||
        !text_is_utf8(slice_of(identity.type)))
        abort();
    if (handshake_answer(verifier, &reading, VERDICT_AUTHENTIC, &handshake) ||
        handshake_answer_get(verifier, request, &handshake, &cause)) {
        if (*handshake.content_type == 'a' ? !json_is_valid(slice_of(handshake.reply))
                                           : strlen(handshake.reply) > 1024)
            abort();
        free(handshake.reply);
    }
    identity_release(&identity);
    reading_release(&reading);
}

static void hide_tokens(const struct verifier *verifier, const struct request *request)
{
    const struct sender *sender = verifier->sender;
    struct buffer query = {0}, digests = {0};
    token_strip_query(verifier, request->query, &query);
    token_digest_query(sender, buffer_slice(&query), &digests);
    if (digests.bytes)
        abort();
    for (size_t i = 0; i < request->header_count; i++)
        if (token_is_in_header(verifier, &request->headers[i]))
            token_digest_header(sender, &request->headers[i], &digests);
    buffer_release(&query);
    buffer_release(&digests);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    static struct sender *senders[64];
    static struct secret *secrets[64];
    size_t index = bytes ? data[0] % COUNT_OF(senders) : 0;
    const char *name = bytes ? sender_builtin_name(index) : NULL, *cause;
    if (!name)
        return 0;
    if (!senders[index]) {
        senders[index] = sender_new_builtin(name);
        secrets[index] = secret_for(senders[index]);
    }
    struct header headers[16];
    struct request request = {.headers = headers, .body = {(const char *)data + 1, bytes - 1}};
    request.query = slice_take_until(&request.body, '\n');
    struct slice line, header_name;
    while (request.header_count < COUNT_OF(headers) &&
           slice_take_field(&request.body, '\n', &line) &&
           slice_take_field(&line, ':', &header_name))
        headers[request.header_count++] = (struct header){header_name, slice_trim(line)};

    struct verifier verifier = verifier_for(senders[index], &secrets[index]);
    if (verify(&verifier, &request, now_ms, &cause) == VERDICT_AUTHENTIC)
        abort();
    read_as_authentic(&verifier, &request);
    handshake_is_probe(&verifier, &request);
    hide_tokens(&verifier, &request);
    if (data[0] >= 192 && bytes % 8 == 0) /* it takes as long as all the rest many times over */
        free(explain(&verifier, NULL, 0, &request, now_ms));
    return 0;
}
