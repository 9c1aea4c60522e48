#include "handlers/signature.h"
#include "handlers/formats/urlencoded.h"
#include "handlers/message.h"
#include "handlers/token.h"

const char signature_mismatch[] = "the signature does not match";

struct entries {
    const struct sender *sender;
    struct slice rest; /* of the signature header */
};

/* Takes entries off the header until one is a signature of the sender's form. */
static size_t take_signature(void *context, unsigned char signature[SIGNATURE_MAX_BYTES])
{
    struct entries *entries = context;
    const struct sender *sender = entries->sender;
    size_t wanted = algorithm_signature_bytes(sender->algorithm);
    for (struct slice entry; slice_take_field(&entries->rest, sender->separator, &entry);) {
        if (!slice_take_prefix(&entry, sender->prefix))
            continue;
        size_t bytes = codec_decode(sender->encoding, entry, signature, SIGNATURE_MAX_BYTES);
        if (bytes && (bytes == wanted || !wanted))
            return bytes;
    }
    return 0;
}

/* Sets entries to the signature header, unless that is not worth checking. */
static const char *read_signatures(const struct request *request, struct entries *entries)
{
    const struct sources *headers = &entries->sender->signature_headers;
    for (size_t i = 0; i < headers->count && entries->rest.bytes == 0; i++)
        if (request_header(request, headers->list[i].name, &entries->rest) > 1)
            return "the signature header is repeated";
    if (entries->rest.bytes == 0)
        return "the signature header is missing";
    struct entries trial = *entries;
    unsigned char signature[SIGNATURE_MAX_BYTES];
    return take_signature(&trial, signature) ? NULL : "the signature header is malformed";
}

static const struct secret *find_signer(const struct verifier *verifier,
                                        const struct message *message, struct entries entries)
{
    for (size_t i = 0; i < verifier->secret_count; i++) {
        struct entries all = entries;
        if (secret_verifies(verifier->secrets[i], message->pieces, message->count, take_signature,
                            &all))
            return verifier->secrets[i];
    }
    return NULL;
}

const struct secret *signature_check(const struct verifier *verifier, const struct request *request,
                                     const char **cause)
{
    if (sender_uses_token(verifier->sender))
        return token_check(verifier, request, cause);
    struct entries entries = {.sender = verifier->sender};
    const struct secret *secret = NULL;
    int forms = verifier->sender->url_variant ? 2 : 1;
    *cause = read_signatures(request, &entries);
    for (int form = 0; form < forms && !secret && !*cause; form++) {
        struct message message;
        *cause = message_read(&message, verifier, request, form == 1);
        secret = *cause ? NULL : find_signer(verifier, &message, entries);
        message_release(&message);
    }
    if (!secret && !*cause)
        *cause = signature_mismatch;
    return secret;
}

const struct secret *signature_holds(const struct verifier *verifier, const struct request *request)
{
    const char *cause;
    return signature_check(verifier, request, &cause);
}

bool signature_is_present(const struct sender *sender, const struct request *request)
{
    for (size_t i = 0; i < sender->signature_headers.count; i++)
        if (token_header_was_sent(request, sender->signature_headers.list[i].name))
            return true;
    struct slice query = request->query, token;
    return sender->token_parameter && urlencoded_find(&query, sender->token_parameter, &token);
}
