/* Any request against a built-in sender. The input is a byte that picks the sender, "Name: value"
 * lines, an empty line and the body. With no secret at hand, nothing may pass. */
#include "base/memory.h"
#include "base/text.h"
#include "handlers/explain/explain.h"
#include "handlers/handshake.h"
#include "handlers/identify.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    const char *name = bytes ? sender_builtin_name(data[0] % 32) : NULL, *cause;
    if (!name)
        return 0;
    struct header headers[16];
    struct request request = {headers, 0, {(const char *)data + 1, bytes - 1}};
    struct slice line, header_name;
    while (request.header_count < COUNT_OF(headers) &&
           slice_take_field(&request.body, '\n', &line) &&
           slice_take_field(&line, ':', &header_name))
        headers[request.header_count++] = (struct header){header_name, slice_trim(line)};

    struct sender *sender = sender_new_builtin(name);
    struct secret *secret = secret_new(sender, slice_of("whsec_c2VjcmV0"), &cause);
    struct verifier verifier = {sender, &secret, 1, 300000};
    if (verify(&verifier, &request, 1700000000000, &cause) == VERDICT_AUTHENTIC)
        abort();
    struct identity identity;
    identify(sender, &request, &identity);
    if (!*identity.id || !text_is_utf8(slice_of(identity.id)) ||
        !text_is_utf8(slice_of(identity.type)))
        abort();
    struct handshake handshake;
    if (handshake_answer(&verifier, &request, VERDICT_AUTHENTIC, &handshake))
        free(handshake.reply);
    if (data[0] >= 224) /* it takes as long as all the rest many times over */
        free(explain(&verifier, NULL, 0, &request, 1700000000000));
    identity_release(&identity);
    secret_free(secret);
    sender_free(sender);
    return 0;
}
